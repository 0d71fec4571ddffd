package migrations_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/ddl/ddltest"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/migrations"
	"github.com/sqlecs/sqlecs/schema"
)

func program(text string) []*schema.Type { return ddltest.Types(strings.Split(text, " / ")...) }

// wantSettled fails the test if the program's types would change the file.
func wantSettled(w *ddltest.World, types string) {
	w.T.Helper()
	stored, err := catalog.Read(w.T.Context(), w.Conn)
	testkit.Must(w.T, err)
	next, err := migrations.Reconcile(w.T.Context(), w.Conn, stored, program(types))
	if err != nil || !slices.Equal(stored, next) {
		w.T.Errorf("%s: there is more to do: %v", types, err)
	}
}

// wantRefused fails the test unless the types are refused in the given words, with the file untouched.
func wantRefused(w *ddltest.World, types, words string) {
	w.T.Helper()
	before := w.Dump()
	err := w.Migrate(program(types)...)
	if !errors.Is(err, fault.ErrMigration) || !strings.Contains(err.Error(), words) {
		w.T.Errorf("%s: got %v, want %q", types, err, words)
	}
	if w.Dump() != before {
		w.T.Errorf("%s: the file changed", types)
	}
}

func twoTypes(t *testing.T) *ddltest.World {
	w := ddltest.New(t, "component a: x int8; y int8", "component b: z int8 unique; n int8 null unique")
	w.Spawn(3)
	w.Shell("INSERT INTO a (entity, x, y) VALUES (1, 10, 20); INSERT INTO b (entity, z) VALUES (2, 30), (3, 31)")
	return w
}

func TestWhatIsNoChange(t *testing.T) {
	w := twoTypes(t)
	for _, types := range []string{
		"component a: y int8; x int8", "component a: y int8", "component a", "component b: z int8 unique",
		"component a was=b: x int8 was=y", "component c transient was=a",
	} {
		wantSettled(w, types)
	}
}

func TestSafeChangesAreAutomaticAndHappenOnce(t *testing.T) {
	const a = "SELECT * FROM a"
	for _, c := range []struct{ types, query, want string }{
		{"component a: w string default=hi; y int8", a, "entity|w|y|x|_added|_changed 1|hi|20|10|1|1"},
		{"component a: w int8 was=gone was=x", a, "entity|w|y|_added|_changed 1|10|20|1|1"},
		{"component a: y int8 was=x; w int8 was=y", a, "entity|y|w|_added|_changed 1|10|20|1|1"},
		{"component a: x int8; old int8 was=x", a, "entity|x|old|y|_added|_changed 1|0|10|20|1|1"},
		{"component A: X int8", a + "; SELECT name FROM sqlite_schema WHERE name LIKE 'a'",
			"entity|X|y|_added|_changed 1|10|20|1|1 name A"},
		{"component c was=a", "SELECT x FROM c", "x 10"},
		{"component b was=a / component c was=b: z int8 unique", "SELECT x, z FROM b, c LIMIT 1", "x|z 10|30"},
		{"component b", "SELECT name FROM ecs_fields WHERE is_unique", "name n"},
		{"component a: u int8 unique", "SELECT u FROM a", "u 0"},
		{"component b: u string null unique", "SELECT count(u) AS n FROM b", "n 0"},
		{"resource r: day int8 default=3", "SELECT day FROM r", "day 3"},
	} {
		t.Run(c.types, func(t *testing.T) {
			w := twoTypes(t)
			const stamp = "SELECT catalog, version FROM ecs_world"
			before := w.Shell(stamp)
			testkit.Must(t, w.Migrate(program(c.types)...))
			w.Want(".headers on\n"+c.query, c.want)
			wantSettled(w, c.types)
			if w.Shell(stamp) == before {
				t.Error("a running program would not notice")
			}
		})
	}
}

func TestUnsafeChangesAreRefused(t *testing.T) {
	w := twoTypes(t)
	w.Shell("CREATE TABLE Notes (x); CREATE VIEW v AS SELECT 1; CREATE INDEX i ON notes (x); " +
		"ALTER TABLE a ADD COLUMN mine TEXT")
	for types, words := range map[string]string{
		"relation a":                              "cannot change its kind",
		"resource c was=a":                        "cannot change its kind",
		"component a transient":                   "drop the stored type",
		"component a was=b / component b was=a":   "swap names",
		"component a: x int8 was=y; y int8 was=x": "swap names",
		"component a: p int8 was=x; q int8 was=x": `both say that they were "x"`,
		"component b: u int8 unique":              `field "u" cannot be unique: entity 3`,
		"component notes":                         "table of that name",
		"component v was=a":                       "view of that name",
		"component i":                             "index of that name",
		"component a: mine string":                `already has a column "mine"`,
	} {
		wantRefused(w, types, words)
	}
}

func TestADroppedTypesIDIsNotReused(t *testing.T) {
	w := ddltest.New(t, "component a tracked")
	w.Spawn(1)
	w.Shell("INSERT INTO a (entity) VALUES (1); DELETE FROM a")
	testkit.Must(t, w.Change(func(catalog.Catalog) (catalog.Catalog, error) { return nil, nil }))
	w.Want("SELECT count(*) FROM ecs_pages; SELECT count(*) FROM ecs_removed; DELETE FROM entities", "0 0")
	testkit.Must(t, w.Migrate(program("relation a")...))
	w.Want("SELECT id FROM ecs_types", "2")
}
