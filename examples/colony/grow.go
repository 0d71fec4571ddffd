package main

import (
	"math"

	"github.com/sqlecs/sqlecs/batch"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

const (
	year             = 2000 // ticks
	grovesPerVillage = 6
	ripeFor          = 300 // ticks; what no one picks by then rots
)

var (
	foods    = query.New(query.With(food, 0))
	villages = query.New(query.With(village, 0))
	groves   = query.New1(query.Mut(grove))
	grovesOf = query.New(query.With(grove, 0), query.Related(belongsTo, 0, 1))
)

// grow ripens the groves, faster in summer, and replaces those that wither. So the trails keep shifting.
func grow(t turn) {
	season := 1 + 0.6*math.Sin(2*math.Pi*float64(t.now)/year)
	for _, row := range groves.All(t.tx) {
		g := row.Get()
		g.Ripe = min(g.Ripe+g.Growth*season, g.Growth*ripeFor)
	}

	withered := query.New(query.Compare(grove, 0, "withers", query.LessOrEqual, t.now))
	if batch.For(withered).Despawn().Submit(t.tx) == 0 {
		return
	}
	for home := range villages.All(t.tx) {
		for range grovesPerVillage - grovesOf.Pin(1, home).Count(t.tx) {
			sprout(t, home)
		}
	}
}

// sprout makes a grove within a walk of a village. Each is a golden angle from the last, like a sunflower's seeds.
func sprout(t turn, home store.Entity) {
	at, _ := position.Get(t.tx, home)
	v, _ := village.Get(t.tx, home)
	v.Groves++
	village.Set(t.tx, home, v)
	angle := float64(v.Groves+int(home)) * 2 * math.Pi / (math.Phi * math.Phi)
	growth := 1.25 * float64(v.Beds) / portionLasts / grovesPerVillage // a little more than a full village eats
	t.tx.Spawn(
		position.Of(at.towards(angle, float64(t.between(100, 180)))),
		grove.Of(Grove{
			Food:    t.pick(foods.Entities(t.tx)),
			Ripe:    growth * ripeFor,
			Growth:  growth,
			Withers: t.now + t.between(year/2, year),
		}),
		belongsTo.To(home, tag{}),
	)
}
