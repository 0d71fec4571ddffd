package main

import (
	"math"
	"math/rand/v2"

	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// Everything that the colony remembers is one of these types, and each is a table in the file.
var (
	types = schema.New()

	position = store.Define[Position](types, "position")
	village  = store.Define[Village](types, "village")
	grove    = store.Define[Grove](types, "grove")
	food     = store.Define[tag](types, "food")
	villager = store.Define[Villager](types, "villager", schema.Tracked)
	child    = store.Define[tag](types, "child")
	belly    = store.Define[Belly](types, "belly")
	errand   = store.Define[Errand](types, "errand")

	// Homes, of villagers and of groves. Restrict keeps a village from being despawned while it has any.
	belongsTo = relations.Define[tag](types, "belongs_to", schema.Tree, schema.Restrict)
	// Families.
	childOf = relations.Define[tag](types, "child_of", schema.Tree)
	married = relations.Define[tag](types, "married", schema.Symmetric)
	// Inventories: an edge from a villager or a village to a kind of food.
	holds = relations.Define[Stack](types, "holds")

	clock  = store.DefineResource[Clock](types, "clock")
	random = store.DefineResource[rand.PCG](types, "random")
	census = store.DefineResource[Census](types, "census")
)

type tag struct{}

// A Position is a point on the map.
type Position struct{ X, Y float64 }

// A Village has room for so many villagers, and has had so many groves.
type Village struct{ Beds, Groves int }

// A Grove grows one kind of food until it withers.
type Grove struct {
	Food    store.Entity
	Ripe    float64 // portions
	Growth  float64 // portions a tick, over a whole year
	Withers int     // the tick at which it does
}

// A Villager lives from one tick to another, unless hunger comes first.
type Villager struct{ Born, Dies int }

// A Belly holds the number of ticks until a villager starves.
type Belly struct{ Lasts int }

// An Errand is a place to walk to, and the ticks left to spend there.
type Errand struct {
	Place store.Entity
	At    Position
	Stay  int
}

// A Stack is an amount of food, in portions.
type Stack struct{ Amount int }

// A Clock counts the ticks so far.
type Clock struct{ Tick int }

// A Census counts what has happened since the founding.
type Census struct{ Births, Weddings, Deaths int }

// towards returns the point at a distance from p, in the direction of an angle.
func (p Position) towards(angle, distance float64) Position {
	sin, cos := math.Sincos(angle)
	return Position{p.X + cos*distance, p.Y + sin*distance}
}

func (p Position) distance(to Position) float64 { return math.Hypot(to.X-p.X, to.Y-p.Y) }

func (p Position) angle(to Position) float64 { return math.Atan2(to.Y-p.Y, to.X-p.X) }
