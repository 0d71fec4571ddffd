package batch_test

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/sqlecs/sqlecs/batch"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
	wt "github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// A peerCase is a line of the third-party cases, whose worlds have the components a, b and c, and the relation r.
type peerCase struct {
	Case, Query  string
	World, After map[store.Entity]peerEntity
	OnAdd        string `json:"on_add"`
	OnRemove     string `json:"on_remove"`
	Error        bool
	Ops          []struct {
		Add, Remove, Relate, Unrelate string
		N                             int
		To                            store.Entity
	}
}

type peerEntity struct {
	A, B, C int // 0 if absent
	R       []store.Entity
}

func TestBatchesAgreeWithPeers(t *testing.T) {
	text, err := os.ReadFile(testkit.Shared(t, "cases/batch.jsonl"))
	testkit.Must(t, err)
	for line := range bytes.Lines(text) {
		var c peerCase
		testkit.Must(t, json.Unmarshal(line, &c))
		t.Run(c.Case, c.run)
	}
}

func (c peerCase) run(t *testing.T) {
	s := schema.New()
	by := map[string]store.Component[int]{}
	for _, name := range []string{"a", "b", "c"} {
		by[name] = store.Define[int](s, name)
	}
	r := relations.Define[tag](s, "r")
	w := wt.Open(t, s)
	w.Write(func(tx *store.Tx) {
		for range c.World {
			tx.Spawn()
		}
		for e, has := range c.World {
			for name, n := range map[string]int{"a": has.A, "b": has.B, "c": has.C} {
				if n != 0 {
					by[name].Set(tx, e, n)
				}
			}
			for _, to := range has.R {
				r.Set(tx, e, to, tag{})
			}
		}
	})
	modes := map[string]batch.Mode{"preserve": batch.Preserve, "replace": batch.Replace, "allow": batch.Allow}
	b := over(t, s, c.Query).OnAdd(modes[c.OnAdd]).OnRemove(modes[c.OnRemove])
	for _, op := range c.Ops {
		switch {
		case op.Add != "":
			b = b.Add(by[op.Add].Of(op.N))
		case op.Remove != "":
			b = b.Remove(by[op.Remove])
		case op.Relate != "":
			b = b.Add(r.To(op.To, tag{}))
		case op.Unrelate != "":
			b = b.Unrelate(r, op.To)
		default:
			b = b.Despawn()
		}
	}
	if err := submit(w, b); (err != nil) != c.Error {
		t.Fatalf("got the error %v", err)
	} else if c.Error {
		c.After = c.World
	}
	w.Verify(func(tx *store.Tx) {
		got := map[store.Entity]peerEntity{}
		for e := range query.New().All(tx) {
			n := func(name string) int { return wt.Value(by[name].Get(tx, e)) }
			got[e] = peerEntity{n("a"), n("b"), n("c"), r.Targets(tx, e)}
		}
		wt.Equal(t, got, c.After)
	})
}
