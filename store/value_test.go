package store_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"net"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	wt "github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

type (
	// suit is an enum whose text is careless about values out of range.
	suit int
	// span marshals itself as JSON alone.
	span struct{ from, to int }

	// rank counts from 1, and has its methods on the pointer.
	rank int
	// shout has a text that nothing undoes.
	shout string
	// login leaves a field out of its JSON.
	login struct{ User, Secret string }

	boxed[T any] struct{ V T }
	point        struct{ X, Y float64 }
	// stamp has the marshalers of its time, which leave out the note.
	stamp struct {
		time.Time
		Note string
	}
	family struct {
		Name string
		Kids []*family
	}
)

var suits = []string{"clubs", "hearts"}

func (s suit) MarshalText() ([]byte, error) { return []byte(suits[int(s)%len(suits)]), nil }

func (s *suit) UnmarshalText(text []byte) error {
	*s = suit(slices.Index(suits, string(text)))
	if *s < 0 {
		*s = 0
		return fmt.Errorf("no suit is called %q", text)
	}
	return nil
}

func (s span) MarshalJSON() ([]byte, error) { return json.Marshal([2]int{s.from, s.to}) }

func (s *span) UnmarshalJSON(text []byte) error {
	var ends [2]int
	err := json.Unmarshal(text, &ends)
	*s = span{ends[0], ends[1]}
	return err
}

func (r *rank) MarshalText() ([]byte, error) { return []byte{"ABC"[*r-1]}, nil }

func (r *rank) UnmarshalText(text []byte) error {
	*r = rank(strings.Index("ABC", string(text)) + 1)
	return nil
}

func (s shout) MarshalText() ([]byte, error) { return []byte(strings.ToUpper(string(s))), nil }

func (l login) MarshalJSON() ([]byte, error)     { return json.Marshal(l.User) }
func (l *login) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, &l.User) }

// comesBack checks that values return equal as a whole component and as a field, through Go and through Records.
func comesBack[T any](t *testing.T, values ...T) {
	t.Run(reflect.TypeFor[T]().String(), func(t *testing.T) {
		s := schema.New()
		whole := store.Define[T](s, "whole")
		field := store.Define[boxed[T]](s, "field")
		copied := store.Define[boxed[T]](s, "copied")
		w := wt.Open(t, s)
		w.Write(func(tx *store.Tx) {
			for _, v := range values {
				e := tx.Spawn(whole.Of(v))
				field.Set(tx, e, boxed[T]{v})
				tx.Component("copied").Set(tx, e, wt.Value(tx.Component("field").Get(tx, e)))
			}
		})
		w.Verify(func(tx *store.Tx) {
			for i, want := range values {
				e := store.Entity(i + 1)
				all := []T{wt.Value(whole.Get(tx, e)), wt.Value(field.Get(tx, e)).V, wt.Value(copied.Get(tx, e)).V}
				for _, got := range all {
					if !reflect.DeepEqual(got, want) && (!isNaN(got) || !isNaN(want)) {
						t.Errorf("got %#v, want %#v", got, want)
					}
				}
			}
		})
		w.Write(func(tx *store.Tx) {
			for i, v := range values {
				whole.Set(tx, store.Entity(i+1), v)
			}
		})
		wt.Equal(t, w.Stats().RowsWritten, 0)
	})
}

func isNaN(x any) bool {
	v := reflect.Indirect(reflect.ValueOf(x))
	return v.CanFloat() && math.IsNaN(v.Float())
}

func TestEveryValueComesBackEqual(t *testing.T) {
	type (
		score  int16
		label  string
		blob   []byte
		moment time.Time
		crew   []store.Entity
		purse  struct{ *big.Int }
		base   struct{ N int }
		mixed  struct {
			point
			*base
			At    point
			Stamp stamp
		}
	)
	first := time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)
	last := time.Date(9999, 12, 31, 23, 59, 59, 999999999, time.UTC)
	nan := math.NaN()
	inf := math.Inf(1)
	comesBack(t, false, true)
	comesBack[int8](t, math.MinInt8, math.MaxInt8)
	comesBack[score](t, math.MinInt16, math.MaxInt16)
	comesBack[int32](t, math.MinInt32, math.MaxInt32)
	comesBack[int64](t, math.MinInt64, math.MaxInt64)
	comesBack(t, math.MinInt, math.MaxInt)
	comesBack[uint8](t, 0, math.MaxUint8)
	comesBack[uint16](t, 0, math.MaxUint16)
	comesBack[uint32](t, 0, math.MaxUint32)
	comesBack[uint64](t, 0, 1<<63, math.MaxUint64)
	comesBack[uint](t, math.MaxUint)
	comesBack(t, time.Duration(-1))
	comesBack(t, float32(0.1), math.MaxFloat32, math.SmallestNonzeroFloat32, float32(nan), float32(-inf))
	comesBack(t, 0.1, math.MaxFloat64, math.SmallestNonzeroFloat64, nan, inf, -inf, 1<<63)
	comesBack[label](t, "", "a\x00b", "\x00", "007", "NaN", "'\"\r\n", "\ufeff☃\U0010ffff")
	comesBack(t, nil, []byte{}, []byte{0, 0xff})
	comesBack(t, nil, blob{}, blob{1})
	comesBack(t, time.Time{}, first, last)
	comesBack(t, moment(last))
	comesBack[store.Entity](t, 0, 1, 1<<53-1)
	comesBack(t, nil, crew{}, crew{3, 0, 3})
	comesBack(t, nil, new(false))
	comesBack(t, nil, new(0.0), &nan, &inf)
	comesBack(t, nil, new(float32(nan)))
	comesBack(t, nil, new(uint64(math.MaxUint64)))
	comesBack(t, nil, new(label("")))
	comesBack(t, nil, &[]byte{})
	comesBack(t, nil, &first)
	comesBack(t, nil, new(store.Entity(0)), new(store.Entity(9)))
	comesBack(t, nil, &point{}, &point{1, 2})
	comesBack(t, mixed{}, mixed{point: point{1, 2}, base: &base{3}, At: point{inf, 5}, Stamp: stamp{last, "x"}})
	comesBack(t, nil, []string{}, []string{"\x00", "<&>\u2028"})
	comesBack(t, [][]uint64{nil, {}, {math.MaxUint64}})
	comesBack(t, [2]float32{0.1, math.MaxFloat32})
	comesBack(t, [3]byte{1, 2, 3})
	comesBack(t, [2][2]float64{}, [2][2]float64{{0.1}, {1, math.MaxFloat64}})
	comesBack(t, [2]suit{1, 0})
	comesBack(t, login{User: "a"})
	comesBack[shout](t, "a")
	comesBack(t, nil, map[int]*point{}, map[int]*point{-1: nil, 2: {}})
	comesBack(t, map[string]any{"a": []any{1.5, nil, true, "x"}})
	comesBack(t, map[suit]time.Time{1: last})
	comesBack(t, family{"a", []*family{{"b", nil}}})
	comesBack[suit](t, 0, 1)
	comesBack(t, nil, new(suit(1)))
	comesBack(t, span{}, span{1, 2})
	comesBack(t, nil, new(big.Int).Lsh(big.NewInt(-3), 200))
	comesBack(t, *big.NewInt(7))
	comesBack(t, rand.PCG{}, *rand.NewPCG(1, math.MaxUint64))
	comesBack(t, nil, rand.NewChaCha8([32]byte{7}))
	comesBack(t, purse{}, purse{big.NewInt(7)})
	comesBack(t, netip.Addr{}, netip.MustParseAddr("fe80::1%eth0"))
	comesBack(t, nil, net.ParseIP("192.0.2.1"))
	comesBack(t, nil, json.RawMessage(`{"b":1e999,"a":"\u0000"}`), nestedJSON(1000))
}

func nestedJSON(depth int) json.RawMessage {
	return json.RawMessage(strings.Repeat("[", depth) + strings.Repeat("]", depth))
}

func TestATimeComesBackInUTC(t *testing.T) {
	s := schema.New()
	seen := store.Define[time.Time](s, "seen")
	now := time.Now().In(time.FixedZone("", 3601))
	w := wt.Open(t, s)
	w.Write(func(tx *store.Tx) { tx.Spawn(seen.Of(now)) })
	w.Verify(func(tx *store.Tx) { wt.Equal(t, wt.Value(seen.Get(tx, 1)), now.UTC()) })
}

func isRefused[T any](t *testing.T, values ...T) {
	t.Run(reflect.TypeFor[T]().String(), func(t *testing.T) {
		s := schema.New()
		c := store.Define[boxed[T]](s, "box")
		w := wt.Open(t, s)
		w.Write(func(tx *store.Tx) { tx.Spawn(c.Of(boxed[T]{})) })
		for _, v := range values {
			for _, write := range []func(*store.Tx){
				func(tx *store.Tx) { c.Set(tx, 1, boxed[T]{v}) },
				func(tx *store.Tx) { c.Edit(tx, 1, func(b *boxed[T]) { b.V = v }) },
				func(tx *store.Tx) { tx.Spawn(c.Of(boxed[T]{v})) },
			} {
				wt.Fails(t, w.Attempt(write), store.ErrValue, `component "box" of entity`, `field "v"`)
			}
		}
	})
}

func TestWhatCannotComeBackIsRefused(t *testing.T) {
	type (
		secretive struct {
			N    int
			when time.Time
		}
		terse struct {
			List []int `json:",omitempty"`
		}
	)
	loop := &family{}
	loop.Kids = []*family{loop}
	isRefused(t, "\xff")
	isRefused(t, new("\xff"))
	isRefused(t, []string{"\xff"})
	isRefused(t, map[string]int{"\xff": 1})
	isRefused(t, []float64{math.NaN()}, []float64{math.Inf(1)})
	isRefused(t, [2]float32{1, float32(math.NaN())})
	isRefused(t, [2][2]float64{1: {1: math.Inf(-1)}})
	isRefused(t, [1]suit{2})
	isRefused(t, login{Secret: "x"})
	isRefused(t, []login{{"a", "x"}})
	isRefused(t, time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(-1, 1, 1, 0, 0, 0, 0, time.UTC))
	isRefused(t, []time.Time{time.Date(1900, 1, 1, 0, 0, 0, 0, time.FixedZone("", 3601))})
	isRefused[store.Entity](t, -1, 1<<53)
	isRefused(t, []store.Entity{-1})
	isRefused(t, new([]byte))
	isRefused(t, []any{1}, []any{func() {}})
	isRefused(t, map[suit]any{1: 1})
	isRefused(t, []secretive{{when: time.Now()}})
	isRefused(t, []terse{{List: []int{}}})
	isRefused(t, []stamp{{Note: "x"}})
	isRefused(t, &stamp{Note: "x"})
	isRefused(t, loop)
	isRefused[suit](t, 2)
	isRefused(t, []suit{2})
	isRefused(t, json.RawMessage("{"), json.RawMessage("\"\xff\""), nestedJSON(10_001))
}

func TestDefaultsFillOnlyWhatWasLeftOut(t *testing.T) {
	type stats struct {
		HP    int32   `ecs:"hp,default=100"`
		Title string  `ecs:",default=one, two"`
		Suit  suit    `ecs:",default=hearts"`
		Tags  []int   `ecs:",default=[1,2]"`
		Luck  *uint64 `ecs:",default=7"`
	}
	s := schema.New()
	c := store.Define[stats](s, "stats")
	r := store.DefineResource[stats](s, "base")
	want := stats{100, "one, two", 1, []int{1, 2}, new(uint64(7))}
	c.Default().Tags[0] = 9
	wt.Equal(t, c.Default(), want)
	w := wt.Open(t, s)
	w.Write(func(tx *store.Tx) {
		tx.Spawn(c.Of(stats{}))
		tx.Spawn(tx.Component("stats").Of(nil))
		r.Get(tx).Tags[0] = 9
	})
	w.Verify(func(tx *store.Tx) {
		wt.Equal(t, wt.Value(c.Get(tx, 1)), stats{})
		wt.Equal(t, wt.Value(c.Get(tx, 2)), want)
		wt.Equal(t, r.Get(tx), want)
	})
	w.Write(func(tx *store.Tx) { r.Edit(tx, func(s *stats) { s.HP++ }) })
	want.HP++
	w.Verify(func(tx *store.Tx) { wt.Equal(t, r.Get(tx), want) })
}

func TestAnEnumLeftOutIsItsZeroInTheFileToo(t *testing.T) {
	type card struct {
		N    int
		Suit suit `ecs:",index"`
	}
	w := wt.Open(t, nil)
	w.Write(func(tx *store.Tx) { tx.Spawn(store.DefineIn[struct{ N int }](tx, "card").Of(struct{ N int }{1})) })
	s := schema.New()
	c := store.Define[card](s, "card")
	later, err := store.Open(t.Context(), w.Path, s)
	testkit.Must(t, err)
	defer later.Close()
	testkit.Must(t, later.View(t.Context(), func(tx *store.Tx) error {
		wt.Entities(t, c.Find(tx, "suit", suit(0)), 1)
		wt.Entities(t, query.New(query.Compare(c, 0, "suit", query.Equal, "clubs")).Using(query.SQL).Entities(tx), 1)
		return nil
	}))
}

func TestAFieldIsFoundByItsOwnGoValue(t *testing.T) {
	type keyed struct {
		Rank  rank    `ecs:",index"`
		Shout shout   `ecs:",index"`
		Big   big.Int `ecs:",index"`
	}
	s := schema.New()
	c := store.Define[keyed](s, "keyed")
	v := keyed{2, "a", *big.NewInt(7)}
	w := wt.Open(t, s)
	w.Write(func(tx *store.Tx) { tx.Spawn(c.Of(v)) })
	w.Verify(func(tx *store.Tx) {
		for field, x := range map[string]any{"rank": v.Rank, "shout": v.Shout, "big": v.Big} {
			wt.Entities(t, c.Find(tx, field, x), 1)
			wt.Entities(t, query.New(query.Compare(c, 0, field, query.Equal, x)).Entities(tx), 1)
		}
	})
}

func TestAnIndexFollowsALoopThatSeldomChangesItsField(t *testing.T) {
	type soldier struct {
		Team  int64 `ecs:",index"`
		Steps int64
	}
	s := schema.New()
	c := store.Define[soldier](s, "soldier")
	w := wt.Open(t, s)
	w.Write(func(tx *store.Tx) {
		for i := range int64(600) {
			tx.Spawn(c.Of(soldier{Team: i + 1}))
		}
	})
	check := func(tx *store.Tx) {
		wt.Entities(t, c.Find(tx, "team", 5), 5, 300)
		wt.Entities(t, c.Find(tx, "team", 300))
		wt.Entities(t, c.Find(tx, "team", 301), 301)
		wt.Equal(t, wt.Value(c.Get(tx, 299)), soldier{299, 1})
	}
	w.Write(func(tx *store.Tx) {
		for e, row := range query.New1(query.Mut(c)).All(tx) {
			row.Get().Steps++
			if e == 300 {
				row.Get().Team = 5
			}
		}
		check(tx)
	})
	w.Verify(check)
}

func TestALoopChecksAnArrayOfNumbers(t *testing.T) {
	s := schema.New()
	c := store.Define[[3]float64](s, "position")
	w := wt.Open(t, s)
	scale := func(by float64) func(*store.Tx) {
		return func(tx *store.Tx) {
			for _, row := range query.New1(query.Mut(c)).All(tx) {
				row.Get()[2] *= by
			}
		}
	}
	w.Write(func(tx *store.Tx) { tx.Spawn(c.Of([3]float64{1, 2, 3})) })
	w.Write(scale(2))
	wt.Fails(t, w.Attempt(scale(math.NaN())), store.ErrValue, `"position" of entity 1`, "NaN")
	w.Verify(func(tx *store.Tx) { wt.Equal(t, wt.Value(c.Get(tx, 1)), [3]float64{1, 2, 6}) })
}

// An edit to a number leaves the other fields of its row unchecked. They must still be the world's own.
func TestAnEditToANumberSharesNothingWithTheCaller(t *testing.T) {
	type pack struct {
		Weight float64
		Items  []float64
		Bonus  *int64
		Packed time.Time
	}
	s := schema.New()
	c := store.Define[pack](s, "pack")
	w := wt.Open(t, s)
	packed := time.Unix(5, 0).UTC()
	w.Write(func(tx *store.Tx) { tx.Spawn(c.Of(pack{1, []float64{0, 2}, new(int64(3)), packed})) })
	w.Write(func(tx *store.Tx) {
		v, _ := c.Get(tx, 1)
		v.Weight++
		c.Set(tx, 1, v)
		v.Items[1] = -1
		*v.Bonus = -1
	})
	w.Write(func(tx *store.Tx) {
		for _, row := range query.New1(query.Mut(c)).All(tx) {
			row.Get().Weight++
			row.Get().Items[0] = math.Copysign(0, -1)
		}
	})
	wt.Fails(t, w.Attempt(func(tx *store.Tx) {
		c.Edit(tx, 1, func(v *pack) {
			v.Weight++
			v.Items[0] = math.NaN()
		})
	}), store.ErrValue, "NaN")
	w.Verify(func(tx *store.Tx) {
		v, _ := c.Get(tx, 1)
		wt.Equal(t, fmt.Sprint(v.Weight, v.Items, *v.Bonus, v.Packed.Equal(packed)), "3 [-0 2] 3 true")
	})
}

func TestARecordCannotHideInvalidTextInJSON(t *testing.T) {
	s := schema.New()
	c := store.Define[store.Record](s, "note", schema.Field{Name: "v", Type: schema.JSON})
	w := wt.Open(t, s)
	for _, bad := range []any{"\xff", map[string]any{"a": []any{"\xff"}}, map[string]int{"\xff": 1}, &family{Name: "\xff"}} {
		wt.Fails(t, w.Attempt(func(tx *store.Tx) { tx.Spawn(c.Of(store.Record{"v": bad})) }), store.ErrValue, "UTF-8")
	}
	w.Write(func(tx *store.Tx) {
		tx.Spawn(c.Of(store.Record{"v": []any{"\ufffd", `\ufffd`, nil, json.RawMessage(`"\ufffd"`)}}))
	})
}

func TestRecordsMergeAndAreChecked(t *testing.T) {
	s := schema.New()
	c := store.Define[store.Record](s, "mana", schema.Field{Name: "points", Type: schema.Int8},
		schema.Field{Name: "rate", Type: schema.Float32, Default: 1.5},
		schema.Field{Name: "note", Type: schema.String, Null: true})
	w := wt.Open(t, s)
	w.Write(func(tx *store.Tx) {
		c.Set(tx, tx.Spawn(c.Of(store.Record{"POINTS": 5.0})), store.Record{"note": "hi"})
		c.Edit(tx, tx.Clone(1), func(r *store.Record) { *r = store.Record{"note": nil} })
	})
	wt.Fails(t, w.Attempt(func(tx *store.Tx) { c.Set(tx, 1, store.Record{"pionts": 1}) }),
		store.ErrUnknownType, `"mana"`, `did you mean "points"`)
	for _, bad := range []any{128, 1.5, math.NaN(), "5", nil, true, []int{1}, func() {}} {
		part := c.Of(store.Record{"points": bad})
		wt.Fails(t, w.Attempt(func(tx *store.Tx) { tx.Spawn(part) }), store.ErrValue, `"points"`)
	}
	w.Verify(func(tx *store.Tx) {
		wt.Equal(t, wt.Value(c.Get(tx, 1)), store.Record{"points": int8(5), "rate": float32(1.5), "note": "hi"})
		wt.Equal(t, wt.Value(c.Get(tx, 2)), store.Record{"points": int8(5), "rate": float32(1.5), "note": nil})
	})
}

func TestWhatIsNotStoredLastsUntilTheWorldCloses(t *testing.T) {
	type (
		sprite struct {
			Path   string
			Loaded chan int `ecs:"-"`
			frame  int
		}
		depth  struct{ Z float64 }
		handle struct {
			point
			X      string
			Entity store.Entity
			Z      chan int
			depth
			Conn chan int
			Any  any
		}
	)
	s := schema.New()
	drawn := store.Define[sprite](s, "sprite")
	live := store.Define[handle](s, "live", schema.Transient)
	hook := store.DefineResource[func() int](s, "hook", schema.Transient)
	ch := make(chan int)
	held := handle{point{1, 2}, "\xff", -1, ch, depth{3}, ch, t}
	w := wt.Open(t, s)
	w.Write(func(tx *store.Tx) {
		tx.Spawn(drawn.Of(sprite{Path: "a"}), live.Of(held))
		hook.Set(tx, func() int { return 7 })
	})
	written := w.Stats().RowsWritten
	w.Write(func(tx *store.Tx) { drawn.Set(tx, 1, sprite{"a", ch, 3}) })
	wt.Equal(t, w.Stats().RowsWritten, written)
	w.Undo(func(tx *store.Tx) {
		drawn.Edit(tx, 1, func(s *sprite) { s.frame++ })
		live.Remove(tx, 1)
	})
	w.Write(func(tx *store.Tx) {
		tx.Component("sprite").Set(tx, 1, store.Record{"path": "b"})
		wt.Equal(t, wt.Value(drawn.Get(tx, 1)), sprite{"b", ch, 3})
		wt.Equal(t, wt.Value(live.Get(tx, 1)) == held, true)
		wt.Equal(t, wt.Value(tx.Component("live").Get(tx, 1)), store.Record{"x": 1.0, "y": 2.0})
		wt.Equal(t, hook.Get(tx)(), 7)
	})
	w.Reopen()
	w.Read(func(tx *store.Tx) {
		wt.Equal(t, wt.Value(drawn.Get(tx, 1)), sprite{Path: "b"})
		wt.Equal(t, live.Has(tx, 1) || hook.Get(tx) != nil, false)
	})
}
