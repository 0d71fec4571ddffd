package modeltest

import (
	"cmp"
	"slices"

	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

// loop edits a component through Mut, while the body does other things.
func (a *actor) loop() {
	a.looping = true
	defer func() { a.looping = false }()
	switch a.IntN(12) {
	case 2:
		mutate(a, "wide", wides, wideCodec)
	case 3:
		a.loopOverFields()
	case 4:
		mutateInParallel(a, "position", positions, pairs[pair]())
	case 5:
		pick(a.run, []func(){
			func() { mutateInParallel(a, "wide", wides, wideCodec) },
			func() { mutateInParallel(a, "unit", units, unitCodec) },
			func() { mutateInParallel(a, "bag", bags, bagCodec) },
			func() { mutateInParallel(a, "memo", memos, memoCodec) },
		})()
	case 6:
		a.loopDown()
	case 7, 8:
		mutate(a, "unit", units, unitCodec)
	case 0:
		mutate(a, "bag", bags, bagCodec)
	case 1:
		mutate(a, "memo", memos, memoCodec)
	default:
		mutate(a, "position", positions, pairs[pair]())
	}
}

func mutate[T any](a *actor, name string, h store.Component[T], c codec[T]) {
	q, keys, byChunks := query.New1(query.Mut(h)), a.m.tables[name].where(nil), a.oneIn(2)
	every, busy := 1+a.IntN(3), a.oneIn(2)
	field := min(a.IntN(3), 1)
	a.note("loop over field %d of %s, by chunks %v {", field, name, byChunks)
	defer a.note("}")
	// hand gives the body some rows. It either edits them or does something else, since both could conflict.
	hand := func(entities []entity, at func(int) *T) bool {
		other := busy && a.oneIn(2+len(keys)/len(entities)/2)
		for i, e := range entities {
			a.same("the loop's next entity", e, keys[0].From)
			t, k := a.m.tables[name], keys[0]
			r, live := t.rows[k]
			if keys = keys[1:]; live {
				a.same("the loop's value", t.inFile(c.read(*at(i))), t.inFile(r.values))
			}
			if !other && int(e)%every == 0 {
				r.values[field] = a.values(t)[field]
				c.write(at(i), field, r.values[field])
				if live {
					a.record(t, k, r.values)
				}
			}
		}
		if other {
			a.act(1)
		}
		return a.failure == nil && !a.oneIn(60)
	}
	if byChunks {
		for chunk := range q.Chunks(a.tx) {
			if !hand(chunk.Entities(), func(i int) *T { return &chunk.Get()[i] }) {
				return
			}
		}
	} else {
		for e, row := range q.All(a.tx) {
			if !hand([]entity{e}, func(int) *T { return row.Get() }) {
				return
			}
		}
	}
	a.same("the rows that the loop left out", len(keys), 0)
}

// loopOverFields edits the fields of any component as the arguments of a list.
func (a *actor) loopOverFields() {
	t := a.table()
	if t.edges || t.name == "bag" || t.name == "item" || t.fields[0] == "" {
		t = a.m.tables["position"]
	}
	name := t.name
	var args []query.Arg[int64]
	for _, field := range t.fields {
		if field != "" {
			args = append(args, query.Mut(query.Field[int64](a.tx.Component(name), field)))
		}
	}
	keys := t.where(nil)
	a.note("loop over the fields of %s {", name)
	defer a.note("}")
	for e, row := range query.NewList(args...).All(a.tx) {
		t, k := a.m.tables[name], keys[0]
		keys = keys[1:]
		a.same("the loop's next entity", e, k.From)
		r, live := t.rows[k]
		field := a.IntN(len(args))
		switch {
		case a.oneIn(2 + len(t.rows)/2):
			a.act(1)
		case live:
			a.same("the loop's field", *row.Get(field), r.values[field])
			r.values[field] = a.values(t)[field]
			*row.Get(field) = r.values[field]
			a.record(t, k, r.values)
		}
		if a.failure != nil {
			return
		}
	}
	a.same("the rows that the loop left out", len(keys), 0)
}

// mutateInParallel gives the rows of those with a position a value that the body works out from it, through its view.
func mutateInParallel[T any](a *actor, name string, h store.Component[T], c codec[T]) {
	salt := a.Int64N(4)
	a.note("parallel loop over %s, with %d", name, salt)
	query.New1(query.Mut(h)).Where(query.With(positions, 0)).Parallel(a.tx, func(view *store.Tx, chunk query.Chunk1[T]) {
		for i, e := range chunk.Entities() {
			p, _ := positions.Get(view, e)
			c.write(&chunk.Get()[i], 1, (p.A+p.B+salt)%4)
		}
	})
	t := a.m.tables[name]
	for k, r := range t.rows {
		if p, ok := a.m.tables["position"].rows[k]; ok {
			a.record(t, k, values{r.values[0], (p.values[0] + p.values[1] + salt) % 4})
		}
	}
}

// loopDown checks the order of a tree. The world keeps that between loops, and must notice when it is out of date.
func (a *actor) loopDown() {
	a.note("loop down")
	parents := map[entity]entity{}
	for k := range a.m.tables["child_of"].rows {
		parents[k.From] = k.To
	}
	depth := func(e entity) (n int) {
		for ; e != 0; e = parents[e] {
			n++
		}
		return n
	}
	t := a.m.tables["position"]
	want := t.where(func(k key, _ row) bool { return parents[k.From] != 0 })
	slices.SortStableFunc(want, func(x, y key) int { return cmp.Compare(depth(x.From), depth(y.From)) })

	var got []key
	for e, row := range query.New1(query.Mut(positions).At(0)).Where(query.Related(childOf, 0, 1).Down()).All(a.tx) {
		a.same("the loop's parent", row.Entity(1), parents[e])
		got = append(got, key{From: e})
		row.Get().B = int64(len(got) % 4)
	}
	a.same("the order of the tree", got, want)
	for i, k := range want {
		a.record(t, k, values{t.rows[k].values[0], int64((i + 1) % 4)})
	}
}
