package main

import (
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

// wall is the distance from the centre of the arena to each of its four sides.
const wall = 500

var movers = query.New2(query.Mut(body), query.Read(velocity))

// move takes monsters and shots one step. What leaves by one side comes back by the other.
func move(tx *store.Tx) {
	for chunk := range movers.Chunks(tx) {
		moving, steps := chunk.Get()
		for i := range moving {
			moving[i].X = wrap(moving[i].X + steps[i].X)
			moving[i].Y = wrap(moving[i].Y + steps[i].Y)
		}
	}
}

func wrap(x float64) float64 {
	switch {
	case x > wall:
		return x - 2*wall
	case x < -wall:
		return x + 2*wall
	}
	return x
}
