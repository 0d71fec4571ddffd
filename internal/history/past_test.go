package history_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/ddl"
	"github.com/sqlecs/sqlecs/internal/ddl/ddltest"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/history"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/internal/verify"
	"github.com/sqlecs/sqlecs/schema"
)

var (
	living = &catalog.Type{ID: catalog.EntitiesID}
	named  = &catalog.Type{ID: catalog.EntitiesID, Type: schema.Type{Fields: []schema.Field{{Name: "name"}}}}
)

func spell(row history.Row, width int) string {
	columns := make([]string, width)
	for i := range columns {
		columns[i] = value.Literal(row.Column(i))
	}
	return strings.Join(columns, ",")
}

// read returns the first columns of each row of a table in the past.
func read(w *ddltest.World, past *history.Past, width int) (string, error) {
	reader, err := past.Open(w.Conn)
	if err != nil {
		return "", err
	}
	var rows []string
	err = reader.Rows(0, value.MaxEntity, func(row history.Row) error {
		rows = append(rows, spell(row, width))
		return nil
	})
	return strings.Join(rows, " "), err
}

// asOf returns the keys and fields of a type's rows in a snapshot.
func asOf(w *ddltest.World, name string, id int64) (string, error) {
	t := types(w).ByName(name)
	return read(w, &history.Past{Type: t, Snapshot: id}, len(catalog.Keys(t.Kind))+len(t.Fields))
}

func wantAsOf(w *ddltest.World, name string, id int64, want string) {
	w.T.Helper()
	if got, err := asOf(w, name, id); got != want || err != nil {
		w.T.Errorf("%s as of %d: got %s, %v; want %s", name, id, got, err, want)
	}
}

// A view is one way to read a table, now and in the past.
type view struct {
	query     string
	width     int
	t         *catalog.Type
	byTargets bool
}

func views(c catalog.Catalog) []view {
	all := []view{
		{query: "SELECT id FROM entities ORDER BY 1", width: 1, t: living},
		{query: "SELECT id, name FROM entities WHERE name IS NOT NULL ORDER BY 1", width: 2, t: named},
	}
	for _, t := range c {
		all = append(all, view{query: fmt.Sprintf("SELECT * FROM %q ORDER BY 1, 2", t.Name), width: len(ddl.Columns(t)), t: t})
		if t.Kind == schema.Relation {
			query := fmt.Sprintf("SELECT target, source FROM %q ORDER BY 1, 2", t.Name)
			all = append(all, view{query: query, width: 2, t: t, byTargets: true})
		}
	}
	return all
}

// copyOfNow returns every view's rows.
func copyOfNow(w *ddltest.World) (copies []string) {
	for _, v := range views(types(w)) {
		var rows []string
		testkit.Must(w.T, w.Conn.Each(v.query, nil, func(row *sqlite.Stmt) error {
			rows = append(rows, spell(row, v.width))
			return nil
		}))
		copies = append(copies, strings.Join(rows, " "))
	}
	return copies
}

func wantCopy(w *ddltest.World, id int64, copies []string) {
	w.T.Helper()
	for i, v := range views(types(w)) {
		got, err := read(w, &history.Past{Type: v.t, ByTargets: v.byTargets, Snapshot: id}, v.width)
		if got != copies[i] || err != nil {
			w.T.Fatalf("%s, as of %d: %v\n got %s\nwant %s", v.query, id, err, got, copies[i])
		}
	}
}

// In an edit, @ is a living entity, # a small number and ~ a conflict clause.
var edits = []string{
	"INSERT ~ INTO entities (name) VALUES (NULL), ('n#'), (NULL)",
	"INSERT ~ INTO entities (id) SELECT seq + 1 + # FROM sqlite_sequence WHERE name = 'entities'",
	"UPDATE ~ entities SET name = nullif('n#', 'n0') WHERE id = @",
	"DELETE FROM entities WHERE id = @",
	"INSERT ~ INTO old (entity, present, snapshot) VALUES (@, #.1, '[ # ]'), (@, #, '[]')",
	"INSERT INTO old (entity, present) VALUES (@, #) ON CONFLICT DO UPDATE SET present = present + 0.1",
	"UPDATE ~ old SET present = #.3 WHERE entity % 3 = #",
	"UPDATE ~ old SET _changed = # WHERE entity = @",
	"DELETE FROM old WHERE entity % 7 = #",
	"INSERT ~ INTO likes (source, target, n) VALUES (@, @, #), (@, '@', #)",
	"UPDATE ~ likes SET target = @ WHERE source % 3 = #",
	"UPDATE ~ likes SET source = target, target = source, n = # WHERE source % 4 = #",
	"DELETE FROM likes WHERE target = @",
	"INSERT ~ INTO child_of (source, target) VALUES (@, @)",
	"INSERT INTO child_of (source, target) VALUES (@, @) ON CONFLICT DO UPDATE SET target = excluded.target",
	"UPDATE ~ child_of SET target = @ WHERE source = @",
	"UPDATE ~ child_of SET rowid = @ WHERE source = @",
	"UPDATE ~ clock SET day = #",
	"PRAGMA recursive_triggers = #",
}

func randomEdits(w *ddltest.World, r *rand.Rand, n int) string {
	var ids []int64
	testkit.Must(w.T, w.Conn.DB.Select(&ids, "SELECT id FROM entities"))
	ids = append(ids, 1)
	lines := []string{".bail off"}
	for range n {
		lines = append(lines, edits[r.IntN(len(edits))]+";")
	}
	script := strings.Join(lines, "\n")
	return regexp.MustCompile("[@#~]").ReplaceAllStringFunc(script, func(blank string) string {
		switch blank {
		case "@":
			return fmt.Sprint(ids[r.IntN(len(ids))])
		case "#":
			return fmt.Sprint(r.IntN(4))
		}
		return []string{"", "OR IGNORE", "OR REPLACE", "OR REPLACE", "OR FAIL"}[r.IntN(5)]
	})
}

func TestTheShellKeepsEverySnapshotExact(t *testing.T) {
	w := ddltest.New(t, "component old tracked: present float32; snapshot json", "relation likes: n int8",
		"relation child_of tree cascade", "resource clock: day int32")
	w.Spawn(8)
	r := rand.New(rand.NewPCG(1, 2))
	copies := map[int64][]string{}
	for round := range 14 {
		copies[save(w, fmt.Sprint(round))] = copyOfNow(w)
		if round == 7 { // it is newer than the library's triggers, and so runs before them
			w.Shell(`CREATE TRIGGER christen AFTER INSERT ON entities WHEN NEW.id % 2 BEGIN
				UPDATE entities SET name = 'e' || NEW.id WHERE id = NEW.id; END`)
		}
		// The rules refuse many of the edits, but all of them must be valid SQL.
		_, err := testkit.TryShell(t, w.Path, randomEdits(w, r, 40))
		if err != nil && strings.Contains(err.Error(), "Parse error") {
			t.Fatal(err)
		}
		if ids := slices.Sorted(maps.Keys(copies)); r.IntN(3) > 0 && len(ids) > 3 {
			id := ids[r.IntN(len(ids))]
			drop(w, id)
			delete(copies, id)
		}
		for id, want := range copies {
			wantCopy(w, id, want)
		}
	}
	for _, h := range ddl.Histories(types(w)) {
		w.Want("SELECT count(*) > 2 FROM "+h.Name, "1")
	}
}

// Where every row changes between all snapshots, the reader stops early. It must still find the few that are different.
func TestRowsThatSeldomChangeAreFoundAmongBusyOnes(t *testing.T) {
	w := ddltest.New(t, "component old: n int32")
	w.Spawn(300)
	w.Shell("INSERT INTO old (entity) SELECT id FROM entities WHERE id != 7")
	rare := map[int]string{
		1: "DELETE FROM entities WHERE id % 50 = 0",
		3: "INSERT INTO entities DEFAULT VALUES; INSERT INTO old (entity) VALUES (last_insert_rowid())",
		4: "INSERT INTO old (entity) VALUES (7)",
		6: "UPDATE old SET n = -1 WHERE entity = 8",
		7: "DELETE FROM entities WHERE id = 9",
		9: "DELETE FROM old WHERE entity = 8",
	}
	copies := map[int64][]string{}
	for round := range 12 {
		copies[save(w, fmt.Sprint(round))] = copyOfNow(w)
		w.Shell("UPDATE old SET n = n + 1 WHERE entity NOT IN (8, 9);" + rare[round])
	}
	for id, want := range copies {
		wantCopy(w, id, want)
	}
}

func TestHistoryFollowsChangesOfType(t *testing.T) {
	w := ddltest.New(t, "component health: hp int16; gone string", "component spare")
	w.Spawn(3)
	w.Shell("INSERT INTO health (entity, hp) VALUES (1, 300), (2, 5); CREATE VIEW broken AS SELECT * FROM nowhere")
	id := save(w, "a")
	w.Shell("UPDATE health SET hp = 1; INSERT INTO health (entity) VALUES (3)")
	loaded := &history.Past{Type: types(w).ByName("health"), Snapshot: id}

	testkit.Must(t, w.Migrate(ddltest.Types("component life was=health: points int16 was=hp; gone string")...))
	if got, err := read(w, loaded, 2); got != "1,300 2,5" || err != nil {
		t.Errorf("after a rename: got %s, %v", got, err)
	}
	testkit.Must(t, w.Change(func(c catalog.Catalog) (catalog.Catalog, error) {
		life := c[0].Copy()
		life.Fields = life.Fields[:1]
		life.FieldIDs = life.FieldIDs[:1]
		return catalog.Catalog{life}, nil
	}))
	if _, err := read(w, loaded, 2); !errors.Is(err, fault.ErrSchemaChanged) {
		t.Errorf("after a field was dropped: got %v", err)
	}
	w.Want("SELECT name FROM sqlite_schema WHERE name GLOB 'ecs_history_*' ORDER BY 1", "ecs_history_0 ecs_history_1")

	testkit.Must(t, w.Migrate(ddltest.Types("component life: points int8; armor int8 default=7", "component fresh")...))
	w.Shell("UPDATE life SET armor = 0; INSERT INTO fresh (entity) VALUES (1)")
	wantAsOf(w, "fresh", id, "")
	points := &types(w)[0].Fields[0]
	mark := history.MarkUnfit(&schema.Field{Type: schema.Int16}, value.Int(300))
	if was, ok := history.Unfit(points, mark); was != "300" || !ok {
		t.Errorf("the mark reads as %s, %v", was, ok)
	}
	wantAsOf(w, "life", id, "1,"+value.Literal(mark)+",7 2,5,7")

	testkit.Must(t, w.Migrate(ddltest.Types("component life: points float64; armor int8 default=7")...))
	wantAsOf(w, "life", id, "1,300.0,7 2,5.0,7")
}

func TestNewRulesMakeEarlierEdgesUnreadable(t *testing.T) {
	for _, c := range []struct {
		from, to string
		want     error
	}{
		{"", "symmetric", fault.ErrMigration}, {"symmetric", "", fault.ErrMigration}, {"", "tree", fault.ErrMigration},
		{"tree", "", nil}, {"", "cascade", nil},
	} {
		w := ddltest.New(t, "relation r "+c.from)
		w.Spawn(2)
		w.Shell("INSERT INTO r (source, target) VALUES (1, 2)")
		before := save(w, "before")
		testkit.Must(t, w.Migrate(ddltest.Types("relation r "+c.to)...))
		if _, err := asOf(w, "r", before); !errors.Is(err, c.want) {
			t.Errorf("from %q to %q: got %v", c.from, c.to, err)
		}
		after := save(w, "after")
		want := copyOfNow(w)
		w.Shell("DELETE FROM r")
		wantCopy(w, after, want)
	}
}

func fix(w *ddltest.World, mention string) {
	w.T.Helper()
	found, err := verify.Check(w.T.Context(), w.Conn)
	if len(found) == 0 || err != nil {
		w.T.Errorf("check found %v, %v", found, err)
	}
	testkit.Must(w.T, w.Write(func() (err error) {
		found, err = verify.Fix(w.T.Context(), w.Conn)
		return err
	}))
	if !strings.Contains(fmt.Sprint(found), mention) {
		w.T.Errorf("the repairs do not mention %q: %v", mention, found)
	}
}

func TestRepairsLeaveThePastExact(t *testing.T) {
	w := ddltest.New(t, "component health: hp int8 unique", "relation friend symmetric", "resource clock: day int32")
	w.Spawn(10)
	testkit.Must(t, ddl.Exec(t.Context(), w.Conn, "DELETE FROM entities WHERE id BETWEEN 4 AND 9", "UPDATE entities SET name = 'twin'", "DELETE FROM clock",
		"INSERT INTO health VALUES (1, 5, 0, 0), (2, 5, 0, 0), (3, 6, 99, 99), (9, 1, 0, 0)",
		"INSERT INTO friend VALUES (2, 1, 0, 0)"))
	id := save(w, "damaged")
	want := copyOfNow(w)
	fix(w, "turned it round")
	wantCopy(w, id, want)
}

func TestCheckFindsDamagedHistory(t *testing.T) {
	const lost = "can no longer be read"
	for _, c := range []struct {
		damage, mention string
		want            error
	}{
		{`DROP TRIGGER "ecs_health.history_update"`, lost, fault.ErrCorrupt},
		{"DROP TABLE ecs_history_1", lost, fault.ErrCorrupt},
		{"DROP TABLE health", lost, fault.ErrCorrupt},
		{"ALTER TABLE health RENAME hp TO mine", lost, fault.ErrCorrupt},
		{"DROP INDEX ecs_history_2_by_target", "made it again", nil},
		{"DELETE FROM ecs_snapshots WHERE id = 2", "finished dropping", nil},
		{"UPDATE ecs_snapshots SET time = 'noon'", "set it to now", nil},
		{"INSERT INTO ecs_history_1 VALUES (2, 7, 1, 999, 0, 0); INSERT INTO ecs_history_1 (snapshot, entity, present) " +
			"VALUES (1, 7, 0)", "marked it", nil},
		{"DELETE FROM ecs_snapshots", "removed the history", fault.ErrValue},
	} {
		t.Run(c.damage, func(t *testing.T) {
			w := ddltest.New(t, "component health: hp int8", "relation likes")
			w.Shell("INSERT INTO entities DEFAULT VALUES; INSERT INTO health (entity, hp) VALUES (1, 5)")
			id := save(w, "a")
			save(w, "b")
			w.Shell("UPDATE health SET hp = 6")
			testkit.Must(t, ddl.Exec(t.Context(), w.Conn, c.damage))
			fix(w, c.mention)
			w.Shell("UPDATE health SET hp = 7")
			if got, err := asOf(w, "health", id); !errors.Is(err, c.want) || err == nil && got != "1,5" {
				t.Errorf("got %s, %v", got, err)
			}
		})
	}
}

func TestTheFormatPagesQuery(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(testkit.Root(), "docs", "format.md"))
	testkit.Must(t, err)
	query := regexp.MustCompile("(?s)```sql\r?\n(WITH past.*?)```").FindSubmatch(page)
	if query == nil {
		t.Fatal("the page has no query")
	}
	w := ddltest.New(t, "component health: hp int8")
	w.Spawn(4)
	save(w, "earlier")
	w.Shell("INSERT INTO health (entity, hp) VALUES (1, 10), (2, 20), (3, 30)")
	save(w, "monday")
	w.Shell("UPDATE health SET hp = 11 WHERE entity = 1; INSERT INTO health (entity) VALUES (4)")
	save(w, "later")
	w.Shell("DELETE FROM health WHERE entity <> 3")
	w.Want(string(query[1]), "1|10 2|20 3|30")
}
