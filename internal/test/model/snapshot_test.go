package modeltest

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// A savedSnapshot is a stored snapshot with its copy of the maps, which is nil until the Update has ended.
type savedSnapshot struct {
	name string
	m    *model
}

// A heldSnapshot stays open while the world moves on. One in memory has no name.
type heldSnapshot struct {
	*store.Snapshot
	savedSnapshot
}

func (s heldSnapshot) stored() bool { return s.name != "" }

// seenFrom returns what a View of the snapshot shows when the world is as present has it.
func (s heldSnapshot) seenFrom(present *model) *model {
	if s.stored() {
		return s.m.inTypesOf(present)
	}
	return s.m
}

// copyForSnapshot returns the maps as a snapshot has them. It does not answer for the log of removals.
func (m *model) copyForSnapshot() *model {
	c := m.clone()
	c.saved = nil
	for _, t := range c.tables {
		t.rules &^= schema.Tracked
	}
	return c
}

// inTypesOf returns the rows of m in the types of another model. Renames follow, and what m lacks is empty or zero.
func (m *model) inTypesOf(other *model) *model {
	c := m.clone()
	c.tables = map[string]*table{}
	for _, t := range other.copyForSnapshot().tables {
		c.tables[t.name] = t
		clear(t.rows)
		for _, old := range m.list(func(old *table) bool { return old.id == t.id }) {
			for k, r := range old.rows {
				for i := range r.values {
					if old.drops[i] != t.drops[i] {
						r.values[i] = 0
					}
				}
				t.rows[k] = r
			}
		}
	}
	return c
}

// saveOrDropSnapshot draws on few names, so that they are used again.
func (a *actor) saveOrDropSnapshot() {
	name := fmt.Sprint("save", a.IntN(4))
	i := slices.IndexFunc(a.m.saved, func(s savedSnapshot) bool { return s.name == name })
	if a.oneIn(3) {
		a.note("drop the snapshot %s", name)
		a.same("DropSnapshot", a.tx.DropSnapshot(name), i >= 0)
		if i >= 0 {
			a.m.saved = slices.Delete(a.m.saved, i, i+1)
		}
	} else if i < 0 {
		a.note("save the snapshot %s", name)
		a.tx.SaveSnapshot(name)
		a.m.saved = append(a.m.saved, savedSnapshot{name: name})
	}
	a.verifySnapshotList(a.tx, a.m)
}

func (r *run) verifySnapshotList(tx *store.Tx, m *model) {
	var got, want []string
	for _, info := range tx.SavedSnapshots() {
		got = append(got, info.Name)
	}
	for _, s := range m.saved {
		want = append(want, s.name)
	}
	r.same("the stored snapshots", got, want)
}

// fillSavedSnapshots gives the snapshots that an Update has just saved their copies of the maps.
func (r *run) fillSavedSnapshots() {
	for i := range r.m.saved {
		if s := &r.m.saved[i]; s.m == nil {
			s.m = r.m.copyForSnapshot()
			clear(s.m.tables["aura"].rows)
			if !r.inMemory { // where a stored snapshot keeps even the fields that are not stored
				s.m.forgetMemory()
			}
		}
	}
}

// holdSnapshot takes a snapshot or loads a stored one, and may close another.
func (r *run) holdSnapshot() {
	if len(r.snapshots) > r.IntN(6) {
		i := r.IntN(len(r.snapshots))
		r.note("close the snapshot %d", i)
		r.must(r.snapshots[i].Close())
		r.snapshots = slices.Delete(r.snapshots, i, i+1)
	}
	if len(r.m.saved) > 0 && r.oneIn(2) {
		r.loadSnapshot(pick(r, r.m.saved))
		return
	}
	r.note("take a snapshot")
	s, err := r.w.Snapshot(r.Context())
	r.must(err)
	r.snapshots = append(r.snapshots, heldSnapshot{s, savedSnapshot{m: r.m.copyForSnapshot()}})
}

func (r *run) loadSnapshot(saved savedSnapshot) {
	r.note("load the snapshot %s", saved.name)
	s, err := r.w.LoadSnapshot(r.Context(), saved.name)
	r.must(err)
	r.snapshots = append(r.snapshots, heldSnapshot{s, saved})
}

func (r *run) wantUnusable(s heldSnapshot, want error) {
	if err := s.View(r.Context(), func(*store.Tx) error { return nil }); !errors.Is(err, want) {
		r.Fatalf("a View of the snapshot %q returned %v, want %v", s.name, err, want)
	}
	r.must(s.Close())
}

// loseSnapshots follows a reopen or a restore, which ends the snapshots in memory.
func (r *run) loseSnapshots(want error) {
	for _, s := range r.snapshots {
		if !s.stored() {
			r.wantUnusable(s, want)
		}
		r.must(s.Close())
	}
	r.snapshots = nil
}

// usableSnapshots returns the held snapshots, once it has let go of those that have been dropped.
func (r *run) usableSnapshots() []heldSnapshot {
	r.snapshots = slices.DeleteFunc(r.snapshots, func(s heldSnapshot) bool {
		dropped := s.stored() && !slices.Contains(r.m.saved, s.savedSnapshot)
		if dropped {
			r.wantUnusable(s, store.ErrValue)
		}
		return dropped
	})
	return r.snapshots
}

// lookBack reads a snapshot, compares it with the present or with another snapshot, or forks it.
func (r *run) lookBack() {
	if len(r.usableSnapshots()) == 0 {
		return
	}
	s := pick(r, r.snapshots)
	other := pick(r, r.snapshots)
	kind := r.IntN(8)
	r.note("look back at the snapshot %q, and %q: %d", s.name, other.name, kind)
	switch kind {
	case 0:
		r.verifyFork(s)
	case 1, 2:
		r.must(r.w.View(r.Context(), func(tx *store.Tx) error {
			r.verifyComparisons(tx, r.m, s)
			return nil
		}))
	case 3, 4:
		r.must(s.View(r.Context(), func(tx *store.Tx) error {
			r.verifyComparisons(tx, s.seenFrom(r.m), other)
			return nil
		}))
	default:
		r.verifySnapshot(s, 3)
	}
}

func (r *run) verifySnapshot(s heldSnapshot, oneIn int) {
	r.must(s.View(r.Context(), func(tx *store.Tx) error {
		r.verify(tx, s.seenFrom(r.m), oneIn)
		r.verifySnapshotList(tx, r.m)
		return nil
	}))
}

func (r *run) verifyAllSnapshots() {
	for _, saved := range r.m.saved {
		r.loadSnapshot(saved)
	}
	for _, s := range r.usableSnapshots() {
		r.note("verify the snapshot %q", s.name)
		r.verifySnapshot(s, 4)
	}
	if r.inMemory && len(r.m.saved) > 0 {
		r.verifySnapshotsInBackup()
	}
}

// verifySnapshotsInBackup is for a world in memory, whose backup has to write its history.
func (r *run) verifySnapshotsInBackup() {
	path := filepath.Join(r.TempDir(), "backup.db")
	r.must(r.w.Backup(r.Context(), path))
	copied, err := store.Open(r.Context(), path, program)
	r.must(err)
	defer func() { r.must(copied.Close()) }()
	r.must(copied.Check(r.Context()))
	for _, saved := range r.m.saved {
		r.note("verify the snapshot %q in a backup", saved.name)
		s, err := copied.LoadSnapshot(r.Context(), saved.name)
		r.must(err)
		m := saved.m.inTypesOf(r.m)
		m.forgetMemory()
		r.must(s.View(r.Context(), func(tx *store.Tx) error {
			r.verify(tx, m, 4)
			return nil
		}))
	}
}

// verifyFork also writes to the fork, which must reach neither the snapshot nor its world.
func (r *run) verifyFork(s heldSnapshot) {
	path := ""
	if r.oneIn(3) {
		path = filepath.Join(r.TempDir(), "fork.db")
	}
	r.note("fork to %q", path)
	fork, err := s.Fork(r.Context(), path, store.CacheLimit(r.limit))
	r.must(err)
	defer func() { r.must(fork.Close()) }()
	m := s.seenFrom(r.m).clone()
	m.marks = nil
	if s.stored() && path != "" {
		m.forgetMemory()
	}
	update(r.T, fork, func(tx *store.Tx) {
		r.verify(tx, m, 2)
		r.verifySnapshotList(tx, m)
		r.same("whether the fork's new id is the highest", tx.Spawn() > slices.Max(append(m.entities(), 0)), true)
		for k := range m.tables["bag"].rows {
			typed["bag"].edit(tx, k, 1, -1)
		}
		r.must(tick(tx))
	})
	r.must(fork.Check(r.Context()))
}
