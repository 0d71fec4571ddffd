package table_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/table"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/transfer/ingest"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/jsonl"
	"github.com/sqlecs/sqlecs/store"
)

type fixture struct {
	t *testing.T
	w *store.World
}

func open(t *testing.T, lines string) fixture {
	w, err := store.Open(t.Context(), "", nil)
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, w.Close()) })
	testkit.Must(t, w.Update(t.Context(), func(tx *store.Tx) error {
		_, err := jsonl.Import(tx, strings.NewReader(lines))
		return err
	}))
	return fixture{t, w}
}

func (x fixture) load(name, text string, o table.Options, policy ingest.Policy) (report ingest.Report, err error) {
	f, err := input.Read(x.t.Context(), name+".csv", strings.NewReader(text), input.Options{Format: input.CSV})
	testkit.Must(x.t, err)
	defer f.Close()
	err = x.w.Update(x.t.Context(), func(tx *store.Tx) (err error) {
		report, err = ingest.Run((*world.Tx)(tx), ingest.Options{OnConflict: policy}, table.NewSource(f, o))
		return err
	})
	return report, err
}

// export returns one type's table, or with no name the whole world.
func (x fixture) export(name string) string {
	var out strings.Builder
	testkit.Must(x.t, x.w.View(x.t.Context(), func(tx *store.Tx) error {
		if name == "" {
			return jsonl.Export(tx, &out)
		}
		return table.Write((*world.Tx)(tx), sheet.NewWriter(&out), name, nil)
	}))
	return out.String()
}

func TestExportedTablesImportBack(t *testing.T) {
	text, err := os.ReadFile("../../../../testdata/extremes.jsonl")
	testkit.Must(t, err)
	types, _, _ := strings.Cut(string(text), `{"entity":1`)
	full := open(t, string(text))
	bare := open(t, types)
	for _, name := range []string{"tag", "numbers", "things", "guards", "blank"} {
		if report, err := full.load(name, full.export(name), table.Options{}, ingest.Refuse); err != nil || report.Left == 0 ||
			report.Added+report.Changed > 0 {
			t.Errorf("%s into its own world: %+v, %v", name, report, err)
		}
		_, err := bare.load(name, full.export(name), table.Options{}, ingest.Refuse)
		testkit.Must(t, err)
	}
	if got := bare.export(""); got != string(text) {
		t.Errorf("got\n%swant\n%s", got, text)
	}
}

func TestTextStaysTextInANewWorld(t *testing.T) {
	const text = `{"sqlecs":1,"next":2}
{"component":"t","fields":[{"name":"a","type":"string"},{"name":"b","type":"string"},{"name":"c","type":"string"},{"name":"d","type":"string"}]}
{"entity":1,"components":{"t":{"a":"1.50","b":"yes","c":"01/02/2024","d":"-Inf"}}}
`
	bare := open(t, "")
	report, err := bare.load("t", open(t, text).export("t"), table.Options{}, ingest.Refuse)
	if got := bare.export(""); got != text || len(report.Notes) > 0 {
		t.Errorf("got %s, %q, %v", got, report.Notes, err)
	}
}

func TestSheetsAgainstAWorld(t *testing.T) {
	const types = `{"component":"hero","fields":[{"name":"maxHP","type":"int8"},{"name":"mp","type":"int8","default":9},{"name":"foe","type":"entity"}]}
		{"relation":"up","tree":true,"on_despawn":"cascade"}
		{"relation":"wed","symmetric":true}
		{"name":"other/x"}`
	const tree = "id,to\na,\nb,a\nc,b\n"
	key := table.Key{Column: "id", Prefix: "t"}
	linked := func(relation string, prune bool) table.Options {
		links := []table.Link{{Relation: relation, Key: table.Key{Column: "to", Prefix: "t"}}}
		return table.Options{Key: key, Links: links, Prune: prune}
	}
	up := linked("up", false)
	hero := table.Options{Component: "hero"}
	for name, c := range map[string]struct {
		first, second string
		options       table.Options
		policy        ingest.Policy
		table, want   string // the table's end, or the error
	}{
		"forward link": {"", "id,to\na,b\nb,\n", up, ingest.Refuse, "up", "target\n2,3\n"},
		"new relation": {"", "id,to\na,a\n", linked("likes", false), ingest.Refuse, "likes", "target\n2,2\n"},
		"key stays":    {"", tree, up, ingest.Refuse, "t", "entity,_name,id\n2,t/a,a\n3,t/b,b\n4,t/c,c\n"},
		"dangling link": {"", "id,to\na,z\nb,\n", up, ingest.Refuse, "",
			`t.csv:2: relation "up": there is no entity named "t/z"`},
		"key twice": {"", "id,to\na,\nb,\na,\n", up, ingest.Replace, "",
			`t.csv:4: the same key twice: the entity named "t/a" already has a row, on line 2`},
		"key empty":      {"", "id,to\n,a\n", up, ingest.Refuse, "", `t.csv:2: column 1 ("id"): the key is empty`},
		"no such column": {"", "idd,to\n", up, ingest.Refuse, "", `no column "id"; did you mean "idd"?`},
		"export, keyed":  {tree, "entity,_name,id,to\n4,t/c,c,b\n", up, ingest.Refuse, "up", "target\n3,2\n4,3\n"},
		"link changed": {tree, "id,to\nc,a\n", up, ingest.Refuse, "",
			`t.csv:2: conflict: relation "up" leads from entity 4 ("t/c") to entity 3`},
		"link emptied":   {tree, "id,to\nc,\n", up, ingest.Refuse, "", "conflict"},
		"link kept":      {tree, "id,to\nc,a\n", up, ingest.Keep, "up", "target\n3,2\n4,3\n"},
		"upside down":    {tree, "id,to\na,b\nb,c\nc,\n", up, ingest.Replace, "up", "target\n2,3\n3,4\n"},
		"mutual again":   {tree, tree, linked("wed", false), ingest.Refuse, "wed", "target\n2,3\n3,4\n"},
		"mutual changed": {tree, "id,to\na,c\nb,\nc,\n", linked("wed", false), ingest.Replace, "wed", "target\n2,4\n"},
		"prune":          {tree, "id,to\na,\nc,a\n", linked("up", true), ingest.Replace, "t", "id\n2,t/a,a\n4,t/c,c\n"},
		"prune linked": {tree, "id,to\na,\nc,b\n", linked("up", true), ingest.Replace, "",
			`t.csv:3: the row links to entity 3 ("t/b")`},
		"prune cascades": {tree, "id,to\na,\nc,a\n", linked("up", true), ingest.Keep, "", `would cascade to "t/c"`},
		"some columns":   {"_name,Max HP,mp\nx,1,2\n", "_name,hero.mp\nx,3\n", hero, ingest.Replace, "hero", "2,x,1,3,\n"},
		"empty default":  {"", "max_hp,mp,foe\n1,,other/x\n", hero, ingest.Refuse, "hero", "2,1,9,1\n"},
		"rows added":     {"", "entity,mp\n,1\n2,2\n", hero, ingest.Refuse, "hero", "2,0,2,\n3,0,1,\n"},
		"bad id":         {"", "entity,mp\n1.000,1\n", hero, ingest.Refuse, "", `"1.000" is no id`},
		"bad cell":       {"", "mp\n1\nlots\n", hero, ingest.Refuse, "", `t.csv:3: column 1 ("mp"): "lots" is not a number`},
		"unknown field": {"", "mpp\n1\n", hero, ingest.Refuse, "",
			`t.csv:1: column 1 ("mpp"): component "hero" has no field "mpp"; did you mean "mp"?`},
		"one field":  {"", "hp,HP\n", table.Options{}, ingest.Refuse, "", `are both the field "hp"; name another with --field column_2=NAME`},
		"wrong kind": {"", "a\n", table.Options{Component: "up"}, ingest.Refuse, "", `"up" is a relation in the world`},
		"edges by name": {"", "a,b,Trust\nx,x,2\n", table.Options{
			Relation: "r", From: table.Key{Column: "a", Prefix: "other"}, To: table.Key{Column: "b", Prefix: "other"},
		}, ingest.Refuse, "r", "source,target,trust\n1,1,2\n"},
		"edges need ends": {"", "a,b\n1,1\n", table.Options{Relation: "r"}, ingest.Refuse, "", "--from and --to"},
	} {
		t.Run(name, func(t *testing.T) {
			x := open(t, types)
			if c.first != "" {
				_, err := x.load("t", c.first, c.options, ingest.Refuse)
				testkit.Must(t, err)
			}
			_, err := x.load("t", c.second, c.options, c.policy)
			if c.table == "" {
				if !strings.Contains(fmt.Sprint(err), c.want) {
					t.Errorf("got  %v\nwant %s", err, c.want)
				}
				return
			}
			testkit.Must(t, err)
			if got := x.export(c.table); !strings.HasSuffix(got, c.want) {
				t.Errorf("got\n%swant\n%s", got, c.want)
			}
			if !strings.Contains(x.export(""), `"other/x"`) {
				t.Error("an entity of another prefix is gone")
			}
		})
	}
}
