package faulttest_test

import (
	"flag"
	"math"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// format1 stands for the saves that people have. Every later version must open it, so it is never made again.
var format1 = filepath.Join(testkit.Root(), "testdata", "format1.db")

var keep = flag.String("keep", "", "save the sample world, in the present format, to this new file")

type (
	Sample struct {
		Flag     bool
		I8       int8    `ecs:"i8,default=-3"`
		I16      int16   `ecs:"i16"`
		I32      int32   `ecs:"i32,index"`
		I64      int64   `ecs:"i64"`
		U8       uint8   `ecs:"u8"`
		U16      uint16  `ecs:"u16"`
		U32      uint32  `ecs:"u32"`
		U64      uint64  `ecs:"u64,index"`
		F32      float32 `ecs:"f32"`
		F64      float64 `ecs:"f64"`
		Text     string  `ecs:",default=it's"`
		Blob     []byte
		At       time.Time
		Other    store.Entity
		Others   []store.Entity
		Doc      map[string][]int
		MaybeInt *int64
		MaybeF64 *float64 `ecs:"maybe_f64"`
		MaybeStr *string
	}
	Account struct {
		Mail string `ecs:",unique"`
	}
)

var (
	everything = schema.New()
	sample     = store.Define[Sample](everything, "sample")
	account    = store.Define[Account](everything, "account")
	marked     = store.Define[Tag](everything, "marked", schema.Tracked)
	clock      = store.DefineResource[int](everything, "clock")
	childOf    = relations.Define[Tag](everything, "child_of", schema.Tree, schema.Cascade)
	friend     = relations.Define[int](everything, "friend", schema.Symmetric, schema.Tracked)
	owes       = relations.Define[Purse](everything, "owes", schema.Restrict)

	samples = []Sample{
		{
			true, math.MaxInt8, math.MaxInt16, math.MaxInt32, math.MaxInt64,
			math.MaxUint8, math.MaxUint16, math.MaxUint32, math.MaxUint64, 0.1, math.Inf(1),
			"naïve\x00🐑", []byte{0, 255}, time.Date(2031, 2, 3, 4, 5, 6, 7, time.UTC), 2, []store.Entity{3, 0, 5},
			map[string][]int{"a": {1}}, new(int64(0)), new(math.Inf(-1)), new(""),
		},
		{
			I8: math.MinInt8, I16: math.MinInt16, I32: math.MinInt32, I64: math.MinInt64,
			F64: math.SmallestNonzeroFloat64, Blob: []byte{}, Others: []store.Entity{}, Doc: map[string][]int{},
		},
		{},
	}
)

func makeSample(t *testing.T, path string) {
	play(t, path, everything, func(tx *store.Tx) {
		tx.Spawn(store.Named("root"), sample.Of(samples[0]), account.Of(Account{"a@b"}), marked.Of(Tag{}))
		tx.Spawn(sample.Of(samples[1]), account.Of(Account{"c@d"}), childOf.To(1, Tag{}), friend.To(1, 9))
		tx.Spawn(sample.Of(samples[2]), childOf.To(2, Tag{}))
		tx.Spawn(sample.Of(Sample{F64: math.NaN(), MaybeF64: new(math.NaN())}))
		tx.Spawn(marked.Of(Tag{}), friend.To(2, 1))
		owes.Set(tx, 1, 4, Purse{12})
		clock.Set(tx, 365)
	}, store.Migration(7, pay))
	play(t, path, nil, func(tx *store.Tx) {
		tx.Cursor("reader")
		tx.Despawn(5)
	})
}

func checkSample(t *testing.T, path string) {
	wantError(t, refused(t, path, everything, store.Migration(6, pay)), store.ErrNewer, "migration 7")
	play(t, path, everything, func(tx *store.Tx) {
		for i, want := range samples {
			if got, _ := sample.Get(tx, store.Entity(i+1)); !reflect.DeepEqual(got, want) {
				t.Errorf("got %#v\nwant %#v", got, want)
			}
		}
		nan, _ := sample.Get(tx, 4)
		same(t, "NaN", []float64{nan.F64, *nan.MaybeF64}, "[NaN NaN]")
		trust, _ := friend.Get(tx, 1, 2)
		debt, _ := owes.Get(tx, 1, 4)
		same(t, "values", []any{tx.Name(1), marked.Has(tx, 1), clock.Get(tx), trust, debt}, "[root true 365 9 {12}]")
		same(t, "the tree", childOf.Ancestors(tx, 3), []store.Entity{2, 1})
		same(t, "by mail", account.Find(tx, "mail", "c@d"), []store.Entity{2})
		same(t, "by number", sample.Find(tx, "u64", samples[0].U64), []store.Entity{1})
		since := tx.Cursor("reader")
		same(t, "removed", []any{since > 0, marked.Removed(tx, since), friend.Removed(tx, since)},
			[]any{true, []store.Entity{5}, []relations.Edge{{From: 2, To: 5}}})
		wantError(t, tx.Try(func() error { tx.Despawn(4); return nil }), store.ErrRestricted)
		same(t, "the next id", tx.Spawn(), store.Entity(6))
	}, store.Migration(7, pay))
	_, err := testkit.TryShell(t, path, "UPDATE sample SET i8 = 300")
	wantError(t, err, nil, "from -128 to 127")
	same(t, "the shell", shell(t, path, `INSERT INTO sample (entity) VALUES (6); DELETE FROM entities WHERE id = 1;
		SELECT group_concat(entity || ' ' || i8 || ' ' || text) FROM sample`), "4 0 ,6 -3 it's")
	must(t, open(t, path, nil).Check(t.Context()))
}

func TestANewWorldKeepsEveryKindOfValue(t *testing.T) {
	path := newPath(t)
	makeSample(t, path)
	if *keep != "" {
		shell(t, path, "PRAGMA page_size = 1024; VACUUM INTO '"+*keep+"'")
		shell(t, *keep, "PRAGMA journal_mode = WAL")
	}
	checkSample(t, path)
}

func TestAWorldOfTheFirstFormatOpensWhole(t *testing.T) { checkSample(t, copyOf(t, format1)) }
