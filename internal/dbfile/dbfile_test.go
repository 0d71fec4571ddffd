package dbfile

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/migrations"
)

// openWorld returns an open file that holds an empty world.
func openWorld(t *testing.T) *File {
	t.Helper()
	f := New(filepath.Join(t.TempDir(), "world.db"), Options{Logger: slog.New(slog.DiscardHandler)})
	testkit.Must(t, f.Open(t.Context(), func(context.Context) (bool, error) { return true, nil }))
	t.Cleanup(func() { testkit.Must(t, f.Close(nil)) })
	testkit.Must(t, f.Configure())
	testkit.Must(t, f.UseWAL(t.Context()))
	testkit.Must(t, f.Conn().Begin(t.Context()))
	testkit.Must(t, migrations.Format(t.Context(), f.Conn()))
	testkit.Must(t, Commit(t.Context(), f.Conn()))
	testkit.Must(t, f.NoteIdentities(t.Context()))
	return f
}

// write runs change as one commit, and returns the header that it leaves.
func write(t *testing.T, f *File, change func(Header) error) Header {
	t.Helper()
	h, err := f.Lock(t.Context(), true)
	testkit.Must(t, err)
	defer f.Unlock()
	testkit.Must(t, change(h))
	h, err = ReadHeader(f.Conn())
	testkit.Must(t, err)
	h, err = f.NumberCommit(h)
	testkit.Must(t, err)
	testkit.Must(t, Commit(t.Context(), f.Conn()))
	return h
}

func raiseVersion(t *testing.T, f *File) Header {
	t.Helper()
	return write(t, f, func(Header) error { return f.Conn().Exec("UPDATE ecs_world SET version = version + 1") })
}

func shareRead(t *testing.T, f *File) *SharedRead {
	t.Helper()
	r, err := f.ShareRead(t.Context())
	testkit.Must(t, err)
	t.Cleanup(func() { f.LeaveRead(r) })
	return r
}

func TestAReadIsSharedOnlyUntilTheNextCommit(t *testing.T) {
	f := openWorld(t)
	f.readers.spread = 1
	before := raiseVersion(t, f)
	first := shareRead(t, f)
	if shareRead(t, f) != first {
		t.Error("two readers of one version did not share a read transaction")
	}
	if f.ClaimRead(first) {
		t.Error("a read transaction with two users was claimed by one")
	}

	after := raiseVersion(t, f)
	if got := shareRead(t, f).Header(); got != after {
		t.Errorf("a reader after the commit has %+v, want %+v", got, after)
	}
	twin := f.ShareTwin(t.Context(), first)
	defer f.LeaveRead(twin)
	got, err := ReadHeader(twin.Conn())
	testkit.Must(t, err)
	if got.Version.Number != before.Version.Number {
		t.Errorf("the twin of an old reader has version %d, want %d", got.Version.Number, before.Version.Number)
	}
}

func TestALeaseGivesBackItsIDsUnlessAnotherWriterHasPassedThem(t *testing.T) {
	for _, passed := range []bool{false, true} {
		f := openWorld(t)
		var lease Lease
		renew := func(next Entity, final bool) Header {
			return write(t, f, func(h Header) (err error) {
				lease, err = lease.Renew(f.Conn(), Renewal{Header: h, NextID: next, Tick: 5, ByWriter: true, Final: final})
				return err
			})
		}
		if h := renew(1, false); h.LastID != idBlock || h.Tick != 5+tickBlock || h.Leases != 1 {
			t.Fatalf("a new lease leaves %+v", h)
		}
		want := Entity(10)
		if passed {
			testkit.Shell(t, f.path, "INSERT INTO entities DEFAULT VALUES;")
			want = idBlock + 1
		}
		if h := renew(11, true); h.LastID != want || h.Leases != 0 {
			t.Errorf("passed %v: the last id is %d with %d leases, want %d with none", passed, h.LastID, h.Leases, want)
		}
	}
}

func TestARestoreIsToldFromAVacuum(t *testing.T) {
	f := openWorld(t)
	backup := filepath.Join(t.TempDir(), "backup.db")
	raiseVersion(t, f)
	testkit.Shell(t, f.path, ".backup '"+backup+"'")
	known := raiseVersion(t, f).Version
	followsAfter := func(script string) bool {
		testkit.Shell(t, f.path, script)
		r, err := f.ReadAlone(t.Context())
		testkit.Must(t, err)
		defer f.LeaveRead(r)
		follows, err := f.DescendsFrom(r.Conn(), r.Header(), known)
		testkit.Must(t, err)
		return follows
	}
	if !followsAfter("VACUUM;") {
		t.Error("a vacuum was taken for a restore")
	}
	if followsAfter(".restore '" + backup + "'\nUPDATE ecs_world SET version = version + 5;") {
		t.Error("a restore was hidden by later edits")
	}
}

func TestAMovedFileGetsNoNewConnection(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be moved")
	}
	f := openWorld(t)
	testkit.Must(t, f.Displaced())
	testkit.Must(t, os.Rename(f.path, f.path+".moved"))
	if _, err := f.Connect(t.Context()); !errors.Is(err, ErrDisplaced) {
		t.Errorf("got %v, want ErrDisplaced", err)
	}
}

func TestCreateLeavesAFileThatAppearedMeanwhile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "world.db")
	created, err := Create(t.Context(), path, func(temp string) error {
		return errors.Join(os.WriteFile(temp, nil, 0o600), os.WriteFile(path, []byte("a rival's"), 0o600))
	})
	testkit.Must(t, err)
	content, err := os.ReadFile(path)
	testkit.Must(t, err)
	if created || string(content) != "a rival's" {
		t.Errorf("created is %v, and the file holds %q", created, content)
	}
	if left, _ := os.ReadDir(filepath.Dir(path)); len(left) != 1 {
		t.Errorf("the folder holds %v, want only the rival's file", left)
	}
}

func TestAWaitForAMutexEndsWithItsContext(t *testing.T) {
	m := NewMutex()
	testkit.Must(t, m.Lock(t.Context(), true))
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if err := m.Lock(ctx, false); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the context's error", err)
	}
	m.Unlock()
	if !m.TryLock() {
		t.Error("the wait that was given up has kept the lock")
	}
}
