package jsonl_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	wt "github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/jsonl"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

type purse struct {
	Coins int64 `ecs:",was=gold|money"`
}

// shifted has moved each of its names along: a became b, and b became c.
type shifted struct {
	B int64 `ecs:",was=a"`
	C int64 `ecs:",was=b"`
}

func TestFormerNamesAreFollowed(t *testing.T) {
	s := schema.New()
	store.Define[purse](s, "purse", schema.Was("wallet"))
	store.Define[shifted](s, "shifted")
	store.Define[int64](s, "second", schema.Was("first"))
	store.Define[int64](s, "third", schema.Was("second"))
	store.Define[store.Record](s, "loose", schema.Field{Name: "now", Type: schema.Int64, Was: []string{"then"}})
	store.DefineResource[purse](s, "treasury", schema.Was("bank"))
	relations.Define[purse](s, "owes", schema.Was("debt"))

	const gold = `"fields":[{"name":"gold","type":"int64"}]`
	const number = `"fields":[{"name":"value","type":"int64"}]`
	for _, c := range []struct{ name, old, present string }{
		{
			"a field",
			`{"component":"purse",` + gold + "}\n" + `{"components":{"purse":{"gold":500}}}`,
			`{"components":{"purse":{"coins":500}}}`,
		},
		{
			"a type and its field",
			`{"component":"wallet",` + gold + "}\n" + `{"components":{"wallet":{"gold":500}}}`,
			`{"components":{"purse":{"coins":500}}}`,
		},
		{
			"without type lines, in any case",
			`{"components":{"Wallet":{"MONEY":500},"loose":{"then":1}}}`,
			`{"components":{"purse":{"coins":500},"loose":{"now":1}}}`,
		},
		{
			"a resource and a relation",
			`{"resource":"bank",` + gold + `,"value":{"gold":7}}` + "\n" + `{"relation":"debt",` + gold + "}\n" +
				`{"entity":1,"relations":{"debt":[{"to":1,"value":{"gold":2}}]}}`,
			`{"resource":"treasury","value":{"coins":7}}` + "\n" +
				`{"entity":1,"relations":{"owes":[{"to":1,"value":{"coins":2}}]}}`,
		},
		{
			"a chain of fields",
			`{"component":"shifted","fields":[{"name":"a","type":"int64"},{"name":"b","type":"int64"}]}` + "\n" +
				`{"components":{"shifted":{"a":1,"b":2}}}`,
			`{"components":{"shifted":{"b":1,"c":2}}}`,
		},
		{
			"a chain of types",
			`{"component":"first",` + number + "}\n" + `{"component":"second",` + number + "}\n" +
				`{"components":{"first":{"value":1},"second":{"value":2}}}`,
			`{"components":{"second":{"value":1},"third":{"value":2}}}`,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := world{wt.Open(t, s).World, t}
			got.load(c.old, jsonl.Append())
			want := world{wt.Open(t, s).World, t}
			want.load(c.present, jsonl.Append())
			wt.Equal(t, got.export(), want.export())

			// An export in the present names is taken as it is.
			again := world{wt.Open(t, s).World, t}
			again.load(want.export())
			wt.Equal(t, again.export(), want.export())
		})
	}

	t.Run("beside the present name", func(t *testing.T) {
		w := world{wt.Open(t, s).World, t}
		w.load(`{"component":"purse","fields":[{"name":"gold","type":"int64"},{"name":"coins","type":"int64"}]}
			{"components":{"purse":{"gold":1,"coins":2}}}`)
		wt.Equal(t, w.entities(), "{entity:1,components:{purse:{coins:2,gold:1}}}")
	})
}

func TestAFailedImportLeavesNoVersionAndUsesNoIDs(t *testing.T) {
	const good = `{"sqlecs":1,"version":7,"next":9000000}` + "\n" + types + `{"entity":3}` + "\n"
	for name, open := range map[string]func(path string) world{
		"durable":      func(path string) world { return open(t, path) },
		"write-behind": func(path string) world { return open(t, path, store.WriteBehind(time.Hour)) },
		"in memory":    func(string) world { return open(t, "") },
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "world.db")
			w := open(path)
			empty := w.export()
			_, err := w.try(good + `{"components":{"unknown":{}}}`)
			wt.Fails(t, err, store.ErrUnknownType)
			wt.Equal(t, w.export(), empty)
			testkit.Must(t, w.Close())

			w = open(path)
			wt.Equal(t, w.export(), empty)
			testkit.Must(t, w.Update(t.Context(), func(tx *store.Tx) error {
				// An import that succeeds is undone with the Try around it.
				wt.Equal(t, tx.Try(func() error {
					_, err := jsonl.Import(tx, strings.NewReader(`{"sqlecs":1,"version":8}`))
					testkit.Must(t, err)
					return wt.ErrUndo
				}), wt.ErrUndo)
				for range 2 { // the second finds the version that the first has set
					_, err := jsonl.Import(tx, strings.NewReader(good))
					testkit.Must(t, err)
				}
				return nil
			}))
			wt.Equal(t, strings.Contains(w.export(), `"version":7`), true)
		})
	}
}
