package ddl_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sqlecs/sqlecs/internal/ddl"
	"github.com/sqlecs/sqlecs/internal/ddl/ddltest"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
)

// bothWays runs a test with the shell's settings, and with those of other clients. Each script starts with set.
func bothWays(t *testing.T, test func(t *testing.T, set string)) {
	t.Run("stock", func(t *testing.T) { test(t, "") })
	t.Run("recursive", func(t *testing.T) { test(t, "PRAGMA recursive_triggers = ON; PRAGMA foreign_keys = ON;\n") })
}

func village(t *testing.T) *ddltest.World {
	w := ddltest.New(t,
		"component health tracked: hp int8 default=100; ratio float32",
		"relation child_of tree cascade tracked: slot int8",
		"relation friend symmetric tracked: since int64",
		"relation owes restrict",
		"resource clock: day uint16 default=1",
		"component login: mail string unique; score float32 null unique",
		"component misc: on bool; who entity; all entities; at time null; doc json; x float64 null")
	w.Spawn(600)
	w.Shell(`UPDATE entities SET name = 'ann' WHERE id = 1;
		INSERT INTO health (entity, ratio) VALUES (1, 0.1), (2, 0); INSERT INTO misc (entity) VALUES (1);
		INSERT INTO child_of (source, target) VALUES (2, 1), (3, 2); INSERT INTO friend (source, target)
		VALUES (1, 300);
		INSERT INTO owes (source, target) VALUES (4, 3), (3, 2);
		INSERT INTO login (entity, mail, score) VALUES (1, 'a', 0.1), (2, 'b', 'NaN'), (3, 'c', 'NaN');
		DELETE FROM entities WHERE id = 600; DELETE FROM ecs_pages; UPDATE ecs_world SET tick = 100, version = 200;`)
	return w
}

func TestBrokenRulesAreRefusedInPlainWords(t *testing.T) {
	bothWays(t, func(t *testing.T, set string) {
		w := village(t)
		before := w.Dump()
		for sql, want := range map[string]string{
			"INSERT INTO health (entity) VALUES (999)":                    `"health": entity must be an id`,
			"INSERT INTO health (hp) VALUES (1)":                          `"health": entity must be an id`,
			"INSERT OR IGNORE INTO health (entity, hp) VALUES (5, 300)":   `"hp" must be from -128 to 127`,
			"UPDATE OR FAIL health SET hp = 126 + entity":                 `"hp" must be from -128 to 127`,
			"UPDATE health SET hp = 'many'":                               "health.hp",
			"UPDATE health SET hp = NULL":                                 "health.hp",
			"UPDATE health SET ratio = 1e39":                              `"ratio" must be a number that fits float32`,
			"UPDATE health SET rowid = 5 WHERE entity = 1":                "entity cannot change",
			"UPDATE OR REPLACE health SET entity = 2 WHERE entity = 1":    "entity cannot change",
			"UPDATE health SET _changed = 1000":                           "a tick that has passed",
			"INSERT INTO child_of (source, target) VALUES (3, 1)":         "already has a parent; UPDATE its target",
			"UPDATE OR REPLACE child_of SET source = 3 WHERE source = 2":  "already has a parent",
			"INSERT INTO child_of (source, target) VALUES (1, 3)":         "close a cycle",
			"INSERT INTO child_of (source, target) VALUES (7, 8), (8, 7)": "close a cycle",
			"REPLACE INTO child_of (source, target) VALUES (2, 3)":        "close a cycle",
			"UPDATE child_of SET target = 3 WHERE source = 2":             "close a cycle",
			"INSERT INTO child_of (source, target) VALUES (5, 5)":         "its own parent",
			"INSERT INTO child_of (target) VALUES (1)":                    "source must be an id",
			"UPDATE friend SET target = 600":                              "target must be an id",
			"INSERT INTO friend (source, target) VALUES (2, 1)":           "smaller id is the source",
			"DELETE FROM entities WHERE id = 1":                           `"owes" restricts the despawn`,
			"INSERT INTO clock (day) VALUES (1)":                          "one row; UPDATE it",
			"DELETE FROM clock":                                           "one row; UPDATE it",
			"UPDATE clock SET _id = 2":                                    "cannot change",
			"REPLACE INTO login (entity, mail) VALUES (4, 'a')":           `"mail" is unique`,
			"UPDATE login SET score = 0.1 WHERE entity = 2":               `"score" is unique`,
			"UPDATE misc SET \"on\" = 2":                                  "from 0 to 1",
			"UPDATE misc SET who = -1":                                    `"who" must be from 0`,
			"UPDATE misc SET \"all\" = '[1.5]'":                           "array of entity ids",
			"UPDATE misc SET \"all\" = '{}'":                              "array of entity ids",
			"UPDATE misc SET \"all\" = '1, 2'":                            "array of entity ids",
			"UPDATE misc SET doc = '{'":                                   "valid JSON",
			"UPDATE misc SET x = 'high'":                                  "NULL or 'NaN'",
			"UPDATE misc SET x = x'31'":                                   "NULL or 'NaN'",
			"UPDATE misc SET at = 'soon'":                                 "must be a time",
			"UPDATE misc SET at = '2023-02-30'":                           "must be a time",
			"UPDATE misc SET at = 2024":                                   "must be a time",
			"UPDATE misc SET at = '2024-01-01T24:00:00.000000000Z'":       "must be a time",
			"UPDATE misc SET at = '2024-01-01T00:00:00.00000000xZ'":       "must be a time",
			"INSERT INTO entities (id) VALUES (600)":                      "used or reserved",
			"REPLACE INTO entities (id, name) VALUES (9, 'x')":            "used or reserved",
			"INSERT INTO entities (id) VALUES (1 << 53)":                  "from 1 to 9007199254740991",
			"INSERT INTO entities (name) VALUES ('')":                     "cannot be empty",
			"UPDATE OR REPLACE entities SET name = 'ann' WHERE id = 2":    "another entity has that name",
			"UPDATE OR REPLACE entities SET rowid = 2 WHERE id = 1":       "id cannot change",
		} {
			if _, err := testkit.TryShell(t, w.Path, set+sql); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", sql, err, want)
			}
		}
		if w.Dump() != before {
			t.Error("a refused edit changed the file")
		}
	})
}

func TestEditsAreStampedAndLogged(t *testing.T) {
	const (
		health = "SELECT hp, _added > 100, _changed FROM health WHERE entity = "
		parent = "SELECT target, _added > 100 FROM child_of WHERE source = 3"
		upsert = " ON CONFLICT DO UPDATE SET "
	)
	for _, c := range []struct{ edit, probe, want string }{ // the probe's rows / ticks taken / pages / removals
		{"INSERT INTO health (entity, ratio) VALUES (300, 0.1)", health + "300", "100|1|101 / 1 / 1|0|1 /"},
		{"INSERT INTO health VALUES (300, 1, 0, 101, 101)", health + "300", "1|1|101 / 1 / 1|0|1 /"},
		{"UPDATE health SET hp = 5 WHERE entity = 1", health + "1", "5|0|101 / 1 / 1|0|0 /"},
		{"UPDATE OR IGNORE health SET hp = 5", health + "2", "5|0|102 / 2 / 1|0|0 /"},
		{"UPDATE health SET hp = hp, ratio = 0.1 WHERE entity = 1", "SELECT ratio = 0.1 FROM health LIMIT 1",
			"0 / 0 / /"},
		{"UPDATE health SET _changed = 100 WHERE entity = 1", health + "1", "100|0|100 / 0 / 1|0|0 /"},
		{"INSERT OR IGNORE INTO health (entity, hp) VALUES (1, 5)", "SELECT hp FROM health LIMIT 1", "100 / 0 / /"},
		{"INSERT INTO health (entity) VALUES (1)" + upsert + "hp = 7", health + "1", "7|0|101 / 1 / 1|0|0 /"},
		{"DELETE FROM health", "SELECT count(*) FROM health", "0 / 2 / 1|0|0 / 1|101|1|0 1|102|2|0"},
		{"UPDATE child_of SET slot = 1 WHERE source = 3", parent, "2|0 / 1 / 2|0|0 2|1|0 /"},
		{"UPDATE child_of SET target = 300 WHERE source = 3", parent, "300|1 / 1 / 2|0|0 2|1|0 2|1|1 / 2|101|3|2"},
		{"REPLACE INTO child_of (source, target) VALUES (3, 300)", parent, "300|1 / 2 / 2|0|0 2|1|0 2|1|1 / 2|101|3|2"},
		{"INSERT INTO child_of (source, target) VALUES (3, 300)" + upsert + "target = excluded.target;" +
			"INSERT INTO child_of (source, target) VALUES (5, 300)",
			parent, "300|1 / 2 / 2|0|0 2|1|0 2|1|1 / 2|101|3|2"},
		{"INSERT OR IGNORE INTO child_of (source, target) VALUES (3, 300)", parent, "2|0 / 0 / /"},
		{"UPDATE friend SET target = 599", "SELECT _added FROM friend", "101 / 1 / 3|0|0 3|1|1 3|1|2 / 3|101|1|300"},
		{"DELETE FROM entities WHERE id = 300", "SELECT count(*) FROM friend",
			"0 / 2 / 0|0|1 3|0|0 3|1|1 / 3|101|1|300"},
		{"UPDATE clock SET day = day + 1", "SELECT * FROM clock", "1|2||101 / 1 / 5|0|0 /"},
		{"INSERT INTO entities DEFAULT VALUES", "SELECT last_insert_rowid()", "601 / 1 / 0|0|2 /"},
		{"INSERT INTO entities (id) VALUES (900), (800)", "SELECT max(id) FROM entities", "900 / 2 / 0|0|3 /"},
		{"UPDATE entities SET name = iif(id = 300, 'bo', name)", "SELECT count(name) FROM entities", "2 / 1 / 0|0|1 /"},
	} {
		const slash = "; SELECT '/'; "
		t.Run(c.edit, func(t *testing.T) {
			w := village(t)
			bothWays(t, func(_ *testing.T, set string) {
				w.Want(set+"BEGIN;"+c.edit+";"+c.probe+slash+"SELECT tick - 100 FROM ecs_world"+slash+
					"SELECT type_id, side, page FROM ecs_pages "+
					"WHERE version BETWEEN 201 AND (SELECT version FROM ecs_world)"+
					" ORDER BY 1, 2, 3"+slash+"SELECT * FROM ecs_removed; ROLLBACK", c.want)
			})
		})
	}
}

func TestDespawnCascades(t *testing.T) {
	bothWays(t, func(t *testing.T, set string) {
		w := ddltest.New(t, "relation child_of tree cascade tracked", "relation needs cascade",
			"relation twin symmetric cascade", "relation owes restrict", "relation pact symmetric restrict",
			"component tag")
		w.Spawn(20_010)
		w.Shell(set + `INSERT INTO child_of (source, target) SELECT id, id - 1 FROM entities
			WHERE id BETWEEN 2 AND 20000;
			INSERT INTO tag (entity) SELECT id FROM entities WHERE id % 100 = 0 OR id > 20000;
			INSERT INTO needs (source, target) VALUES (20001, 20000), (20002, 20001), (20001, 20002), (5, 20004);
			INSERT INTO twin (source, target) VALUES (20002, 20003), (20005, 20005);
			INSERT INTO owes (source, target) VALUES (20003, 7), (9, 20005);
			INSERT INTO pact (source, target) VALUES (20003, 20006);`)
		if _, err := testkit.TryShell(t, w.Path, set+"DELETE FROM entities WHERE id = 20001"); err == nil {
			t.Error("the far end of a symmetric edge did not restrict a despawn")
		}
		w.Want(set+`DELETE FROM pact; DELETE FROM entities WHERE id = 1; SELECT count(*), min(id) FROM entities;
			SELECT count(*) FROM tag; SELECT count(*) FROM ecs_removed; SELECT count(*) FROM ecs_pages
			WHERE type_id = 0`,
			"7|20004 7 19999 79")
		w.Want(set+`INSERT INTO needs (source, target) VALUES (20007, 20008), (20008, 20007), (20004, 20009);
			DELETE FROM entities; SELECT count(*) FROM entities; SELECT count(*) FROM tag; SELECT count(*) FROM twin;
			INSERT INTO entities DEFAULT VALUES RETURNING id`, "0 0 0 20011")
	})
}

func TestAwkwardNames(t *testing.T) {
	const fields = ": rowid int8; oid float32; order json; new time; old string unique; tick int8; id entity; " +
		"value entities"
	bothWays(t, func(t *testing.T, set string) {
		w := ddltest.New(t, "component new"+fields, "relation old tree cascade"+fields, "relation excluded cascade",
			"relation NEW2 restrict", "component здоровье: 生命 int8")
		w.Spawn(4)
		w.Want(set+`INSERT INTO new (entity, old) VALUES (1, 'a'), (2, 'b'); UPDATE new SET rowid = 9, oid = 0.1
			WHERE entity = 1;
			INSERT INTO old (source, target, old) VALUES (2, 1, 'a'), (3, 2, 'b'); UPDATE old SET tick = 9
			WHERE source = 2;
			INSERT INTO здоровье (entity, 生命) VALUES (4, 1); INSERT INTO excluded (source, target) VALUES (4, 3);
			SELECT _added, _changed FROM new; SELECT _added, _changed FROM old;
			DELETE FROM entities WHERE id = 3; SELECT id FROM entities;
			SELECT source FROM old`, "1|3 2|2 4|6 5|5 1 2 2")
	})
}

func TestTheWidestTypeAndTheMostCascades(t *testing.T) {
	var fields []string
	for i := range 1000 {
		fields = append(fields, fmt.Sprintf("f%d float32 null", i))
	}
	w := ddltest.New(t, "component wide: "+strings.Join(fields, ";"))
	w.Spawn(1)
	w.Want("INSERT INTO wide (entity, f999) VALUES (1, 2); SELECT f999, _changed FROM wide", "2.0|1")

	var relations []string
	for i := range ddl.MaxCascades {
		relations = append(relations, fmt.Sprintf("relation r%d symmetric cascade", i))
	}
	w = ddltest.New(t, relations...)
	w.Spawn(2)
	w.Want("INSERT INTO r200 (source, target) VALUES (1, 2); DELETE FROM entities WHERE id = 1; "+
		"SELECT count(*) FROM entities", "0")
	err := w.Migrate(ddltest.Types("relation more cascade")...)
	if err == nil || !strings.Contains(err.Error(), "at most") {
		t.Errorf("one cascade too many: %v", err)
	}
}

func TestImport(t *testing.T) {
	w := ddltest.New(t, "component item: n int8; x float64 null; at time")
	w.Spawn(2)
	csv := filepath.Join(t.TempDir(), "items.csv")
	testkit.Must(t, os.WriteFile(csv, []byte("1,5,1.5,2024-05-06\n2,6,NaN,2024-05-06 07:08\n"), 0o600))
	w.Want(".import --csv '"+csv+"' item\nSELECT n, quote(x), at, _added FROM item",
		"5|1.5|2024-05-06T00:00:00.000000000Z|1 6|'NaN'|2024-05-06T07:08:00.000000000Z|2")
}
