package bench

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// Wolf-Sheep-Grass is a common agent model. In each tick the sheep, and then the wolves, act in random order: an
// animal steps to a neighbouring cell, spends energy, eats what is there, and may starve or breed. Then grass regrows.
// It is written twice, and both draw the same random numbers, so they must end in the same state.
const (
	meadowSide  = 100
	meadowCells = meadowSide * meadowSide
	meadowTicks = 100
	regrowth    = 10 // the ticks that eaten grass takes to grow again
)

type species struct {
	founders  int
	meal      int     // the energy that eating gives
	fertility float64 // the chance to breed in a tick
}

const sheep, wolves = 0, 1

var animals = [...]species{sheep: {1000, 5, 0.4}, wolves: {500, 13, 0.2}}

type Cell struct{ X, Y int }

func (c Cell) index() int { return c.Y*meadowSide + c.X }

func randomCell(rng *rand.Rand) Cell { return Cell{rng.IntN(meadowSide), rng.IntN(meadowSide)} }

func (c *Cell) wander(rng *rand.Rand) {
	c.X = (c.X + meadowSide - 1 + rng.IntN(3)) % meadowSide
	c.Y = (c.Y + meadowSide - 1 + rng.IntN(3)) % meadowSide
}

// A census sums up the state of a meadow.
type census struct {
	animals              [2]int
	energy, cells, grass int
}

var (
	pasture = schema.New()
	cell    = store.Define[Cell](pasture, "cell")
	energy  = store.Define[int](pasture, "energy")
	grass   = store.Define[int](pasture, "grass") // the ticks until it has grown
	kinds   = [...]store.Component[Tag]{
		sheep:  store.Define[Tag](pasture, "sheep"),
		wolves: store.Define[Tag](pasture, "wolf"),
	}

	lawn  = query.New1(query.Mut(grass))
	herds = [...]query.Query2[Cell, int]{
		sheep:  query.New2(query.Read(cell), query.Read(energy)).Where(query.With(kinds[sheep], 0)),
		wolves: query.New2(query.Read(cell), query.Read(energy)).Where(query.With(kinds[wolves], 0)),
	}
)

// A meadow is the model on a world.
type meadow struct {
	rng     *rand.Rand
	patches [meadowCells]store.Entity
	prey    [meadowCells][]store.Entity // the sheep in each cell, while the wolves act
}

func (m *meadow) found(tx *store.Tx) {
	for i := range m.patches {
		m.patches[i] = tx.Spawn(grass.Of(m.rng.IntN(2) * m.rng.IntN(regrowth)))
	}
	for kind, s := range animals {
		for range s.founders {
			tx.Spawn(kinds[kind].Of(Tag{}), cell.Of(randomCell(m.rng)), energy.Of(1+m.rng.IntN(2*s.meal)))
		}
	}
}

func (m *meadow) tick(tx *store.Tx) {
	m.act(tx, sheep)
	for i := range m.prey {
		m.prey[i] = m.prey[i][:0]
	}
	for e, row := range herds[sheep].All(tx) {
		at, _ := row.Get()
		m.prey[at.index()] = append(m.prey[at.index()], e)
	}
	m.act(tx, wolves)
	for _, row := range lawn.All(tx) {
		if wait := row.Get(); *wait > 0 {
			*wait--
		}
	}
}

func (m *meadow) act(tx *store.Tx, kind int) {
	herd := herds[kind].Entities(tx)
	shuffle(m.rng, herd)
	for _, e := range herd {
		var at Cell
		cell.Edit(tx, e, func(c *Cell) {
			c.wander(m.rng)
			at = *c
		})
		left, _ := energy.Get(tx, e)
		left--
		if m.eat(tx, kind, at.index()) {
			left += animals[kind].meal
		}
		if left <= 0 {
			tx.Despawn(e)
			continue
		}
		if m.rng.Float64() < animals[kind].fertility {
			left /= 2
			tx.Spawn(kinds[kind].Of(Tag{}), cell.Of(at), energy.Of(left))
		}
		energy.Set(tx, e, left)
	}
}

func (m *meadow) eat(tx *store.Tx, kind, at int) bool {
	if kind == sheep {
		wait, _ := grass.Get(tx, m.patches[at])
		if wait == 0 {
			grass.Set(tx, m.patches[at], regrowth)
		}
		return wait == 0
	}
	last := len(m.prey[at]) - 1
	if last < 0 {
		return false
	}
	tx.Despawn(m.prey[at][last])
	m.prey[at] = m.prey[at][:last]
	return true
}

func (m *meadow) census(tx *store.Tx) (c census) {
	for kind, herd := range herds {
		for _, row := range herd.All(tx) {
			at, left := row.Get()
			c.animals[kind]++
			c.energy += *left
			c.cells += at.index()
		}
	}
	for _, patch := range m.patches {
		wait, _ := grass.Get(tx, patch)
		c.grass += wait
	}
	return c
}

type animal struct {
	at     Cell
	energy int
	dead   bool
}

// A plainMeadow is the model on slices.
type plainMeadow struct {
	rng   *rand.Rand
	grass [meadowCells]int
	herds [2][]animal // in the order of birth
	prey  [meadowCells][]int
	order []int
}

func (m *plainMeadow) found() {
	for i := range m.grass {
		m.grass[i] = m.rng.IntN(2) * m.rng.IntN(regrowth)
	}
	for kind, s := range animals {
		for range s.founders {
			m.herds[kind] = append(m.herds[kind], animal{at: randomCell(m.rng), energy: 1 + m.rng.IntN(2*s.meal)})
		}
	}
}

func (m *plainMeadow) tick() {
	m.act(sheep)
	for i := range m.prey {
		m.prey[i] = m.prey[i][:0]
	}
	for i, a := range m.herds[sheep] {
		if !a.dead {
			m.prey[a.at.index()] = append(m.prey[a.at.index()], i)
		}
	}
	m.act(wolves)
	for kind, herd := range m.herds {
		m.herds[kind] = slices.DeleteFunc(herd, func(a animal) bool { return a.dead })
	}
	for i, wait := range &m.grass {
		if wait > 0 {
			m.grass[i]--
		}
	}
}

func (m *plainMeadow) act(kind int) {
	m.order = m.order[:0]
	for i := range m.herds[kind] {
		m.order = append(m.order, i)
	}
	shuffle(m.rng, m.order)
	for _, i := range m.order {
		a := &m.herds[kind][i]
		a.at.wander(m.rng)
		a.energy--
		if m.eat(kind, a.at.index()) {
			a.energy += animals[kind].meal
		}
		if a.energy <= 0 {
			a.dead = true
			continue
		}
		if m.rng.Float64() < animals[kind].fertility {
			a.energy /= 2
			m.herds[kind] = append(m.herds[kind], *a)
		}
	}
}

func (m *plainMeadow) eat(kind, at int) bool {
	if kind == sheep {
		grown := m.grass[at] == 0
		if grown {
			m.grass[at] = regrowth
		}
		return grown
	}
	last := len(m.prey[at]) - 1
	if last < 0 {
		return false
	}
	m.herds[sheep][m.prey[at][last]].dead = true
	m.prey[at] = m.prey[at][:last]
	return true
}

func (m *plainMeadow) census() (c census) {
	for kind, herd := range m.herds {
		for _, a := range herd {
			c.animals[kind]++
			c.energy += a.energy
			c.cells += a.at.index()
		}
	}
	for _, wait := range m.grass {
		c.grass += wait
	}
	return c
}

// BenchmarkWolfSheepGrass sets a tick of the model, as one Update under write-behind, against one on plain slices.
func BenchmarkWolfSheepGrass(b *testing.B) {
	var ours, theirs census
	compare(b, meadowTicks, 3, func() (took time.Duration) {
		w, err := store.Open(ctx, newPath(b), pasture, store.WriteBehind(time.Hour))
		testkit.Must(b, err)
		m := &meadow{rng: random()}
		update(b, w, m.found)
		for range meadowTicks {
			took += update(b, w, m.tick)
		}
		view(b, w, func(tx *store.Tx) { ours = m.census(tx) })
		testkit.Must(b, w.Close())
		return took
	}, func() time.Duration {
		m := &plainMeadow{rng: random()}
		m.found()
		took := timed(func() {
			for range meadowTicks {
				m.tick()
			}
		})
		theirs = m.census()
		return took
	})
	expect(b, ours, theirs)
	expect(b, ours.animals[sheep] > 0 && ours.animals[wolves] > 0, true)
}
