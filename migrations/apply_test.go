package migrations_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/ddl/ddltest"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/migrations"
)

func TestAUsersOwnThingsSurvive(t *testing.T) {
	for kind, insert := range map[string]string{
		"component": "INSERT INTO a (entity, x) VALUES (1, 10)",
		"relation":  "INSERT INTO a (source, target, x) VALUES (1, 1, 10)",
	} {
		t.Run(kind, func(t *testing.T) {
			w := ddltest.New(t, kind+" a: x int8")
			w.Spawn(1)
			w.Shell(insert + `; CREATE TABLE log (line REFERENCES a (x)); CREATE VIEW seen AS SELECT x FROM a;
				CREATE VIEW broken AS SELECT y FROM nowhere; CREATE INDEX mine ON A (x) WHERE x > 0;
				CREATE TRIGGER audit AFTER UPDATE OF x ON a BEGIN INSERT INTO log VALUES (NEW.x); END;
				ALTER TABLE a ADD COLUMN note TEXT COLLATE NOCASE DEFAULT ')' CHECK (note <> 'no');
				ALTER TABLE a ADD COLUMN twice INTEGER AS (x * 2); UPDATE a SET note = 'Kept'`)
			testkit.Must(t, w.Migrate(program(kind+" b was=a: w int8; y float64 was=x")...))
			testkit.Must(t, w.Migrate(program(kind+" b: v int8")...))
			w.Want(`UPDATE b SET y = y + 1; SELECT * FROM seen; SELECT * FROM log; SELECT twice FROM b
				WHERE note = 'kept';
				SELECT "table", "to" FROM pragma_foreign_key_list('log');
				SELECT name FROM sqlite_schema
				WHERE name IN ('broken', 'mine') ORDER BY 1`, "11.0 11.0 22 b|y broken mine")
		})
	}
}

func TestABrokenTriggerOfAUsersCannotRuinTheFile(t *testing.T) {
	w := ddltest.New(t, "component a: x int8")
	w.Shell("CREATE TRIGGER audit AFTER UPDATE ON a BEGIN INSERT INTO nowhere VALUES (1); END")
	wantRefused(w, "component b was=a", "audit")
	testkit.Must(t, w.Migrate(program("component a: y float64 was=x")...))
	w.Want("SELECT count(*) FROM sqlite_schema WHERE name = 'audit'", "1")
}

func TestNamesSwapAndAreTakenOver(t *testing.T) {
	w := ddltest.New(t, "component a: x int8 index; y int8 index; z int8", "component b: v int8 index",
		"component c: old int8")
	w.Spawn(1)
	w.Shell(`INSERT INTO a (entity, x, y, z) VALUES (1, 1, 2, 3); INSERT INTO b (entity, v) VALUES (1, 4);
		INSERT INTO c (entity) VALUES (1); CREATE VIEW seen AS SELECT x, y, v FROM a, b`)
	testkit.Must(t, w.Change(func(c catalog.Catalog) (catalog.Catalog, error) {
		a := c[0].Copy()
		b := c[1].Copy()
		a.Name = "b"
		b.Name = "a"
		a.Fields[0].Name = "y"
		a.Fields[1].Name = "x"
		a.FieldIDs[2] = 9 // z is dropped, and another z added
		fresh, err := catalog.New(4, program("relation c")[0])
		return catalog.Catalog{a, b, fresh}, err
	}))
	w.Want(`SELECT x, y, z FROM b; SELECT v FROM a; SELECT count(source) FROM c; SELECT * FROM seen;
		SELECT name FROM pragma_index_info('ecs_b.x')`, "2|1|0 4 0 1|2|4 x")
}

func TestAFieldWithAUsersIndexIsNotDropped(t *testing.T) {
	w := ddltest.New(t, "component a: x int8 index; y int8")
	w.Shell("CREATE INDEX mine ON a (x)")
	drop := func(c catalog.Catalog) (catalog.Catalog, error) {
		c[0] = c[0].Copy()
		c[0].Fields = c[0].Fields[1:]
		c[0].FieldIDs = c[0].FieldIDs[1:]
		return c, nil
	}
	if err := w.Change(drop); !errors.Is(err, fault.ErrMigration) || !strings.Contains(err.Error(), `index "mine"`) {
		t.Errorf("got %v", err)
	}
	w.Shell("DROP INDEX mine")
	testkit.Must(t, w.Change(drop))
	w.Want("SELECT name FROM pragma_table_info('a')", "entity y _added _changed")
}

// intercept shows a connection's statements to a hook until the test ends.
func intercept(w *ddltest.World, hook func(sql string) error) {
	sqlite.Intercept.Store(new(func(c *sqlite.Conn, sql string) error {
		if c != w.Conn {
			return nil
		}
		return hook(sql)
	}))
	w.T.Cleanup(func() { sqlite.Intercept.Store(nil) })
}

func TestRowsAreCopiedOnlyIfTheTableChanges(t *testing.T) {
	w := ddltest.New(t, "component a: x int8; y float32")
	w.Spawn(1)
	w.Shell("INSERT INTO a (entity, x, y) VALUES (1, 1, 0.5)")
	intercept(w, func(sql string) error {
		if strings.HasPrefix(sql, "CREATE TABLE") {
			t.Error(sql)
		}
		return nil
	})
	testkit.Must(t, w.Migrate(program("component b tracked was=a: z int64 unique was=x; y float64")...))
	w.Want("UPDATE b SET z = 300, y = 0.1; SELECT z, y FROM b", "300|0.1")
}

// failEach makes each statement of some work fail in turn, as a full disk does: with the transaction ended.
func failEach(w *ddltest.World, work func() error) {
	before := w.Dump()
	injected := errors.New("injected")
	var left int
	intercept(w, func(string) error {
		left--
		if left != 0 {
			return nil
		}
		return errors.Join(injected, w.Conn.Rollback())
	})
	pragmasOn := func() (n int64) {
		for _, pragma := range []string{"writable_schema", "legacy_alter_table"} {
			var on int64
			testkit.Must(w.T, w.Conn.DB.Get(&on, "PRAGMA "+pragma))
			n += on
		}
		return n
	}
	for k := 1; ; k++ {
		left = k
		err := work()
		if left > 0 {
			left = 0
			testkit.Must(w.T, err)
			if k < 10 {
				w.T.Errorf("only %d statements", k)
			}
			return
		}
		if !errors.Is(err, injected) || pragmasOn() != 0 || w.Dump() != before {
			w.T.Fatalf("statement %d: got %v, or the file or a pragma changed", k, err)
		}
	}
}

func TestAFailureAtEachStatementChangesNothing(t *testing.T) {
	t.Run("format", func(t *testing.T) {
		w := ddltest.Open(t, filepath.Join(t.TempDir(), "world.db"))
		failEach(w, func() error {
			return w.Write(func() error {
				if err := migrations.Format(t.Context(), w.Conn); err != nil {
					return err
				}
				return migrations.Step(t.Context(), w.Conn, 1, nil)
			})
		})
	})
	t.Run("apply", func(t *testing.T) {
		w := ddltest.New(t, "relation a: x int8", "component gone")
		w.Spawn(2)
		w.Shell("INSERT INTO a (source, target, x) VALUES (2, 1, 5); CREATE INDEX mine ON a (x)")
		failEach(w, func() error {
			return w.Change(func(c catalog.Catalog) (catalog.Catalog, error) {
				c, err := migrations.Reconcile(t.Context(), w.Conn, c,
					program("relation b tree was=a: y float64 unique was=x / resource r"))
				return slices.DeleteFunc(c, func(t *catalog.Type) bool { return t.Name == "gone" }), err
			})
		})
		w.Want("SELECT y FROM b", "5.0")
	})
}

func TestAFullDiskOrACancelChangesNothing(t *testing.T) {
	w := ddltest.New(t, "component a: x int64")
	w.Spawn(5000)
	testkit.Must(t, w.Conn.Exec("INSERT INTO a (entity, x) SELECT id, id FROM entities"))
	before := w.Dump()
	types := program("component a: x float64")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	intercept(w, func(sql string) error {
		if strings.HasPrefix(sql, "INSERT") {
			cancel()
		}
		return nil
	})
	err := w.Write(func() error {
		stored, err := catalog.Read(ctx, w.Conn)
		testkit.Must(t, err)
		next, err := migrations.Reconcile(ctx, w.Conn, stored, types)
		testkit.Must(t, err)
		return migrations.Apply(ctx, w.Conn, stored, next)
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}

	pages, err := w.Conn.Int("PRAGMA page_count")
	testkit.Must(t, errors.Join(err, w.Conn.Exec(fmt.Sprintf("PRAGMA max_page_count = %d", pages+3))))
	if err := w.Migrate(types...); err == nil || !strings.Contains(err.Error(), "full") {
		t.Errorf("full: %v", err)
	}
	if w.Dump() != before {
		t.Error("the file changed")
	}
}
