package main

import (
	"math"
	"math/rand/v2"

	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// Everything that outlasts a restart is one of these types, and each is a table in the file.
var (
	types = schema.New()

	body     = store.Define[Body](types, "body")
	velocity = store.Define[Vec](types, "velocity")
	health   = store.Define[Health](types, "health")
	shot     = store.Define[Shot](types, "shot")
	expiry   = store.Define[Expiry](types, "expiry")
	item     = store.Define[Item](types, "item")
	purse    = store.Define[Purse](types, "purse")
	trade    = store.Define[Trade](types, "trade")

	// From an item to the monster, player or other item that has it. Cascade makes it part of a prefab.
	carriedBy = relations.Define[tag](types, "carried_by", schema.Tree, schema.Cascade)

	clock  = store.DefineResource[Clock](types, "clock")
	random = store.DefineResource[rand.PCG](types, "random")
	score  = store.DefineResource[Score](types, "score")
)

// space finds bodies by their distance from a point.
var space = query.NewSpace(body)

type tag struct{}

// A Vec is a point, or a step in one frame.
type Vec struct{ X, Y float64 }

// A Body is what a client needs to draw an entity.
type Body struct {
	Vec
	Look Look
}

// A Look says what a body is.
type Look uint8

const (
	playerLook Look = iota
	monsterLook
	shotLook
)

// Health is what a monster can still take, and who hurt it last.
type Health struct {
	Points   int
	Attacker store.Entity
}

// A Shot hurts its victim when it expires. One that will miss has no victim.
type Shot struct{ Shooter, Victim store.Entity }

// An Expiry is the frame in which an entity is despawned.
type Expiry struct{ Frame int }

// An Item is a piece of equipment, worth so much gold.
type Item struct {
	Kind  string
	Worth int
}

// A Purse holds a player's gold.
type Purse struct{ Gold int }

// A Trade records a sale.
type Trade struct {
	Seller, Item store.Entity
	Price        int
}

// A Clock numbers the frames. A frame is the world as one tick leaves it, and the first is 1.
type Clock struct{ Frame int }

// A Score counts what has happened since the arena was made.
type Score struct{ Shots, Hits, Kills int }

// reaches reports whether a point is in sight of v. One with a NaN, which a client could send, is not.
func (v Vec) reaches(to Vec) bool { return math.Hypot(to.X-v.X, to.Y-v.Y) <= sight }

// scatter returns a random point that is within reach of v along both axes.
func (v Vec) scatter(r *rand.Rand, reach float64) Vec {
	return Vec{v.X + reach*(2*r.Float64()-1), v.Y + reach*(2*r.Float64()-1)}
}
