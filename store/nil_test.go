package store_test

import (
	"math/big"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/batch"
	wt "github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/jsonl"
	"github.com/sqlecs/sqlecs/migrations"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// nilPointers are the nil pointers that can hide in an interface of the public API.
var nilPointers = []any{
	(*schema.Field)(nil), (*schema.Rule)(nil), (*query.Query)(nil), (*query.Query1[int])(nil),
	(*store.Component[int])(nil), (*relations.Relation[int])(nil), (*store.Resource[int])(nil),
	(*time.Time)(nil), (*big.Int)(nil), (*store.Entity)(nil),
}

func TestNoFunctionPanicsOnNil(t *testing.T) {
	functions := []any{
		schema.Describe, schema.Was, store.Define[int], store.Define[store.Record], store.DefineIn[int],
		store.DefineResource[int], store.Open, store.Logger, store.Migration, store.Named,
		relations.Define[int], relations.DefineIn[int], relations.Lookup, batch.For,
		migrations.Inspect, migrations.Format, migrations.Step, migrations.Reconcile, migrations.Apply,
		jsonl.Import, jsonl.Export, jsonl.Only,
		query.New, query.New1[int], query.Read[int], query.Mut[int], query.Opt[int], query.With, query.Without,
		query.Optional, query.Added, query.Changed, query.Compare, query.AnyOf, query.Related[int, int],
		query.Path[int, int], query.Parse, query.ParseOpen, query.Resolve,
	}
	w := openGuild(t)
	for _, function := range functions {
		for _, pointer := range nilPointers {
			_ = w.Attempt(func(tx *store.Tx) { // any failure will do
				if recovered := panicOf(func() { callAndUse(t, tx, reflect.ValueOf(function), pointer) }); recovered != nil {
					t.Errorf("%T panics on a nil %T: %v", function, pointer, recovered)
				}
				tx.Drop("undo this Update")
			})
		}
	}
	for _, pointer := range nilPointers {
		for _, v := range soundValues {
			_ = w.Attempt(func(tx *store.Tx) {
				callEveryMethod(t, v, pointer, tx)
				tx.Drop("undo this Update")
			})
		}
	}
}

// callAndUse calls f with tx and pointer where they fit, and with zeros elsewhere. Then it calls its result's methods.
func callAndUse(t *testing.T, tx *store.Tx, f reflect.Value, pointer any) {
	t.Helper()
	args := make([]reflect.Value, f.Type().NumIn())
	for i := range args {
		want := f.Type().In(i)
		if f.Type().IsVariadic() && i == len(args)-1 {
			want = want.Elem()
		}
		args[i] = reflect.Zero(want)
		for _, given := range []any{tx, pointer} {
			if reflect.TypeOf(given).AssignableTo(want) {
				args[i] = reflect.ValueOf(given)
			}
		}
	}
	if result := f.Call(args)[0].Interface(); result != nil {
		callEveryMethod(t, result, tx)
	}
}

func TestANilPointerIsNoQueryAndNoValue(t *testing.T) {
	w := openGuild(t)
	wt.Fails(t, w.Attempt(func(tx *store.Tx) { batch.For((*query.Query)(nil)).Despawn().Submit(tx) }), batch.ErrInvalid)
	for _, pointer := range nilPointers {
		for _, fieldType := range []schema.FieldType{schema.String, schema.Time, schema.Entity, schema.Bytes, schema.JSON} {
			use := func(tx *store.Tx) {
				field := schema.Field{Name: "f", Type: fieldType, Index: true}
				c := tx.DefineComponent("c", field)
				for _, f := range []func(){
					func() { tx.Spawn(c.Of(store.Record{"f": pointer})) },
					func() { c.Find(tx, "f", pointer) },
					func() { query.New(query.Compare(c, 0, "f", "=", pointer)).Count(tx) },
					func() { tx.DefineComponent("d", schema.Field{Name: "f", Type: fieldType, Default: pointer}) },
				} {
					_ = tx.Try(func() error { // any failure will do
						f()
						return nil
					})
				}
			}
			if recovered := panicOf(func() { w.Undo(use) }); recovered != nil {
				t.Errorf("a nil %T in a %s field panics: %v", pointer, fieldType, recovered)
			}
		}
	}
}

func TestTheErrorForARandomGeneratorSaysHowToKeepItsStream(t *testing.T) {
	for goType, advice := range map[reflect.Type]string{
		reflect.TypeFor[struct{ R *rand.Rand }]():             "store a rand.PCG",
		reflect.TypeFor[struct{ R rand.Rand }]():              "store a rand.PCG",
		reflect.TypeFor[struct{ R rand.Source }]():            "store a rand.PCG",
		reflect.TypeFor[struct{ R []*rand.Rand }]():           "store a rand.PCG",
		reflect.TypeFor[struct{ R []rand.PCG }]():             "field of its own",
		reflect.TypeFor[struct{ R map[int]*rand.ChaCha8 }]():  "field of its own",
		reflect.TypeFor[struct{ R []struct{ G rand.PCG } }](): "field of its own",
	} {
		err := schema.Describe(schema.Component, "dice", goType).Err()
		wt.Fails(t, err, store.ErrDefinition, "field R", advice)
		if strings.Contains(err.Error(), `"-"`) {
			t.Errorf("the error advises to lose the stream: %v", err)
		}
	}
}
