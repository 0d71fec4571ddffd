package verify_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sqlecs/sqlecs/internal/ddl/ddltest"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/verify"
)

const unguarded = ".dbconfig enable_trigger off\n.dbconfig defensive off\n"

func village(t *testing.T) *ddltest.World {
	w := ddltest.New(t, "component health tracked: hp int8 default=100; ratio float32", "relation child_of tree",
		"relation friend symmetric: since int64", "resource clock: day int8 default=1",
		"component login: mail string unique; nick string null unique; doc json")
	w.Spawn(300)
	w.Shell(`INSERT INTO health (entity, hp) VALUES (1, 5); INSERT INTO child_of (source, target) VALUES (2, 1), (3, 2);
		INSERT INTO login (entity, mail, nick) VALUES (1, 'a', 'a'), (2, 'b', 'b'); UPDATE entities SET name = 'ann'
		WHERE id = 1;
		INSERT INTO friend (source, target) VALUES (1, 2); DELETE FROM ecs_pages`)
	return w
}

// check runs on a connection that cannot write.
func check(t *testing.T, path string) []verify.Problem {
	t.Helper()
	conn, err := sqlite.Open(t.Context(), path, sqlite.ReadOnly)
	testkit.Must(t, err)
	defer conn.Close()
	problems, err := verify.Check(t.Context(), conn)
	testkit.Must(t, err)
	return problems
}

func fix(w *ddltest.World) (fixed []verify.Problem, err error) {
	err = w.Write(func() error {
		fixed, err = verify.Fix(w.T.Context(), w.Conn)
		return err
	})
	return fixed, err
}

func TestDamageIsFoundAndRepaired(t *testing.T) {
	const pages = "; SELECT type_id, side, page FROM ecs_pages ORDER BY 1, 2, 3"
	for _, c := range []struct{ damage, found, fixed, query, want string }{
		{"DELETE FROM entities WHERE id = 1", "health: entity 1: there is no such entity",
			"removed it (hp = 5, ratio = 0.0)",
			"SELECT source FROM child_of; SELECT type_id, source FROM ecs_removed", "3 1|1"},
		{"UPDATE friend SET target = 999", "friend: edge 1 -> 999", "since = 0", pages, "3|0|0 3|1|3"},
		{"UPDATE health SET hp = 300", `health: entity 1: field "hp": 300 does not fit int8`, "from 300 to 100",
			"SELECT hp, _changed > _added FROM health" + pages, "100|1 1|0|0"},
		{"UPDATE health SET ratio = 0.1", `field "ratio"`, "to 0.10000000149011612",
			"SELECT ratio > 0.1 FROM health", "1"},
		{"UPDATE health SET _added = 1 << 62", "_added is", "stamped", "SELECT _added < 100 FROM health", "1"},
		{"UPDATE login SET doc = '{' WHERE entity = 2", "not valid JSON", "from '{'",
			"SELECT DISTINCT doc FROM login", "null"},
		{"UPDATE login SET mail = CAST(x'ff' AS TEXT) WHERE entity = 2", "UTF-8", "to ''",
			"SELECT count(*) FROM login", "2"},
		{"UPDATE login SET nick = 'n'", `login: entity 2: field "nick" is unique`, "from 'n' to NULL",
			"SELECT nick FROM login WHERE nick > ''", "n"},
		{"UPDATE login SET mail = 'm'", `login: entity 2: field "mail" is unique`, "nick = 'b'",
			"SELECT entity FROM login", "1"},
		{"INSERT INTO child_of (source, target) VALUES (1, 3), (4, 3)", "closes a cycle", "removed",
			"SELECT count(*) FROM child_of", "3"},
		{"INSERT INTO child_of (source, target) VALUES (1, 1)", "edge 1 -> 1", "removed",
			"SELECT count(*) FROM child_of", "2"},
		{"INSERT INTO friend (source, target) VALUES (2, 1), (300, 1)", "edge 300 -> 1", "turned",
			"SELECT target FROM friend" + pages, "2 300 3|0|0 3|0|1 3|1|0 3|1|1"},
		{"DELETE FROM clock", "clock: row 1: the row is missing", "defaults", "SELECT day FROM clock" + pages,
			"1 4|0|0"},
		{"INSERT INTO clock (day) VALUES (9)", "clock: row 2", "day = 9", "SELECT day FROM clock", "1"},
		{"UPDATE entities SET name = 'ann' WHERE id = 300", "entities: entity 300", "name = 'ann'", pages, "0|0|1"},
		{"UPDATE entities SET name = '' WHERE id = 2", "the name is empty", "cleared",
			"SELECT count(name) FROM entities", "1"},
		{"INSERT INTO entities (id) VALUES (-1), (1 << 60); INSERT INTO health (entity) VALUES (-1)", "entity -1",
			"removed",
			"INSERT INTO entities DEFAULT VALUES RETURNING id", "301"},
		{"DELETE FROM sqlite_sequence WHERE name = 'entities'", "highest entity is 300", "set it to 300", "", ""},
		{"UPDATE sqlite_sequence SET seq = 5 WHERE name = 'entities'", "highest entity is 300", "set it to 300", "",
			""},
		{"DROP TABLE clock", "clock: the table is missing", "empty", "SELECT day FROM clock", "1"},
		{"DROP TABLE ecs_pages; DROP TABLE ecs_doomed; DELETE FROM ecs_world", "ecs_pages: the table is missing",
			"again", "DELETE FROM entities", ""},
		{"INSERT INTO ecs_doomed VALUES (1)", "left unfinished", "called it off",
			"DELETE FROM entities WHERE id = 9; SELECT min(id) FROM entities", "1"},
		{`DROP INDEX "ecs_login.mail"`, `index "ecs_login.mail" is missing`, "again", "", ""},
		{`DROP TRIGGER "ecs_entities.despawn"`, "despawn", "again",
			"DELETE FROM entities; SELECT count(*) FROM login", "0"},
		{"ALTER TABLE health RENAME hp TO life", `health: the table lacks "hp"`, "defaults",
			"SELECT hp, life FROM health", "100|5"},
		{"CREATE TABLE t AS SELECT * FROM health; DROP TABLE health; CREATE TABLE health AS SELECT * FROM t",
			"lost its primary key", "the same rows",
			"INSERT INTO health (entity) VALUES (1) ON CONFLICT DO NOTHING; SELECT hp FROM health", "5"},
		{`PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = replace(sql, '("mail")', '("doc")');
			PRAGMA schema_version = 999`,
			"missing from index", "rebuilt the indexes", "", ""},
	} {
		t.Run(c.damage, func(t *testing.T) {
			w := village(t)
			w.Shell(unguarded + c.damage)
			const version = "SELECT version, lineage FROM ecs_world"
			before := w.Shell(version)
			if got := fmt.Sprint(check(t, w.Path)); !strings.Contains(got, c.found) {
				t.Errorf("found %s, want %s", got, c.found)
			}
			if fixed, err := fix(w); err != nil || !strings.Contains(fmt.Sprint(fixed), c.fixed) {
				t.Errorf("fixed %v, %v; want %s", fixed, err, c.fixed)
			}
			if left := check(t, w.Path); len(left) > 0 || w.Shell(version) == before {
				t.Errorf("left %v, or the version did not move", left)
			}
			w.Want(c.query, c.want)
		})
	}
}

func TestASoundWorldIsLeftAlone(t *testing.T) {
	w := village(t)
	before := w.Dump()
	if fixed, err := fix(w); err != nil || len(fixed) > 0 || w.Dump() != before {
		t.Errorf("fixed %v, %v, or the file changed", fixed, err)
	}
}

func TestTheListIsCappedAndALongCycleEnds(t *testing.T) {
	w := village(t)
	w.Spawn(50_000)
	w.Shell(unguarded + `INSERT INTO health (entity, hp) SELECT id, 300 FROM entities WHERE id BETWEEN 2 AND 251;
		INSERT INTO child_of (source, target) SELECT id, iif(id = 50000, 10, id + 1) FROM entities
		WHERE id BETWEEN 10 AND 50000`)
	p := check(t, w.Path)
	if len(p) != 102 || p[100].String() != "health: 150 more problems" || p[101].Table != "child_of" {
		t.Errorf("%d problems, ending %v", len(p), p[max(0, len(p)-2):])
	}
	if fixed, err := fix(w); err != nil || len(fixed) != 251 {
		t.Errorf("fixed %d, %v", len(fixed), err)
	}
}

func TestDamageBeyondRepair(t *testing.T) {
	for _, damage := range []string{"UPDATE ecs_fields SET type = '?'", "ALTER TABLE health RENAME entity TO who"} {
		w := village(t)
		w.Damaged = true
		w.Shell(damage)
		if _, err := fix(w); !errors.Is(err, fault.ErrCorrupt) || len(check(t, w.Path)) == 0 {
			t.Errorf("%s: %v, or no problem", damage, err)
		}
	}
}

func TestOverwrittenPagesAreReported(t *testing.T) {
	const pageSize = 4096
	sound := filepath.Join(t.TempDir(), "sound.db")
	village(t).Shell("VACUUM INTO '" + sound + "'")
	content, err := os.ReadFile(sound)
	testkit.Must(t, err)
	for at := pageSize; at < len(content); at += pageSize {
		spoilt := string(content[:at]) + strings.Repeat("\xa5", pageSize) + string(content[at+pageSize:])
		w := ddltest.Open(t, filepath.Join(t.TempDir(), "damaged.db"))
		w.Damaged = true
		testkit.Must(t, os.WriteFile(w.Path, []byte(spoilt), 0o600))
		if problems, err := verify.Check(t.Context(), w.Conn); err != nil || len(problems) == 0 {
			t.Errorf("page %d: %v, or it went unnoticed", at/pageSize+1, err)
		}
	}
}
