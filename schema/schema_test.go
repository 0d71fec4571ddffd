package schema_test

import (
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"strings"
	"testing"
	"time"

	wt "github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

func fieldsOf[T any](t *testing.T) []schema.Field {
	def := schema.Describe(schema.Component, "thing", reflect.TypeFor[T]())
	wt.Equal(t, def.Err(), nil)
	return def.Fields
}

func TestGoTypesBecomeFields(t *testing.T) {
	type (
		vec   struct{ X, Y float32 }
		score int
		every struct {
			vec
			MaxHP      score
			HTTPServer string
			ItemIDs    []store.Entity
			Owner      store.Entity
			Size2D     *uint
			Home       struct{ At vec }
			Blob       []byte
			Born       time.Time
			Gold       *big.Int
			Raw        json.RawMessage
			Path       []vec
			Goal       *vec
			Nothing    struct{}
			Skipped    func() `ecs:"-"`
			_          int
		}
	)
	var got []string
	for _, f := range fieldsOf[every](t) {
		got = append(got, f.Name+" "+map[bool]string{true: "*"}[f.Null]+string(f.Type))
	}
	wt.Equal(t, strings.Join(got, ", "), "x float32, y float32, max_hp int64, http_server string, item_ids entities, "+
		"owner entity, size2_d *uint64, home_at_x float32, home_at_y float32, blob bytes, born time, gold *string, "+
		"raw json, path json, goal *json")
	wt.Equal(t, fieldsOf[score](t), []schema.Field{{Name: "value", Type: schema.Int64}})
	wt.Equal(t, fieldsOf[struct{}](t), nil)
}

func TestTags(t *testing.T) {
	type tagged struct {
		A bool   `ecs:"alive,index,was=up|living"`
		B string `ecs:",default=x,y,unique"`
		C bool   `ecs:"default=true"`
		D struct {
			N bool `ecs:",was=m"`
		} `ecs:"in,index,was=out"`
	}
	wt.Equal(t, fieldsOf[tagged](t), []schema.Field{
		{Name: "alive", Type: schema.Bool, Index: true, Was: []string{"up", "living"}},
		{Name: "b", Type: schema.String, Default: "x,y", Unique: true},
		{Name: "c", Type: schema.Bool, Default: "true"},
		{Name: "in_n", Type: schema.Bool, Index: true, Was: []string{"out_n", "in_m", "m"}},
	})
}

func TestMistakesNameTheirType(t *testing.T) {
	of := func(kind schema.Kind, options ...schema.Option) *schema.Type {
		return schema.Describe(kind, "thing", nil, options...)
	}
	named := func(name string) *schema.Type { return schema.Describe(schema.Component, name, nil) }
	var wide []schema.Option
	for i := range 1001 {
		wide = append(wide, schema.Field{Name: fmt.Sprint("f", i), Type: schema.Bool})
	}
	for words, def := range map[string]*schema.Type{
		"is nil":                 nil,
		"is empty":               named(""),
		"longer than":            named(strings.Repeat("a", 256)),
		"cannot have '1'":        named("1st"),
		"cannot have '\"'":       named(`a"b`),
		"is reserved":            named("Entities"),
		"start with sqlite_":     named("SQLite_master"),
		"already has":            named("FIRST"),
		"the kind must":          of("system"),
		"cannot have ' '":        of(schema.Component, schema.Was("old name")),
		"only a relation":        of(schema.Component, schema.Cascade),
		"a tree and symmetric":   of(schema.Relation, schema.Tree, schema.Symmetric),
		"cascade and restrict":   of(schema.Relation, schema.Cascade|schema.Restrict),
		"cannot be tracked":      of(schema.Resource, schema.Tracked),
		"takes no index":         of(schema.Resource, schema.Field{Name: "n", Type: schema.Bool, Unique: true}),
		`field "Target"`:         of(schema.Relation, schema.Field{Name: "Target", Type: schema.Entity}),
		`did you mean "string"`:  of(schema.Component, schema.Field{Name: "n", Type: "strnig"}),
		"the limit is 1000":      of(schema.Component, wide...),
		"make it with Describe":  {Name: "thing", Kind: schema.Component, GoType: reflect.TypeFor[int]()},
		"only for a type of Rec": schema.Describe(schema.Component, "thing", reflect.TypeFor[int](), wide[0]),
	} {
		s := schema.New()
		s.Add(named("first"))
		s.Add(def)
		wt.Fails(t, s.Err(), store.ErrDefinition, words)
		wt.Equal(t, len(s.Types()), 1)
		if def != nil {
			wt.Fails(t, s.Err(), nil, def.String())
		}
	}
}

func TestNamesIgnoreCaseAndAMissHasAHint(t *testing.T) {
	s := schema.New()
	def := store.Define[struct{ Höhe, Tiefe int }](s, "größe", nil).Type()
	found, err := s.Lookup("GRÖßE")
	wt.Equal(t, found == def && err == nil, true)
	i, err := def.FieldIndex("TIEFE")
	wt.Equal(t, i == 1 && err == nil, true)
	_, err = s.Lookup("gröse")
	wt.Fails(t, err, store.ErrUnknownType, `did you mean "größe"`)
	_, err = def.FieldIndex("hohe")
	wt.Fails(t, err, store.ErrUnknownType, `did you mean "höhe"`)
}
