package modeltest

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

type (
	entity = store.Entity
	key    struct{ From, To entity }
	// values are a row of any type here: two numbers, which some types spell as text or as a list.
	values [2]int64
)

type (
	pair struct{ A, B int64 }
	item struct {
		A int64 `ecs:",index"`
		B int64 `ecs:",unique"`
	}
	// A unit can be edited with or without a change to its index. It has padding, too.
	unit struct {
		A     int64 `ecs:",index"`
		B     int64
		Ready bool
	}
	bag struct {
		A string
		B []int64
	}
	// A wide value is so large that a leaf holds only 16.
	wide struct {
		A, B int64
		Pad  [2100]byte
	}
	memo struct {
		A int64
		B int64 `ecs:"-"`
	}
)

var (
	program = schema.New()

	positions = store.Define[pair](program, "position", schema.Tracked)
	tags      = store.Define[struct{}](program, "tag")
	items     = store.Define[item](program, "item")
	units     = store.Define[unit](program, "unit")
	bags      = store.Define[bag](program, "bag", schema.Tracked)
	memos     = store.Define[memo](program, "memo")
	wides     = store.Define[wide](program, "wide")
	auras     = store.Define[pair](program, "aura", schema.Transient, schema.Tracked)
	stats     = store.Define[store.Record](program, "stats", number("a"), number("b"))
	likes     = relations.Define[pair](program, "likes", schema.Tracked)
	allies    = relations.Define[pair](program, "allies", schema.Symmetric, schema.Tracked)
	childOf   = relations.Define[pair](program, "child_of", schema.Tree, schema.Cascade, schema.Tracked)
	follows   = relations.Define[pair](program, "follows", schema.Tree)
	owns      = relations.Define[pair](program, "owns", schema.Restrict)
	clock     = store.DefineResource[pair](program, "clock")
)

func number(name string) schema.Field { return schema.Field{Name: name, Type: schema.Int64} }

// An access reaches one type through its public handle. Edit changes one field of a row that is there.
type access struct {
	get     func(*store.Tx, key) (values, bool)
	set     func(*store.Tx, key, values)
	edit    func(tx *store.Tx, k key, field int, n int64) bool
	remove  func(*store.Tx, key) bool
	removed func(*store.Tx, store.Tick) []key
	changes func(*store.Tx, *store.Snapshot) []difference
	term    query.Term
}

// A codec turns a type's Go values into the model's, and writes one field in place.
type codec[T any] struct {
	read  func(T) values
	write func(v *T, field int, n int64)
}

func (c codec[T]) of(v values) (t T) {
	c.write(&t, 0, v[0])
	c.write(&t, 1, v[1])
	return t
}

func pairs[T ~struct{ A, B int64 }]() codec[T] {
	return codec[T]{
		func(v T) values { return values{pair(v).A, pair(v).B} },
		func(v *T, field int, n int64) {
			p := pair(*v)
			*[]*int64{&p.A, &p.B}[field] = n
			*v = T(p)
		},
	}
}

var (
	tagCodec  = codec[struct{}]{func(struct{}) values { return values{} }, func(*struct{}, int, int64) {}}
	itemCodec = codec[item]{
		func(v item) values { return values{v.A, v.B} },
		func(v *item, field int, n int64) { *[]*int64{&v.A, &v.B}[field] = n },
	}
	unitCodec = codec[unit]{
		func(v unit) values { return values{v.A, v.B} },
		func(v *unit, field int, n int64) { *[]*int64{&v.A, &v.B}[field] = n },
	}
	wideCodec = codec[wide]{
		func(v wide) values { return values{v.A, v.B} },
		func(v *wide, field int, n int64) { *[]*int64{&v.A, &v.B}[field] = n },
	}
	memoCodec = codec[memo]{
		func(v memo) values { return values{v.A, v.B} },
		func(v *memo, field int, n int64) { *[]*int64{&v.A, &v.B}[field] = n },
	}
	bagCodec = codec[bag]{
		func(v bag) values {
			if len(v.B) == 0 {
				return values{}
			}
			n, _ := strconv.ParseInt(v.A, 10, 64)
			return values{n, v.B[0]}
		},
		func(v *bag, field int, n int64) {
			switch {
			case field == 0:
				v.A = fmt.Sprint(n)
			case v.B == nil:
				v.B = []int64{n}
			default:
				v.B[0] = n // in place, which must reach no snapshot
			}
		},
	}
)

func recordCodec(fields [2]string) codec[store.Record] {
	return codec[store.Record]{
		func(r store.Record) (v values) {
			for i, name := range fields {
				v[i], _ = r[name].(int64)
			}
			return v
		},
		func(r *store.Record, field int, n int64) {
			if *r == nil {
				*r = store.Record{}
			}
			if fields[field] != "" {
				(*r)[fields[field]] = n
			}
		},
	}
}

func component[T any](h store.Component[T], c codec[T]) access {
	return access{
		term:    query.With(h, 0),
		changes: componentChanges(h, c),
		get: func(tx *store.Tx, k key) (values, bool) {
			v, ok := h.Get(tx, k.From)
			return c.read(v), ok
		},
		set:    func(tx *store.Tx, k key, v values) { h.Set(tx, k.From, c.of(v)) },
		remove: func(tx *store.Tx, k key) bool { return h.Remove(tx, k.From) },
		edit: func(tx *store.Tx, k key, field int, n int64) bool {
			return h.Edit(tx, k.From, func(v *T) { c.write(v, field, n) })
		},
		removed: func(tx *store.Tx, since store.Tick) (keys []key) {
			for _, e := range h.Removed(tx, since) {
				keys = append(keys, key{From: e})
			}
			return keys
		},
	}
}

func relation(h relations.Relation[pair]) access {
	c := pairs[pair]()
	return access{
		term:    query.Related(h, 0, 1),
		changes: relationChanges(h),
		get: func(tx *store.Tx, k key) (values, bool) {
			v, ok := h.Get(tx, k.From, k.To)
			return c.read(v), ok
		},
		set:    func(tx *store.Tx, k key, v values) { h.Set(tx, k.From, k.To, c.of(v)) },
		remove: func(tx *store.Tx, k key) bool { return h.Remove(tx, k.From, k.To) },
		edit: func(tx *store.Tx, k key, field int, n int64) bool {
			return h.Edit(tx, k.From, k.To, func(v *pair) { c.write(v, field, n) })
		},
		removed: func(tx *store.Tx, since store.Tick) (keys []key) {
			for _, e := range h.Removed(tx, since) {
				keys = append(keys, key(e))
			}
			return keys
		},
	}
}

var typed = map[string]access{
	"position": component(positions, pairs[pair]()), "tag": component(tags, tagCodec),
	"item": component(items, itemCodec), "bag": component(bags, bagCodec),
	"memo": component(memos, memoCodec), "aura": component(auras, pairs[pair]()),
	"likes": relation(likes), "allies": relation(allies), "child_of": relation(childOf),
	"follows": relation(follows), "owns": relation(owns), "wide": component(wides, wideCodec),
	"unit": component(units, unitCodec),
}

// via returns the way to a table: its typed handle, or else one on Records.
func (t *table) via(tx *store.Tx) access {
	if a, ok := typed[t.name]; ok {
		return a
	}
	return component(tx.Component(t.name), recordCodec(t.fields))
}

// keys lists the rows that a term matches, a symmetric edge once.
func (t *table) keys(tx *store.Tx, q query.Query) (keys []key) {
	for e, row := range q.All(tx) {
		k := key{From: e}
		if t.edges {
			k.To = row.Entity(1)
		}
		keys = append(keys, t.canonical(k))
	}
	slices.SortFunc(keys, compareKeys)
	return slices.Compact(keys)
}
