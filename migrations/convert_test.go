package migrations_test

import (
	"testing"

	"github.com/sqlecs/sqlecs/internal/ddl/ddltest"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
)

func TestAFieldChangesTypeOnlyIfNothingIsLost(t *testing.T) {
	const refused = ""
	for _, c := range []struct{ from, stored, to, want string }{
		{"int64", "-128", "int8", "-128"},
		{"int64", "300", "int8", refused},
		{"int8", "-1", "uint64", refused},
		{"uint64", "-1", "int64", refused},
		{"uint64", "1 << 63", "float64", "9.2233720368547758078e+18"},
		{"float64", "9223372036854775808.0", "uint64", "-9223372036854775808"},
		{"int64", "1 << 53", "float64", "9.007199254740992e+15"},
		{"int64", "(1 << 53) + 1", "float64", refused},
		{"int64", "9223372036854775807", "float64", refused},
		{"int32", "16777217", "float32", refused},
		{"float64", "3", "int8", "3"},
		{"float64", "3.5", "int8", refused},
		{"float64", "NULL", "int8 null", refused},
		{"float64", "0.5", "float32", "0.5"},
		{"float64", "0.1", "float32", refused},
		{"float64", "9e999", "float32", "9e999"},
		{"float64", "NULL", "float32 null", "'NaN'"},
		{"float64 null", "'NaN'", "float64", "NULL"},
		{"float64 null", "NULL", "float64", refused},
		{"int8 null", "NULL", "int8", refused},
		{"int8 null", "NULL", "string null", "NULL"},
		{"int8", "1", "bool", "1"},
		{"int8", "2", "bool", refused},
		{"bool", "1", "float64", "1.0"},
		{"int64", "0", "entity", "NULL"},
		{"int64", "-5", "entity", refused},
		{"entity", "NULL", "int64", "0"},
		{"entity", "NULL", "int64 null", "0"},
		{"entity", "NULL", "entity null", "NULL"},
		{"string", "'é'", "bytes", "X'C3A9'"},
		{"bytes", "x'c3a9'", "string", "'é'"},
		{"bytes", "NULL", "string", "''"},
		{"bytes", "x'ff'", "string", refused},
		{"string", "'2024-01-02T03:04:05+01:00'", "time", "'2024-01-02T02:04:05.000000000Z'"},
		{"string", "'noon'", "time", refused},
		{"string", "'[1, 2]'", "json", "'[1,2]'"},
		{"string", "'plain'", "json", refused},
		{"json", "'[1]'", "entities", "'[1]'"},
		{"json", "'[-1]'", "entities", refused},
		{"entities", "NULL", "json", "'null'"},
		{"string", "'5'", "int8", refused},
		{"int8", "5", "string", refused},
	} {
		t.Run(c.from+" "+c.stored+" to "+c.to, func(t *testing.T) {
			w := ddltest.New(t, "component c: f "+c.from)
			w.Spawn(7)
			testkit.Must(t, w.Conn.Exec("INSERT INTO c (entity, f) VALUES (7, "+c.stored+")"))
			if c.want == refused {
				wantRefused(w, "component c: f "+c.to, "entity 7")
				return
			}
			testkit.Must(t, w.Migrate(program("component c: f "+c.to)...))
			w.Want("SELECT f IS "+c.want+", typeof(f) = typeof("+c.want+") FROM c", "1|1")
		})
	}
}

func TestARelationChangesShapeOnlyIfItsEdgesFit(t *testing.T) {
	for _, c := range []struct{ from, edges, to, want, refusal string }{
		{"", "(2, 1, 5), (3, 1, 6)", "tree", "2|1|5 3|1|6", ""},
		{"", "(2, 1, 5), (2, 3, 6)", "tree", "", "entity 2 has another parent"},
		{"", "(1, 2, 5), (2, 3, 6), (3, 2, 7)", "tree", "", "its own ancestor"},
		{"", "(2, 2, 5)", "tree", "", "entity 2 is its own ancestor"},
		{"tree", "(2, 1, 5), (3, 1, 6)", "symmetric", "1|2|5 1|3|6", ""},
		{"", "(1, 2, 5), (2, 1, 5), (3, 3, 6)", "symmetric", "1|2|5 3|3|6", ""},
		{"", "(1, 2, 5), (2, 1, 6)", "symmetric", "", `edge 2 -> 1: the opposite edge differs in field "n"`},
		{"symmetric", "(1, 2, 5), (3, 3, 6)", "", "1|2|5 2|1|5 3|3|6", ""},
		{"symmetric", "(1, 2, 5)", "tree", "", "cannot become a tree"},
	} {
		t.Run(c.from+" "+c.edges+" to "+c.to, func(t *testing.T) {
			w := ddltest.New(t, "relation r "+c.from+": m int8")
			w.Spawn(3)
			w.Shell("INSERT INTO r (source, target, m) VALUES " + c.edges)
			types := "relation r " + c.to + ": n int16 was=m"
			if c.refusal != "" {
				wantRefused(w, types, c.refusal)
				return
			}
			testkit.Must(t, w.Migrate(program(types)...))
			w.Want("SELECT source, target, n FROM r ORDER BY 1, 2", c.want)
		})
	}
}

func TestValuesThatBecomeEqualAreNotUnique(t *testing.T) {
	w := ddltest.New(t, "component c: f string unique; x float64 null")
	w.Spawn(2)
	w.Shell("INSERT INTO c (entity, f, x) VALUES (1, '[1]', 'NaN'), (2, '[ 1 ]', 'NaN')")
	wantRefused(w, "component c: f json unique", "entity 2")
	testkit.Must(t, w.Migrate(program("component c: x float64 null unique")...))
}
