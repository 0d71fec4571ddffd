package ddl_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/ddl/ddltest"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

func TestValuesTakeTheirStoredForm(t *testing.T) {
	bothWays(t, func(t *testing.T, set string) {
		w := ddltest.New(t, "component c: who entity; maybe entity null; x float64 null; y float32 null; doc json; "+
			"ids entities; at time null")
		w.Spawn(1)
		w.Shell("INSERT INTO c (entity) VALUES (1)")
		for _, c := range [][3]string{
			{"who", "0", "NULL"},
			{"maybe", "0", "0"},
			{"x", "3", "3.0"},
			{"x", "'1e3'", "1000.0"},
			{"x", "'NaN'", "'NaN'"},
			{"y", "16777217", "16777216.0"},
			{"doc", `' { "a" : [1.50, "b c"] } '`, `'{"a":[1.50,"b c"]}'`},
			{"ids", "'[ 1, 0 ]'", "'[1,0]'"},
			{"ids", "NULL", "NULL"},
			{"at", "'2024-02-29'", "'2024-02-29T00:00:00.000000000Z'"},
			{"at", "'2024-01-01 00:30:00.123456789+01:00'", "'2023-12-31T23:30:00.123456789Z'"},
			{"at", "'2024-01-01T10:00:59.9999Z'", "'2024-01-01T10:00:59.999900000Z'"},
			{"at", "'2024-01-01 24:00'", "'2024-01-02T00:00:00.000000000Z'"},
			{"at", "2460000.5", "'2023-02-25T00:00:00.000000000Z'"},
			{"at", "'9999-12-31T23:59:59.999999999Z'", "'9999-12-31T23:59:59.999999999Z'"},
			{"at", "'0000-01-01T00:00:00Z'", "'0000-01-01T00:00:00.000000000Z'"},
			{"at", "NULL", "NULL"},
		} {
			w.Want(fmt.Sprintf("%sUPDATE c SET %s = %s; SELECT quote(%[2]s) FROM c", set, c[0], c[1]), c[2])
		}
	})
}

func TestTheShellRoundsAndTellsTimeAsGoDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	floats := []float64{math.MaxFloat32, math.MaxFloat32 + 0x1p102, math.SmallestNonzeroFloat32, 1e-46, 0x1p-126, math.Inf(-1)}
	for len(floats) < 1000 {
		floats = append(floats, math.Ldexp(random.Float64()*2-1, random.IntN(280)-153))
	}
	w := ddltest.New(t, "component c: x float32; y float32 null; at time")
	w.Spawn(len(floats))
	var rows []string
	var times []time.Time
	for i, x := range floats {
		at := time.Unix(random.Int64N(1e10)-5e9, random.Int64N(1e9)).In(time.FixedZone("", (random.IntN(48)-24)*1800))
		times = append(times, at)
		rows = append(rows,
			fmt.Sprintf("(%d, %s, %[2]s, '%s')", i+1, value.Literal(value.Float(x)), at.Format(time.RFC3339Nano)))
	}
	w.Shell("INSERT INTO c (entity, x, y, at) VALUES " + strings.Join(rows, ", "))
	seen := 0
	testkit.Must(t, w.Conn.Each("SELECT x, y, at FROM c", nil, func(row *sqlite.Stmt) error {
		x := value.Float(float64(float32(floats[seen])))
		at, err := value.FromTime(times[seen])
		if err != nil || row.Column(0) != x || row.Column(1) != x || row.Column(2) != at {
			t.Errorf("got %v, %v, %v; want %v, %v", row.Column(0), row.Column(1), row.Column(2), x, at)
		}
		seen++
		return nil
	}))
	if seen != len(floats) {
		t.Errorf("%d rows, want %d", seen, len(floats))
	}
}

func TestDefaultsReachTheShellAndComeBack(t *testing.T) {
	defaults := []schema.Field{
		{Type: schema.String, Default: "it's\x00\n);"},
		{Type: schema.Int64, Default: int64(math.MinInt64)},
		{Type: schema.Uint64, Default: uint64(math.MaxUint64)},
		{Type: schema.Float64, Default: 5e-324},
		{Type: schema.Float64, Default: math.NaN()},
		{Type: schema.Float32, Default: math.NaN(), Null: true},
		{Type: schema.Float32, Default: 0.1},
		{Type: schema.Float64, Default: math.Inf(-1)},
		{Type: schema.Bytes, Default: []byte{}},
		{Type: schema.JSON, Default: "{\"a\": \"\u0085<\"}"},
		{Type: schema.JSON, Default: "null"},
		{Type: schema.Entities, Default: "[]"},
		{Type: schema.Entity, Default: 0, Null: true},
		{Type: schema.Bool, Default: true},
		{Type: schema.Time, Default: time.Unix(1, 2)},
	}
	var options []schema.Option
	for i, f := range defaults {
		f.Name = fmt.Sprintf("f%d", i)
		options = append(options, f)
	}
	def := schema.Describe(schema.Component, "c", nil, options...)
	w := ddltest.New(t)
	testkit.Must(t, w.Migrate(def))
	w.Spawn(1)
	w.Shell("INSERT INTO c (entity) VALUES (1)")
	for _, f := range def.Fields {
		want, err := value.Default(&f)
		testkit.Must(t, err)
		if n, err := w.Conn.Int("SELECT count(*) FROM c WHERE "+f.Name+" IS ?", value.ToSQL(&f, want)); n != 1 {
			t.Errorf("%s is not %v: %v", f.Name, want, err)
		}
	}
	before := w.Dump()
	testkit.Must(t, w.Migrate(def))
	if w.Dump() != before {
		t.Error("a default read back as another value")
	}
}
