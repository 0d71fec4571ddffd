package main

import (
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/sqlecs/sqlecs/store"
)

// A client is a simulated player. It knows only what packets have told it.
type client struct {
	player store.Entity
	rand   *rand.Rand
	frame  int          // the newest that it has
	views  map[int]view // of recent frames, since it cannot know which acknowledgements have arrived
}

// A view is what one player knows of one frame.
type view struct {
	bodies map[store.Entity]Body
	bag    map[store.Entity]bool
}

// receive applies a packet to a copy of the view that it is based on. The newest view would not do: a shot that has
// come and gone since the base is in no later packet, and would stay for ever.
func (c *client) receive(p packet) {
	if p.frame <= c.frame {
		return // a later packet has overtaken it
	}
	v := view{bodies: map[store.Entity]Body{}, bag: map[store.Entity]bool{}}
	maps.Copy(v.bodies, c.views[p.base].bodies)
	maps.Copy(v.bag, c.views[p.base].bag)
	for _, seen := range p.bodies {
		v.bodies[seen.entity] = seen.body
	}
	for _, e := range p.gone {
		delete(v.bodies, e)
	}
	for _, e := range p.gained {
		v.bag[e] = true
	}
	for _, e := range p.lost {
		delete(v.bag, e)
	}
	c.frame = p.frame
	c.views[p.frame] = v
	maps.DeleteFunc(c.views, func(frame int, _ view) bool { return frame <= c.frame-framesKept })
}

// act fires a volley at a random monster, and now and then sells the newest item in the bag.
func (c *client) act() request {
	r := request{player: c.player, saw: c.frame}
	v := c.views[c.frame]
	var targets []store.Entity
	for e, b := range v.bodies {
		if b.Look == monsterLook {
			targets = append(targets, e)
		}
	}
	if len(targets) > 0 {
		slices.Sort(targets) // the order of a map would spoil the seed
		target := targets[c.rand.IntN(len(targets))]
		r.aims = aimVolley(c.rand, v.bodies[target].Vec)
	}
	if len(v.bag) > 0 && c.rand.IntN(100) == 0 {
		r.sell = slices.Max(slices.Collect(maps.Keys(v.bag)))
	}
	return r
}

// aimVolley scatters shots around a monster, so that about half of them hit.
func aimVolley(r *rand.Rand, at Vec) []Vec {
	aims := make([]Vec, volley)
	for i := range aims {
		aims[i] = at.scatter(r, 1.25*monsterSize)
	}
	return aims
}
