package main

import (
	"math"

	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

const (
	stride = 2.2
	nearby = 18
)

var (
	walkers = query.New2(query.Mut(position), query.Mut(errand))
	// Each of these is a villager, target 0, who is done at a place, and the villager's home, target 1.
	finished = query.New1(query.Read(errand).At(0)).Where(
		query.Compare(errand, 0, "stay", query.LessOrEqual, 0), query.Related(belongsTo, 0, 1))
)

// walk moves every villager. It is the hot loop, so it takes them by chunks, as plain slices.
func walk(f frame) {
	for chunk := range walkers.Chunks(f.tx) {
		positions, errands := chunk.Get()
		for i, p := range positions {
			e := &errands[i]
			distance := p.distance(e.At)
			heading := p.angle(e.At)
			if distance < nearby {
				e.Stay--
				heading += math.Pi/2 + f.rand.NormFloat64() - 0.5*distance/nearby // mill about
			} else {
				// Keeping to one side parts the way out from the way back, and the ground bends both.
				heading += 0.3 + 0.35*math.Sin(p.X/37)*math.Cos(p.Y/43) + 0.1*f.rand.NormFloat64()
			}
			positions[i] = p.towards(heading, stride)
		}
	}
}

// errandTo returns the errand of going to a place and spending a little while there.
func errandTo(f frame, place store.Entity) Errand {
	at, _ := position.Get(f.tx, place)
	return Errand{Place: place, At: at, Stay: f.between(8, 30)}
}
