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
func grow(f frame) {
	season := 1 + 0.6*math.Sin(2*math.Pi*float64(f.now)/year)
	for _, row := range groves.All(f.tx) {
		g := row.Get()
		g.Ripe = min(g.Ripe+g.Growth*season, g.Growth*ripeFor)
	}

	withered := query.New(query.Compare(grove, 0, "withers", query.LessOrEqual, f.now))
	if batch.For(withered).Despawn().Submit(f.tx) == 0 {
		return
	}
	for home := range villages.All(f.tx) {
		for range grovesPerVillage - grovesOf.Pin(1, home).Count(f.tx) {
			spawnGrove(f, home)
		}
	}
}

// spawnGrove makes a grove within a walk of a village. Each is a golden angle from the last, like a sunflower's seeds.
func spawnGrove(f frame, home store.Entity) {
	at, _ := position.Get(f.tx, home)
	v, _ := village.Get(f.tx, home)
	v.Groves++
	village.Set(f.tx, home, v)
	angle := float64(v.Groves+int(home)) * 2 * math.Pi / (math.Phi * math.Phi)
	growth := 1.25 * float64(v.Beds) / portionLasts / grovesPerVillage // a little more than a full village eats
	f.tx.Spawn(
		position.Of(at.towards(angle, float64(f.between(100, 180)))),
		grove.Of(Grove{
			Food:    f.pick(foods.Entities(f.tx)),
			Ripe:    growth * ripeFor,
			Growth:  growth,
			Withers: f.now + f.between(year/2, year),
		}),
		belongsTo.To(home, tag{}),
	)
}
