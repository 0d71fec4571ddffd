package modeltest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// The main model has small worlds, so that it can try everything. This one tries a few things on worlds with enough
// leaves for several levels of branches, and with ids that lie in clusters of any size and density.

var (
	islands = schema.New()
	gold    = store.Define[int64](islands, "gold")
	wage    = store.Define[int64](islands, "wage")
	serves  = relations.Define[struct{}](islands, "serves")
)

// An islander is what an entity should have. A zero stands for no row.
type islander struct {
	gold, wage int64
	lord       store.Entity
}

type islanders map[store.Entity]islander

func readIslanders(tx *store.Tx) islanders {
	all := islanders{}
	for _, e := range query.New().Entities(tx) {
		var one islander
		one.gold, _ = gold.Get(tx, e)
		one.wage, _ = wage.Get(tx, e)
		for _, lord := range serves.Targets(tx, e) {
			one.lord = lord
		}
		all[e] = one
	}
	return all
}

type archipelago struct {
	*rand.Rand
	want      islanders
	widestGap int // in bits
}

func (a *archipelago) spawnCluster(tx *store.Tx) {
	gap := a.Int64N(1 << (a.widestGap - a.IntN(4)))
	skipIDs(tx, store.Entity(gap))
	widestStep := int64(1) << a.IntN(1+a.IntN(a.widestGap))
	for range 1 + a.IntN(1+a.IntN(3000)) {
		skipIDs(tx, store.Entity(a.Int64N(widestStep)))
		a.want[tx.Spawn(gold.Of(1))] = islander{gold: 1}
	}
}

// stretch returns some living entities that follow one another, in order.
func (a *archipelago) stretch() []store.Entity {
	all := slices.Sorted(maps.Keys(a.want))
	all = all[a.IntN(len(all)):]
	return all[:1+a.IntN(len(all))]
}

// some returns a stretch of the living entities, or a part of one, in order.
func (a *archipelago) some() []store.Entity {
	all := a.stretch()
	percent := []int{100, 95, 50, 5}[a.IntN(4)]
	return slices.DeleteFunc(all, func(store.Entity) bool { return a.IntN(100) >= percent })
}

func (a *archipelago) hire(tx *store.Tx) {
	hired := a.some()
	for _, e := range hired {
		one := a.want[e]
		serves.Remove(tx, e, one.lord)
		one.wage = 1 + a.Int64N(9)
		one.lord = hired[a.IntN(len(hired))]
		wage.Set(tx, e, one.wage)
		serves.Set(tx, e, one.lord, struct{}{})
		a.want[e] = one
	}
}

func (a *archipelago) pay(tx *store.Tx) {
	for _, row := range query.New2(query.Mut(gold), query.Read(wage)).All(tx) {
		has, earns := row.Get()
		*has += *earns
	}
	for e, one := range a.want {
		one.gold += one.wage
		a.want[e] = one
	}
}

func (a *archipelago) despawn(tx *store.Tx) {
	for _, e := range a.some() {
		tx.Despawn(e)
		delete(a.want, e)
	}
	for e, one := range a.want {
		if _, alive := a.want[one.lord]; !alive {
			one.lord = 0
			a.want[e] = one
		}
	}
}

// robOutside returns SQL that takes the gold from a stretch of entities.
func (a *archipelago) robOutside() string {
	all := a.stretch()
	for _, e := range all {
		one := a.want[e]
		one.gold = -1
		a.want[e] = one
	}
	return fmt.Sprintf("UPDATE gold SET value = -1 WHERE entity BETWEEN %d AND %d", all[0], all[len(all)-1])
}

func expectIslanders(t *testing.T, when string, tx *store.Tx, want islanders) {
	t.Helper()
	if got := readIslanders(tx); !maps.Equal(got, want) {
		t.Fatalf("%s, the %d entities differ from the %d that there should be", when, len(got), len(want))
	}
}

func TestIrregularClustersOfIDs(t *testing.T) {
	for seed := range uint64(3 * testkit.Seeds()) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			options := [][]store.Option{nil, {store.WriteBehind(time.Hour)}, {store.CacheLimit(1 << 20)}}[seed%3]
			playArchipelago(t, rand.New(rand.NewPCG(seed, 1)), worldtest.Open(t, islands, options...))
		})
	}
}

func playArchipelago(t *testing.T, random *rand.Rand, w *worldtest.World) {
	a := &archipelago{Rand: random, want: islanders{}, widestGap: 12 + random.IntN(16)}
	var saved []islanders
	for round := range 4 {
		w.Write(func(tx *store.Tx) {
			for _, step := range []func(*store.Tx){a.spawnCluster, a.spawnCluster, a.hire, a.pay, a.despawn, a.spawnCluster} {
				step(tx)
			}
			tx.SaveSnapshot(fmt.Sprint("round ", round))
		})
		saved = append(saved, maps.Clone(a.want))
		testkit.Shell(t, w.Path, a.robOutside())
		w.Read(func(tx *store.Tx) { expectIslanders(t, "after a round", tx, a.want) })
		if random.IntN(2) == 0 {
			w.Reopen()
		}
	}
	round := random.IntN(len(saved))
	past, err := w.LoadSnapshot(t.Context(), fmt.Sprint("round ", round))
	testkit.Must(t, err)
	testkit.Must(t, past.View(t.Context(), func(tx *store.Tx) error {
		expectIslanders(t, "in a snapshot", tx, saved[round])
		return nil
	}))
	w.Write(func(tx *store.Tx) { tx.Revert(past) })
	w.Verify(func(tx *store.Tx) { expectIslanders(t, "after a revert", tx, saved[round]) })
}
