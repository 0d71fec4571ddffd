package store_test

import (
	"math/big"
	"testing"

	wt "github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// A satchel has each sort of memory that can be edited in place.
type satchel struct {
	Bytes  []byte
	Crew   []store.Entity
	Counts map[string][]int
	Limit  *int
	Gold   big.Int
	Slots  [1]*point
	Loose  []any
	Key    *sealed
}

// sealed marshals itself as bytes alone.
type sealed struct{ bytes []byte }

func (s *sealed) MarshalBinary() ([]byte, error) { return s.bytes, nil }

func (s *sealed) UnmarshalBinary(bytes []byte) error {
	s.bytes = bytes
	return nil
}

func newSatchel() satchel {
	return satchel{
		[]byte{1}, []store.Entity{1}, map[string][]int{"a": {1}}, new(1), *big.NewInt(1), [1]*point{{}},
		[]any{map[string]any{"a": 1.0}}, &sealed{[]byte{1}},
	}
}

func (s *satchel) scribble() {
	s.Bytes[0]++
	s.Crew[0]++
	s.Counts["a"][0]++
	*s.Limit++
	s.Gold.Bits()[0]++
	s.Slots[0].X++
	s.Key.bytes[0]++
	s.Loose[0].(map[string]any)["a"] = 2.0
}

func scribbleOnRecord(r store.Record) {
	r["bytes"].([]byte)[0]++
	r["crew"].([]store.Entity)[0]++
	r["limit"] = 9
}

func TestAValueSharesNothingWithItsCaller(t *testing.T) {
	s := schema.New()
	bag := store.Define[satchel](s, "bag")
	shared := store.DefineResource[satchel](s, "shared")
	w := wt.Open(t, s)
	w.Write(func(tx *store.Tx) {
		v := newSatchel()
		bag.Set(tx, tx.Spawn(), v)
		shared.Set(tx, v)
		part := bag.Of(v)
		v.scribble()
		tx.Spawn(part)

		records := tx.Component("bag")
		r, _ := records.Get(tx, 1)
		records.Set(tx, tx.Spawn(), r)
		part = records.Of(r)
		scribbleOnRecord(r)
		tx.Spawn(part)

		v, _ = bag.Get(tx, tx.Clone(1))
		v.scribble()
		v = shared.Get(tx)
		v.scribble()
		bag.Edit(tx, 2, func(s *satchel) { s.Counts["b"], v = nil, *s })
		delete(v.Counts, "b")
		v.scribble()
		bag.Edit(tx, 2, func(s *satchel) { delete(s.Counts, "b") })
	})
	w.Verify(func(tx *store.Tx) {
		for e := range store.Entity(5) {
			wt.Equal(t, wt.Value(bag.Get(tx, e+1)), newSatchel())
		}
		wt.Equal(t, shared.Get(tx), newSatchel())
	})
}

func TestAnEditInPlaceReachesNoSnapshotAndSurvivesNoRollback(t *testing.T) {
	s := schema.New()
	bag := store.Define[satchel](s, "bag")
	for name, edit := range map[string]func(*store.Tx){
		"Edit": func(tx *store.Tx) { bag.Edit(tx, 1, (*satchel).scribble) },
		"Record": func(tx *store.Tx) {
			tx.Component("bag").Edit(tx, 1, func(r *store.Record) { scribbleOnRecord(*r) })
		},
		"rows": func(tx *store.Tx) {
			for _, row := range query.New1(query.Mut(bag)).Pin(0, 1).All(tx) {
				row.Get().scribble()
			}
		},
		"chunks": func(tx *store.Tx) {
			for chunk := range query.New1(query.Mut(bag)).Chunks(tx) {
				chunk.Get()[0].scribble()
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := wt.Open(t, s)
			w.Write(func(tx *store.Tx) { tx.Clone(tx.Spawn(bag.Of(newSatchel()))) })
			w.Undo(edit)
			w.Read(func(before *store.Tx) {
				wt.Equal(t, wt.Value(bag.Get(before, 1)), newSatchel())
				w.Write(edit)
				wt.Equal(t, wt.Value(bag.Get(before, 1)), newSatchel())
			})
			w.Verify(func(tx *store.Tx) {
				wt.Equal(t, wt.Value(bag.Get(tx, 1)).Bytes, []byte{2})
				wt.Equal(t, wt.Value(bag.Get(tx, 2)), newSatchel())
			})
		})
	}
}
