package modeltest

import (
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

// loop edits a component through Mut, while the body does other things.
func (a *actor) loop() {
	a.looping = true
	defer func() { a.looping = false }()
	switch a.IntN(4) {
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
	a.note("loop over %s, by chunks %v {", name, byChunks)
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
				r.values[1] = a.values(t)[1]
				if c.write(at(i), 1, r.values[1]); live {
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
