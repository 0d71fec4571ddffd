package migrations_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/ddl/ddltest"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/migrations"
)

func inspect(t *testing.T, path string) (migrations.Status, error) {
	t.Helper()
	conn, err := sqlite.Open(t.Context(), path, sqlite.ReadOnly)
	testkit.Must(t, err)
	defer conn.Close()
	return migrations.Inspect(t.Context(), conn)
}

func TestOtherFilesAreRefusedUntouched(t *testing.T) {
	world := ddltest.New(t).Dump() + "\n"
	const marked = "PRAGMA application_id = 0x53454353;"
	for _, c := range []struct {
		name, script string
		want         error
	}{
		{"tables", "CREATE TABLE entities (id)", fault.ErrNotWorld},
		{"a view", "CREATE VIEW v AS SELECT 1", fault.ErrNotWorld},
		{"goose", "CREATE TABLE goose_db_version (version_id, is_applied); " +
			"INSERT INTO goose_db_version VALUES (9, 1)", fault.ErrNotWorld},
		{"only a mark", "PRAGMA application_id = 7", fault.ErrNotWorld},
		{"another mark", world + "PRAGMA application_id = 7", fault.ErrNotWorld},
		{"newer", world + marked + "INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, 1); " +
			"DROP TABLE ecs_fields", fault.ErrNewer},
		{"lost table", world + marked + "DROP TABLE ecs_types", fault.ErrCorrupt},
		{"lost versions", world + "DELETE FROM goose_db_version", fault.ErrCorrupt},
	} {
		t.Run(c.name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "other.db")
			testkit.Shell(t, path, c.script)
			before, err := os.ReadFile(path)
			testkit.Must(t, err)
			if _, err := inspect(t, path); !errors.Is(err, c.want) {
				t.Errorf("Inspect: %v", err)
			}
			w := ddltest.Open(t, path)
			w.Damaged = true
			if err := w.Write(func() error { return migrations.Format(t.Context(), w.Conn) }); !errors.Is(err, c.want) {
				t.Errorf("Format: %v", err)
			}
			if after, err := os.ReadFile(path); err != nil || !bytes.Equal(before, after) {
				t.Errorf("the file changed: %v", err)
			}
		})
	}
}

func TestADumpIsAWorld(t *testing.T) {
	const health = "component health: hp int8 index"
	old := ddltest.New(t, health)
	old.Shell("INSERT INTO entities VALUES (1, 'a'), (9, 'b'); INSERT INTO health (entity) VALUES (1); " +
		"DELETE FROM entities WHERE id = 9")
	testkit.Must(t, old.Write(func() error { return migrations.Step(t.Context(), old.Conn, 4, nil) }))
	path := filepath.Join(t.TempDir(), "restored.db")
	testkit.Shell(t, path, old.Dump())
	if s, err := inspect(t, path); err != nil || s.Empty || !s.Outdated || !slices.Equal(s.Steps, []int64{4}) {
		t.Fatalf("%+v, %v", s, err)
	}
	w := ddltest.Open(t, path)
	testkit.Must(t, w.Write(func() error { return migrations.Format(t.Context(), w.Conn) }))
	testkit.Must(t, w.Migrate(ddltest.Types(health)...))
	if s, err := inspect(t, path); err != nil || s.Outdated || w.Dump() != old.Dump() {
		t.Errorf("%+v, %v, or the restored world differs", s, err)
	}
	w.Want("INSERT INTO entities DEFAULT VALUES RETURNING id", "10")
}

func TestRacersFormatAndStepOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "world.db")
	var runs atomic.Int32
	var racers sync.WaitGroup
	for _, w := range []*ddltest.World{ddltest.Open(t, path), ddltest.Open(t, path), ddltest.Open(t, path)} {
		racers.Go(func() {
			err := w.Write(func() error {
				if err := migrations.Format(t.Context(), w.Conn); err != nil {
					return err
				}
				return migrations.Step(t.Context(), w.Conn, 1, func() error { runs.Add(1); return nil })
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	racers.Wait()
	if runs.Load() != 1 {
		t.Errorf("the step ran %d times", runs.Load())
	}
}

func TestAStepsFailureIsItsOwn(t *testing.T) {
	w := ddltest.New(t)
	step := func(version int64, run func() error) error {
		defer w.Conn.Rollback() //nolint:errcheck // for the panic
		testkit.Must(t, w.Conn.Begin(t.Context()))
		if err := migrations.Step(t.Context(), w.Conn, version, run); err != nil {
			return err
		}
		return w.Conn.Exec("COMMIT")
	}
	own := errors.New("own")
	if err := step(1, func() error { return own }); err != own { //nolint:errorlint // it must not be wrapped
		t.Errorf("got %v", err)
	}
	func() {
		defer func() {
			if r := recover(); r != "boom" {
				t.Errorf("recovered %v", r)
			}
		}()
		t.Errorf("no panic, but %v", step(2, func() error { panic("boom") }))
	}()
	if err := step(0, nil); !errors.Is(err, fault.ErrDefinition) {
		t.Errorf("step 0: %v", err)
	}
	testkit.Must(t, errors.Join(step(20260101, nil), step(3, nil), step(3, func() error { return own })))
	if s, err := inspect(t, w.Path); err != nil || !slices.Equal(s.Steps, []int64{3, 20260101}) {
		t.Errorf("%+v, %v", s, err)
	}
}

func TestAGarbledCatalogIsCorrupt(t *testing.T) {
	w := ddltest.New(t, "component a: x int8 default=1; y int8", "relation b")
	for _, sql := range []string{
		"UPDATE ecs_types SET name = 'a'", "UPDATE ecs_types SET name = 'a\"; " +
			"--' WHERE id = 1", "UPDATE ecs_types SET kind = 'x'",
		"UPDATE ecs_types SET tree = 7", "UPDATE ecs_types SET tree = 1", "UPDATE ecs_types SET on_despawn = ''",
		"UPDATE ecs_types SET id = 0 WHERE id = 2", "DELETE FROM ecs_types", "UPDATE ecs_fields SET type = 'int7'",
		"UPDATE ecs_fields SET name = 'x'", "UPDATE ecs_fields SET default_json = '300'",
		"UPDATE ecs_fields SET default_json = ''", "DROP TABLE ecs_fields",
	} {
		err := w.Write(func() error {
			testkit.Must(t, w.Conn.Exec(sql))
			_, err := catalog.Read(t.Context(), w.Conn)
			return err
		})
		if !errors.Is(err, fault.ErrCorrupt) {
			t.Errorf("%s: %v", sql, err)
		}
	}
}
