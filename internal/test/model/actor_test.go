package modeltest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/batch"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// An actor does the same random things to one Update and to a model.
type actor struct {
	*run
	tx      *store.Tx
	m       *model
	failure error // what the model says that the transaction has failed with
	outside bool  // in a second World, which lacks what the first has only in memory
	looping bool
	depth   int
	spawned []entity
}

var errPlanned = errors.New("a planned failure")

// act does n things, or fewer if one fails.
func (a *actor) act(n int) {
	for ; n > 0 && a.failure == nil; n-- {
		choices := []func(){
			a.spawn, a.spawn, a.despawn, a.clone, a.name, a.set, a.set, a.set, a.set, a.set, a.edit, a.edit, a.remove,
			a.remove, a.fanOut, a.copyPrefab, a.tick, a.batch, a.try, a.runObservers,
		}
		if !a.looping {
			choices = append(choices, a.loop, a.loop, a.alter, a.saveOrDropSnapshot, a.useSnapshot, a.useSnapshot)
		} else {
			choices = append(choices, a.define)
		}
		if a.crowded {
			choices = append(choices, a.crowd, a.cull)
		}
		if !a.outside {
			choices = append(choices, a.mark, a.setCursor, a.compareTicks, a.look)
		}
		pick(a.run, choices)()
		if err := a.tx.Err(); !errors.Is(err, a.failure) {
			a.Fatalf("the transaction has the failure %v, want %v", err, a.failure)
		}
	}
}

func (a *actor) expect(err error) {
	if a.failure == nil {
		a.failure = err
	}
}

func (a *actor) table() *table {
	return pick(a.run, a.m.list(func(t *table) bool { return !a.outside || stored(t) }))
}

func (a *actor) born(e entity) {
	if a.note("spawn %d", e); e == 0 || a.used[e] || slices.Contains(a.spawned, e) {
		a.Fatalf("the id %d is not new: %v", e, a.tx.Err())
	}
	a.m.names[e], a.spawned = "", append(a.spawned, e)
}

func (a *actor) spawn() {
	if inner := (*world.Tx)(a.tx); a.oneIn(6) { // to another page, or another level of the tree
		jump := pick(a.run, []entity{100, 250, 250, 1 << 14, 1 << 20, 1 << 33, 1 << 52})
		if next := inner.NextID() + jump; next < 3<<51 {
			inner.SkipTo(next)
		}
	}
	n := 1
	if a.oneIn(12) && len(a.m.names) < 100 {
		n = pick(a.run, []int{40, 300})
	}
	for i := range n {
		v := values{int64(i), 1}
		e := a.tx.Spawn(positions.Of(pair{v[0], v[1]}))
		a.born(e)
		a.expect(a.m.put(a.m.tables["position"], key{From: e}, v))
	}
}

func (a *actor) despawn() {
	e := a.entity(a.m)
	a.note("despawn %d", e)
	was := a.m.alive(e)
	a.expect(a.m.despawn(e))
	a.same("Despawn", a.tx.Despawn(e), was && a.failure == nil)
}

func (a *actor) clone() {
	e := a.entity(a.m)
	if a.note("clone %d", e); !a.m.alive(e) {
		a.tx.Clone(e)
		a.expect(store.ErrNoEntity)
		return
	}
	c := a.tx.Clone(e)
	a.born(c)
	for _, t := range a.m.list(func(t *table) bool { return !a.outside || stored(t) }) {
		ends := []entity{0}
		if t.edges {
			ends = t.ends(e, false)
		}
		for _, to := range ends {
			if r, ok := t.rows[t.canonical(key{e, to})]; ok {
				a.record(t, key{c, to}, r.values)
			}
		}
	}
	if _, ok := a.m.tables["item"].rows[key{From: c}]; ok {
		a.put(a.m.tables["item"], key{From: c}, values{1, -int64(c)})
	}
}

func (a *actor) name() {
	e, name := a.entity(a.m), a.someName()
	a.note("name %d %q", e, name)
	if a.tx.SetName(e, name); a.m.alive(e) {
		a.m.names[e] = name
	} else {
		a.expect(store.ErrNoEntity)
	}
}

// record writes a row to the model.
func (a *actor) record(t *table, k key, v values) {
	if a.outside && t.name == "memo" {
		v[1] = t.rows[k].values[1]
	}
	a.expect(a.m.put(t, k, v))
}

func (a *actor) put(t *table, k key, v values) {
	a.note("set %s %v %v", t.name, k, v)
	t.via(a.tx).set(a.tx, k, v)
	a.record(t, k, v)
}

func (a *actor) set() { t := a.table(); a.put(t, a.key(a.m, t), a.values(t)) }

func (a *actor) edit() {
	t := a.table()
	k, field := a.key(a.m, t), a.IntN(2)
	r, had := t.rows[t.canonical(k)]
	r.values[field] = a.values(t)[field]
	a.note("edit %s %v %v", t.name, k, r.values)
	if a.same("Edit", t.via(a.tx).edit(a.tx, k, field, r.values[field]), had); had {
		a.record(t, k, r.values)
	}
}

func (a *actor) remove() {
	t := a.table()
	k := a.key(a.m, t)
	a.note("remove %s %v", t.name, k)
	a.same("Remove", t.via(a.tx).remove(a.tx, k), a.m.remove(t, k))
}

// fanOut gives one entity more edges than fit in a short list.
func (a *actor) fanOut() {
	t, hub, inward := a.m.tables[pick(a.run, []string{"likes", "allies", "follows"})], a.entity(a.m), a.oneIn(2)
	if !a.oneIn(3) || len(t.rows) > 150 {
		return
	}
	for i, e := range a.m.entities() {
		k := key{hub, e}
		if inward || t.is(schema.Tree) {
			k = key{e, hub}
		}
		if i < 50 && e != hub && a.failure == nil {
			a.put(t, k, values{int64(i)})
		}
	}
}

func (a *actor) tick() {
	a.note("tick")
	clock.Edit(a.tx, func(c *pair) { c.A++ })
	a.m.clock[0]++
}

func (a *actor) batch() {
	t, limit := a.m.tables["position"], a.Int64N(40)
	below := query.New(query.Compare(positions, 0, "a", query.Less, limit))
	b := batch.For(below).OnAdd(batch.Replace).OnRemove(batch.Allow)
	matched, v, kind := t.where(func(_ key, r row) bool { return r.values[0] < limit }), a.values(t), a.IntN(9)
	a.note("batch %d below %d", kind, limit)
	each := func(k key) { a.record(a.m.tables["tag"], k, v) }
	switch kind {
	default:
		b = b.Add(tags.Of(struct{}{}))
	case 0, 1:
		b, each = b.Add(bags.Of(bagCodec.of(v))), func(k key) { a.record(a.m.tables["bag"], k, v) }
	case 2:
		b, each = b.Add(memos.Of(memoCodec.of(v))), func(k key) { a.record(a.m.tables["memo"], k, v) }
	case 3, 4:
		b, each = b.Remove(bags), func(k key) { a.m.remove(a.m.tables["bag"], k) }
	case 5:
		b, each = b.UnrelateAll(allies), func(k key) {
			for _, to := range a.m.tables["allies"].ends(k.From, false) {
				a.m.remove(a.m.tables["allies"], key{k.From, to})
			}
		}
	case 6:
		var roots []entity
		for _, k := range matched {
			roots = append(roots, k.From)
		}
		b, each = b.Despawn(), func(key) {}
		a.expect(a.m.despawn(roots...))
	}
	for _, k := range matched {
		each(k)
	}
	if n := b.Submit(a.tx); a.failure == nil {
		a.same("Submit", n, len(matched))
	}
}

func (a *actor) try() {
	if a.depth == 3 || len(a.m.clashes()) > 0 {
		return
	}
	a.note("try {")
	before := a.m.clone()
	a.depth++
	err := a.tx.Try(a.body)
	a.depth--
	if a.note("} %v", err); !errors.Is(err, a.failure) {
		a.Fatalf("Try returned %v, want %v", err, a.failure)
	}
	if err != nil {
		before.time, before.marks = a.m.time, a.m.marks // a mark stays good
		*a.m, a.failure = *before, nil
	}
}

// body is the function of an Update or a Try.
func (a *actor) body() error {
	a.act(1 + a.IntN(6))
	if a.failure == nil && a.oneIn(8) {
		a.failure = errPlanned
		return errPlanned
	}
	if len(a.m.clashes()) > 0 {
		a.expect(store.ErrUnique)
	}
	return nil
}

func (a *actor) mark() {
	m := mark{time: a.m.time}
	if a.m.time++; a.oneIn(4) {
		last := a.tx.Cursor("reader")
		if a.m.cursor != nil {
			a.verifyChanges(a.tx, a.m, a.table(), mark{last, a.m.cursor.time})
		}
		a.m.cursor, a.m.pruned = &m, m.time
	}
	m.tick = a.tx.Mark()
	a.note("mark %v", m)
	a.m.marks = append(a.m.marks[max(0, len(a.m.marks)-4):len(a.m.marks):len(a.m.marks)], m)
}

func (a *actor) look() {
	if !a.looping { // where the row in hand is yet to be stored
		a.verify(a.tx, a.m, 4)
	}
}

// define adds a type, unless there are enough.
func (a *actor) define() {
	if len(a.m.list(func(t *table) bool { return t.dynamic })) >= 3 {
		return
	}
	name := fmt.Sprint("n", a.Uint32())
	a.note("define %s", name)
	store.DefineIn[store.Record](a.tx, name, schema.Tracked, number("a"))
	t := a.m.define(name)
	t.dynamic = true
	t.rules = schema.Tracked
	t.fields[0] = "a"
}

// alter defines, renames or drops a type or a field.
func (a *actor) alter() {
	dynamic, fresh := a.m.list(func(t *table) bool { return t.dynamic }), fmt.Sprint("n", a.Uint32())
	if len(dynamic) < 2 {
		a.define()
		return
	}
	t, i, kind := pick(a.run, dynamic), a.IntN(2), a.IntN(12)
	a.note("alter %s %v: %d %d %s", t.name, t.fields, kind, i, fresh)
	switch {
	case kind > 4:
	case kind == 0:
		a.tx.Drop(t.name)
		delete(a.m.tables, t.name)
	case kind == 1:
		a.tx.Rename(t.name, fresh)
		delete(a.m.tables, t.name)
		t.name, a.m.tables[fresh] = fresh, t
	case t.fields[i] == "":
		field := schema.Field{Name: fresh, Type: schema.Int64, Index: a.oneIn(2)}
		a.tx.Define(schema.Type{Name: t.name, Kind: schema.Component, Fields: []schema.Field{field}})
		t.fields[i] = fresh
	case kind == 2:
		a.tx.Rename(t.name+"."+t.fields[i], fresh)
		t.fields[i] = fresh
	default:
		a.tx.Drop(t.name + "." + t.fields[i])
		t.fields[i] = ""
		t.drops[i]++
		for k, r := range t.rows {
			r.values[i] = 0
			t.rows[k] = r
		}
	}
}
