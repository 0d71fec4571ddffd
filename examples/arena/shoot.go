package main

import "github.com/sqlecs/sqlecs/store"

const (
	volley      = 25 // the most shots in one request
	shotFlight  = 4  // frames
	monsterSize = 1  // a radius
)

// fire spawns the shots of a request. The monsters have moved on since the shooter took aim, so each shot is judged
// against then, the frame that the shooter saw.
func fire(tx, then *store.Tx, tower Vec, r request) {
	lands := expiry.Of(expiryAfter(tx, shotFlight))
	for _, aim := range r.aims[:min(len(r.aims), volley)] {
		if !tower.reaches(aim) {
			continue
		}
		fired := Shot{Shooter: r.player, Victim: monsterAt(then, aim)}
		step := Vec{(aim.X - tower.X) / shotFlight, (aim.Y - tower.Y) / shotFlight}
		tx.Spawn(shot.Of(fired), body.Of(Body{tower, shotLook}), velocity.Of(step), lands)
		score.Edit(tx, func(s *Score) { s.Shots++ })
	}
}

// monsterAt returns the oldest monster that covers a point, or 0.
func monsterAt(tx *store.Tx, at Vec) store.Entity {
	for e, b := range space.Within(tx, Body{Vec: at}, monsterSize) {
		if b.Look == monsterLook {
			return e
		}
	}
	return 0
}

// strike observes the shots that go. The victim may have died meanwhile.
func strike(tx *store.Tx, _ store.Entity, landed Shot) {
	hit := health.Edit(tx, landed.Victim, func(h *Health) {
		h.Points--
		h.Attacker = landed.Shooter
	})
	if hit {
		score.Edit(tx, func(s *Score) { s.Hits++ })
	}
}
