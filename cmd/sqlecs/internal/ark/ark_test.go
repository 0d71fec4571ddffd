package ark_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/ark"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/transfer/ingest"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/jsonl"
	"github.com/sqlecs/sqlecs/store"
)

// load imports a save after some JSON Lines, and returns the export.
func load(t *testing.T, path, before, save string) (string, ingest.Report, error) {
	w, err := store.Open(t.Context(), path, nil)
	testkit.Must(t, err)
	defer w.Close()
	var out strings.Builder
	var report ingest.Report
	err = w.Update(t.Context(), func(tx *store.Tx) error {
		_, err := jsonl.Import(tx, strings.NewReader(before))
		testkit.Must(t, err)
		f, err := input.Read(t.Context(), "save", strings.NewReader(save), input.Options{Format: input.Ark})
		if err != nil {
			return err
		}
		defer f.Close()
		if report, err = ingest.Run((*world.Tx)(tx), ingest.Options{}, ark.NewSource(f)); err != nil {
			return err
		}
		return jsonl.Export(tx, &out)
	})
	return out.String(), report, err
}

func contents(t testing.TB, path string) string {
	text, err := os.ReadFile(path)
	testkit.Must(t, err)
	return string(text)
}

func meadow(t testing.TB) string { return contents(t, "../../../../testdata/meadow.ark.json") }

func TestSave(t *testing.T) {
	got, report, err := load(t, "", "", meadow(t))
	testkit.Must(t, err)
	for _, want := range []string{
		`{"sqlecs":1,"next":6}`,
		`{"component":"position","fields":[{"name":"x","type":"float64"},{"name":"y","type":"int64"}]}`,
		`{"resource":"grid_score","fields":[{"name":"cells","type":"json"}],"value":{"cells":{"0":1}}}`,
		`{"entity":2,"components":{"herd_entity":{"leader":[4,0],"born":"2023-01-01T00:00:00Z","coat_rgb":0,` +
			`"coat_spots":null,"bell_pitch":"low"},"position":{"x":0.5,"y":-3},"tame":{}}}`,
		`{"entity":3,"components":{"score":{"value":18446744073709551615}}}`,
		`"born":"2024-05-01T06:00:00Z","coat_rgb":255,"coat_spots":[1,2],"bell_pitch":null}`,
		`"relations":{"grazes":[{"to":3,"value":{"hours":4}}]}`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in\n%s", want, got)
		}
	}
	if !strings.Contains(fmt.Sprint(report.Notes), `relation "grazes": 1 with no target`) {
		t.Errorf("the notes are %q", report.Notes)
	}
	if again, report, err := load(t, "", got, meadow(t)); again != got || report.Added+report.Changed != 0 {
		t.Errorf("a second import gave %+v, %v", report, err)
	}
}

func TestDefinedEntityField(t *testing.T) {
	const save = `{"World":{"Entities":[[0,9],[1,9],[2,1],[3,0]],"Alive":[2,3]},
		"Components":[{"a.Pet":{"Owner":[2,0]}},{"a.Pet":{"Owner":[2,1]}}]}`
	got, _, err := load(t, "", `{"component":"pet","fields":[{"name":"owner","type":"entity"}]}`, save)
	if !strings.Contains(got, `{"owner":null}}}`+"\n"+`{"entity":3,"components":{"pet":{"owner":2}}}`) {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestMapsStayWhole(t *testing.T) {
	const save = `{"World":{"Entities":[[0,9],[1,9],[2,0],[3,0]],"Alive":[2,3]},"Components":[
		{"a.Bag":{"Items":{"Axe":1},"Coins":{"gold":2},"Size":{"W":3}}},
		{"a.Bag":{"Items":{"Rope":4},"Coins":{"gold":5},"Size":{"W":6}}}]}`
	const defined = `{"component":"bag","fields":[{"name":"items","type":"json"},{"name":"coins_gold","type":"int8"},` +
		`{"name":"size","type":"json"}]}`
	for before, want := range map[string]string{
		"":      `{"items":{"Rope":4},"coins":{"gold":5},"size_w":6}`,
		defined: `{"items":{"Rope":4},"coins_gold":5,"size":{"W":6}}`,
	} {
		if got, _, err := load(t, "", before, save); !strings.Contains(got, want) {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func TestBadSaves(t *testing.T) {
	for _, c := range []struct{ old, edit, want string }{
		{`[4,2,3]`, `[4,2]`, "World.Alive lists 2 entities, but Components has 3"},
		{`[4,2,3]`, `[4,2,2]`, "the entity 2 twice"},
		{`[4,2,3]`, `[4,2,99]`, "World.Entities lacks it"},
		{`Target" : [3,1]`, `Target" : [3,0]`, `save:12: entity 4: "main.Grazes": its target [3, 0] is not alive`},
		{`Target" : [3,1]`, `Target" : [5,1]`, `there is no entity with the id 5`},
		{`Target" : [3,1]`, `Target" : 3`, "want [id, generation]"},
		{`"Y":-3`, `"X":-3`, `save:18: "main.Position": the key "X" appears twice`},
		{`"Resources"`, `"Resource"`, `did you mean "Resources"?`},
		{"\n}}", "", "the save is cut short"},
		{"\n}}", "}}{}", "more follows"},
	} {
		_, _, err := load(t, "", "", strings.Replace(meadow(t), c.old, c.edit, 1))
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v, want %s", c.edit, err, c.want)
		}
	}
}

func TestRealSave(t *testing.T) {
	var want struct {
		Entities   int
		Components map[string]struct {
			Rows  int
			Field string
			Sum   float64
		}
		Relations map[string][][2]int
	}
	testkit.Must(t, json.Unmarshal([]byte(contents(t, testkit.Shared(t, "data/ark/colony.expected.json"))), &want))
	path := filepath.Join(t.TempDir(), "w.db")
	_, _, err := load(t, path, "", contents(t, testkit.Shared(t, "data/ark/colony.json")))
	testkit.Must(t, err)
	expect := func(want any, sql string, args ...any) {
		if got := testkit.Shell(t, path, fmt.Sprintf(sql, args...)); got != fmt.Sprint(want) {
			t.Errorf("%s gives %s, not %v", fmt.Sprintf(sql, args...), got, want)
		}
	}
	expect(want.Entities, "SELECT count(*) FROM entities")
	for goName, c := range want.Components {
		table := sheet.FieldName(strings.TrimPrefix(goName, "main."))
		if edges, ok := want.Relations[goName]; ok {
			pairs, _ := json.Marshal(edges)
			expect(string(pairs), "SELECT json_group_array(json_array(source, target)) FROM (SELECT * FROM %s ORDER BY 1, 2)", table)
			continue
		}
		expect(c.Rows, "SELECT count(*) FROM %s", table)
		if c.Field != "" {
			expect(c.Sum, "SELECT sum(%s) FROM %s", c.Field, table)
		}
	}
}

// A save that imports must match the types that were inferred from it, and so change nothing the second time.
func FuzzSave(f *testing.F) {
	f.Add(meadow(f))
	f.Add(`{"World":{"Entities":[[0,9],[1,9],[2,0]],"Alive":[2]},"Components":[{"a.B":{"HP":1,"Hp":{"X":2},"Entity":null}}]}`)
	w, err := store.Open(f.Context(), "", nil)
	testkit.Must(f, err)
	defer w.Close()
	f.Fuzz(func(t *testing.T, save string) {
		file, err := input.Read(t.Context(), "save", strings.NewReader(save), input.Options{Format: input.Ark})
		if err != nil {
			return
		}
		defer file.Close()
		_ = w.Update(t.Context(), func(tx *store.Tx) error {
			if _, err := ingest.Run((*world.Tx)(tx), ingest.Options{}, ark.NewSource(file)); err != nil {
				if !strings.HasPrefix(err.Error(), "save:") {
					t.Errorf("the error has no place: %v", err)
				}
				return err
			}
			again, err := ingest.Run((*world.Tx)(tx), ingest.Options{}, ark.NewSource(file))
			if err != nil || again.Added+again.Changed > 0 {
				t.Errorf("the second import gave %+v, %v", again, err)
			}
			return errors.New("roll back, for the next input")
		})
	})
}
