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
	for _, a := range r.aims[:min(len(r.aims), volley)] {
		if !tower.sees(&Body{Vec: a.at}) {
			continue
		}
		fired := Shot{Shooter: r.player}
		target, _ := body.Get(then, a.target)
		if target.Look == monsterLook && target.distance(a.at) <= monsterSize {
			fired.Victim = a.target
		}
		step := Vec{(a.at.X - tower.X) / shotFlight, (a.at.Y - tower.Y) / shotFlight}
		tx.Spawn(shot.Of(fired), body.Of(Body{tower, shotLook}), velocity.Of(step), lands)
		score.Edit(tx, func(s *Score) { s.Shots++ })
	}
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
