package jsonl_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/jsonl"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

const types = `{"component":"c","fields":[{"name":"a","type":"int8"},{"name":"b","type":"int8","default":5}]}
{"component":"ref","fields":[{"name":"one","type":"entity"},{"name":"many","type":"entities"}]}
{"component":"u","fields":[{"name":"v","type":"int8","unique":true}]}
{"relation":"up","tree":true}
{"relation":"sym","symmetric":true,"fields":[{"name":"w","type":"int8"}]}
{"resource":"clock","fields":[{"name":"day","type":"int64","default":1}]}
`

type world struct {
	*store.World
	t *testing.T
}

func open(t *testing.T, path string, options ...store.Option) world {
	t.Helper()
	w, err := store.Open(t.Context(), path, schema.New(), options...)
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, w.Close()) })
	return world{w, t}
}

func (w world) try(text string, options ...jsonl.ImportOption) (result jsonl.Result, failure error) {
	w.t.Helper()
	testkit.Must(w.t, w.Update(w.t.Context(), func(tx *store.Tx) error {
		result, failure = jsonl.Import(tx, strings.NewReader(text), options...)
		return nil
	}))
	return result, failure
}

func (w world) load(text string, options ...jsonl.ImportOption) jsonl.Result {
	w.t.Helper()
	result, err := w.try(text, options...)
	testkit.Must(w.t, err)
	return result
}

func (w world) export(options ...jsonl.ExportOption) string {
	w.t.Helper()
	var out strings.Builder
	testkit.Must(w.t, w.View(w.t.Context(), func(tx *store.Tx) error { return jsonl.Export(tx, &out, options...) }))
	return out.String()
}

// entities returns the entity lines of an export, less their quotes.
func (w world) entities(options ...jsonl.ExportOption) string {
	text := w.export(options...)
	if i := strings.Index(text, `{"entity"`); i >= 0 {
		return strings.TrimSpace(strings.ReplaceAll(text[i:], `"`, ""))
	}
	return ""
}

func sample(t testing.TB, path ...string) string {
	text, err := os.ReadFile(filepath.Join(path...))
	testkit.Must(t, err)
	return string(text)
}

func TestExportIsCanonical(t *testing.T) {
	for _, text := range []string{sample(t, "..", "testdata", "harbor.jsonl"), sample(t, "..", "testdata", "extremes.jsonl")} {
		path := filepath.Join(t.TempDir(), "w.db")
		w := open(t, path)
		first := w.load(text)
		if got := open(t, path).export(); got != text {
			t.Errorf("got\n%swant\n%s", got, text)
		}
		before := testkit.Shell(t, path, ".dump")
		if again := w.load(text); again.Added+again.Changed+len(again.Created) != 0 || again.Left != first.Added+first.Left {
			t.Errorf("the first import gave %v, and the second %v", first, again)
		}
		if testkit.Shell(t, path, ".dump") != before {
			t.Error("the second import changed the file")
		}
	}
}

func TestMerging(t *testing.T) {
	keep := jsonl.Keep()
	replace := jsonl.Replace()
	appended := jsonl.Append()
	const (
		sol   = `{"entity":1,"name":"sol","components":{"c":{"a":1,"b":2}}}`
		chain = `{"entity":1}
			{"entity":2,"relations":{"up":[{"to":1}]}}
			{"entity":3,"relations":{"up":[{"to":2}]}}`
	)
	for name, c := range map[string]struct {
		stored, text string
		option       jsonl.ImportOption
		want         string // the entities, or an error
	}{
		"defaults":    {"", `{"components":{"C":{"A":1.0}}}`, nil, `{entity:1,components:{c:{a:1,b:5}}}`},
		"some fields": {sol, `{"name":"sol","components":{"c":{"a":3}}}`, replace, `c:{a:3,b:2}`},
		"value conflict": {sol, "\n" + `{"entity":1,"components":{"c":{"a":3}}}`, nil,
			`line 2: conflict: component "c" of entity 1 ("sol"): field "a" holds 1, and the file has 3; pass`},
		"value kept": {sol, `{"entity":1,"components":{"c":{"a":3},"u":{}}}`, keep, `c:{a:1,b:2},u:{v:0}`},
		"header guards": {sol, `{"sqlecs":1}` + "\n" + `{"entity":1,"components":{"u":{}}}`, nil,
			`entity 1 ("sol") is already in the world`},
		"header guards either end": {`{"entity":2}`, `{"sqlecs":1}
			{"entity":1,"relations":{"sym":[{"to":2}]}}
			{"entity":2}`, nil, `entity 2 is already in the world`},
		"header kept": {sol, `{"sqlecs":1}` + "\n" + `{"entity":1,"components":{"u":{}}}`, keep,
			`components:{c:{a:1,b:2}}}`},
		"name taken": {sol, `{"entity":2,"name":"sol"}`, nil, `the name "sol" already belongs to entity 1`},
		"renamed":    {sol, `{"entity":1,"name":"sun"}`, nil, `conflict: the file gives entity 1 ("sol") the name "sun"`},
		"names swapped": {`{"name":"a"}` + "\n" + `{"name":"b"}`, `{"entity":1,"name":"b"}` + "\n" + `{"entity":2,"name":"a"}`, replace,
			"{entity:1,name:b}\n{entity:2,name:a}"},
		"new ids avoid later ones": {"", `{"name":"new"}` + "\n" + `{"entity":1}`, nil, "{entity:1}\n{entity:2,name:new}"},
		"new ids avoid dead ones":  {"", "{}\n" + `{"sqlecs":1,"next":8}`, nil, "{entity:8}"},
		"forward": {"", `{"entity":5,"components":{"ref":{"one":"z","many":[99,"z",0]}},"relations":{"sym":[{"to":2}]}}
			{"entity":2,"name":"z"}`, nil,
			"{entity:2,name:z,relations:{sym:[{to:5,value:{w:0}}]}}\n{entity:5,components:{ref:{one:2,many:[99,2,0]}}}"},
		"edge to nothing": {"", `{"relations":{"up":[{"to":9}]}}` + "\n{}", nil,
			`line 1: relation "up": there is no entity with the id 9`},
		"unknown name": {"", `{"components":{"ref":{"one":"x"}}}`, nil,
			`line 1: component "ref": field "one": there is no entity named "x"`},
		"tree upside down": {chain, `{"entity":1,"relations":{"up":[{"to":2}]}}
			{"entity":2,"relations":{"up":[{"to":3}]}}
			{"entity":3,"relations":{"up":[{"to":4}]}}
			{"entity":4}`, replace, "{entity:2,relations:{up:[{to:3}]}}\n{entity:3,relations:{up:[{to:4}]}}"},
		"other parent": {chain, `{"entity":3,"relations":{"up":[{"to":1}]}}`, nil,
			`conflict: relation "up" leads from entity 3 to entity 2`},
		"parent kept": {chain, `{"entity":3,"relations":{"up":[{"to":1}]}}`, keep, `{entity:3,relations:{up:[{to:2}]}}`},
		"true cycle":  {chain, `{"entity":1,"relations":{"up":[{"to":3}]}}`, replace, "line 1: set relation"},
		"two parents": {chain, `{"relations":{"up":[{"to":1},{"to":2}]}}`, replace, "a second parent"},
		"unique": {"", `{"components":{"u":{}}}` + "\n" + `{"components":{"u":{}}}` + "\n{}", nil,
			`line 2: component "u": field "v" is unique`},
		"resource set": {`{"resource":"clock","value":{"day":2}}`, `{"resource":"clock","value":{"day":3}}`, nil,
			`field "day" holds 2`},
		"a field added": {sol, `{"component":"c","fields":[{"name":"z","type":"bool"}]}` + "\n" + `{"components":{"c":{"z":true}}}`, nil,
			`c:{a:0,b:5,z:true}`},
		"append": {sol, `{"entity":1,"components":{"ref":{"one":2,"many":[1,"sol","moon"]}},"relations":{"up":[{"to":2}]}}
			{"entity":2,"name":"moon"}`, appended,
			"{entity:2,components:{ref:{one:3,many:[2,1,3]}},relations:{up:[{to:3}]}}\n{entity:3,name:moon}"},
		"append, outer field": {sol, `{"entity":7,"components":{"ref":{"one":1}}}`, appended,
			`the file has no entity with the id 1`},
		"append, outer edge": {sol, `{"entity":7,"relations":{"up":[{"to":1}]}}`, appended,
			`the file has no entity with the id 1`},
		"append, same name": {sol, sol, appended, `the name "sol" already belongs`},
	} {
		t.Run(name, func(t *testing.T) {
			w := open(t, "")
			w.load(types + c.stored)
			before := w.entities()
			_, err := w.try(c.text, c.option)
			got := w.entities()
			if err != nil {
				if got != before {
					t.Errorf("the failed import left %s", got)
				}
				got = err.Error()
			}
			if !strings.Contains(got, c.want) {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestBadLines(t *testing.T) {
	w := open(t, "")
	w.load(types)
	for text, want := range map[string]string{
		`{"entity":1,}`:                             "column 13: not valid JSON",
		`[{}]`:                                      "this is a JSON array",
		`7`:                                         "want an object, not 7",
		`{"component":{"c":{}}}`:                    `did you mean "components"?`,
		`{"components":{"c":{"a":"1"}}}`:            `want int8, not the string "1"`,
		`{"componets":{}}`:                          `did you mean "components"?`,
		`{"entity":1,"entity":2}`:                   `"entity" appears twice`,
		`{"entity":1,"next":2}`:                     `"next" does not belong`,
		`{"entity":0}`:                              "from 1 to 9007199254740991",
		`{"entity":9007199254740992}`:               "from 1 to 9007199254740991",
		`{"name":"\udead"}`:                         "surrogate",
		"{\"name\":\"\xff\"}":                       "not valid UTF-8",
		`{"components":{"reff":{}}}`:                `did you mean "ref"?`,
		`{"components":{"up":{}}}`:                  `"up" is a relation, not a component`,
		`{"components":{"c":{},"C":{}}}`:            "appears twice",
		`{"components":{"c":{"a":1,"A":2}}}`:        "appears twice",
		`{"components":{"ref":{"on":1}}}`:           `did you mean "one"?`,
		`{"components":{"c":{"a":300}}}`:            `component "c": field "a": 300 does not fit int8`,
		`{"components":{"c":{"a":null}}}`:           "cannot be null",
		`{"components":{"c":null}}`:                 "want an object",
		`{"relations":{"up":{"to":1}}}`:             "want an array of edges",
		`{"relations":{"up":[{}]}}`:                 `no "to"`,
		`{"relations":{"up":[{"to":0}]}}`:           "no entity with the id 0",
		`{"sqlecs":2}`:                              "use a newer one",
		`{"sqlecs":1,"version":3}`:                  "migrations up to 3",
		`{"relation":"c"}`:                          "the world has a component",
		`{"relation":"r","on_despawn":"drop"}`:      "unlink, cascade or restrict",
		`{"component":"d","fields":[{"name":"x"}]}`: `field 1: "type" is missing`,
		`{"component":"d","value":{}}`:              "only a resource",
		`{"components":` + strings.Repeat("[", 1e6): "depth",
		`{"component":"d","fields":[{"name":"x","type":"flaot64","default":"a"}]}`:                 `did you mean "float64"?`,
		`{"component":"d","fields":[` + strings.Repeat(`{"name":"x","type":"bool"},`, 1e5) + "0]}": "the limit is 1000",
	} {
		_, err := w.try("\r\n" + text)
		if got := fmt.Sprint(err); !strings.HasPrefix(got, "line 2: ") || !strings.Contains(got, want) {
			t.Errorf("%.60s: got %s, want %s", text, got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	var many strings.Builder
	for i := range 2049 {
		fmt.Fprintf(&many, `{"component":"c%d"}`+"\n", i)
	}
	for text, want := range map[string]string{
		many.String(): "line 2049: the import has more than the limit of 2048 types",
		types + `{"components":{"ref":{"many":[` + strings.Repeat("1,", 4e6) + "1]}}}": "the limit of 4000000 items",
	} {
		if _, err := open(t, "").try(text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestDeadIDsStayUnused(t *testing.T) {
	w := open(t, "")
	w.load("{}\n{}")
	testkit.Must(t, w.Update(t.Context(), func(tx *store.Tx) error { tx.Despawn(2); return nil }))
	moved := open(t, "")
	moved.load(w.export())
	if created := moved.load("{}").Created; created[0] != 3 {
		t.Errorf("the next entity is %d", created[0])
	}
	if created := w.load(`{"entity":2}`).Created; len(created) != 1 || created[0] != 2 {
		t.Errorf("the dead entity came back as %v", created)
	}
}

func TestVersionTravels(t *testing.T) {
	step := store.Migration(4, func(*store.Tx) error { return errors.New("the step ran on data that has had it") })
	old := open(t, filepath.Join(t.TempDir(), "old.db"), step)
	old.load(types)
	path := filepath.Join(t.TempDir(), "new.db")
	text := old.export()
	open(t, path).load(text)
	if got := open(t, path, step).export(); got != text || !strings.Contains(got, `"version":4}`) {
		t.Errorf("got %s, want %s", got, text)
	}
}

func TestPartOfAWorld(t *testing.T) {
	w := open(t, "")
	w.load(types + `{"relations":{"sym":[{"to":2},{"to":3}],"up":[{"to":2}]}}` + "\n{}\n{}")
	if got, want := w.entities(jsonl.Only(3, 1)), "{entity:1,relations:{sym:[{to:3,value:{w:0}}]}}\n{entity:3}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := w.export(jsonl.Only()); strings.Contains(got, `{"entity"`) || strings.Contains(got, "clock") {
		t.Errorf("got %s", got)
	}
}

func TestTransientTypesStayOut(t *testing.T) {
	s := schema.New()
	sprite := store.Define[struct{ Frame int }](s, "sprite", schema.Transient)
	opened, err := store.Open(t.Context(), "", s)
	testkit.Must(t, err)
	defer opened.Close()
	testkit.Must(t, opened.Update(t.Context(), func(tx *store.Tx) error {
		tx.Spawn(sprite.Of(struct{ Frame int }{3}))
		return nil
	}))
	if got := (world{opened, t}).export(); got != `{"sqlecs":1,"next":2}`+"\n"+`{"entity":1}`+"\n" {
		t.Errorf("got %s", got)
	}
}

func TestGoValuesShareNothing(t *testing.T) {
	type bag struct {
		Gold  *int
		Items map[string]int
	}
	s := schema.New()
	store.Define[bag](s, "bag")
	opened, err := store.Open(t.Context(), "", s)
	testkit.Must(t, err)
	defer opened.Close()
	w := world{opened, t}
	w.load(`{"components":{"bag":{"gold":1,"items":{"a":1}}}}` + "\n" + `{"components":{"bag":{"gold":2,"items":{"b":2}}}}`)
	w.load(`{"entity":1,"components":{"bag":{"gold":3,"items":{"c":3}}}}`, jsonl.Keep())
	want := "{entity:1,components:{bag:{gold:1,items:{a:1}}}}\n{entity:2,components:{bag:{gold:2,items:{b:2}}}}"
	if got := w.entities(); got != want {
		t.Errorf("got %s", got)
	}
}

func TestManyForwardReferences(t *testing.T) {
	const count, ahead = 20000, 7
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, `{"name":"n%d","relations":{"sym":[{"to":"n%d"}]}}`+"\n", i, (i+ahead)%count)
	}
	w := open(t, filepath.Join(t.TempDir(), "w.db"), store.CacheLimit(1<<20))
	if got := w.load(types + text.String()); got.Added != count || len(got.Created) != count {
		t.Errorf("added %d edges and %d entities", got.Added, len(got.Created))
	}
	if got := strings.Count(w.export(), `"to"`); got != count {
		t.Errorf("exported %d edges", got)
	}
}

func TestMisuse(t *testing.T) {
	w := open(t, "")
	var ended *store.Tx
	testkit.Must(t, w.View(t.Context(), func(tx *store.Tx) error {
		if _, err := jsonl.Import(tx, strings.NewReader("{}")); !errors.Is(err, store.ErrReadOnly) {
			t.Errorf("in a View: %v", err)
		}
		ended = tx
		return nil
	}))
	_, err := jsonl.Import(ended, strings.NewReader("{}"))
	if !errors.Is(err, store.ErrTxDone) || !errors.Is(jsonl.Export(ended, &strings.Builder{}), store.ErrTxDone) {
		t.Errorf("after the end: %v", err)
	}
}

// Whatever imports must survive a trip through an export.
func FuzzImport(f *testing.F) {
	f.Add(sample(f, "..", "testdata", "extremes.jsonl"))
	f.Add(types + `{"name":"a","components":{"ref":{"many":["a"]}},"relations":{"sym":[{"to":1,"value":{"w":2}}]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		w := open(t, "")
		if _, err := w.try(text); err != nil {
			return
		}
		exported := w.export()
		moved := open(t, "")
		moved.load(exported)
		if moved.export() != exported {
			t.Errorf("%s came back as %s", exported, moved.export())
		}
		if again := w.load(exported); again.Added+again.Changed != 0 {
			t.Errorf("importing %s into its own world gave %v", exported, again)
		}
	})
}
