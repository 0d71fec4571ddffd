package main

import "github.com/sqlecs/sqlecs/store"

// lootLasts is the number of frames in which loot can be sold.
const lootLasts = 40

// dieIfSpent observes changes of health, so a monster dies in the same way whatever hurt it: a shot, or an UPDATE in
// the sqlite3 shell. Its last attacker gets its equipment. If there is none, the equipment is despawned with it.
func dieIfSpent(tx *store.Tx, monster store.Entity, _, now Health) {
	if now.Points > 0 {
		return
	}
	if tx.Alive(now.Attacker) {
		for _, loot := range carriedBy.Children(tx, monster) {
			carriedBy.Set(tx, loot, now.Attacker, tag{})
			expiry.Set(tx, loot, expiryAfter(tx, lootLasts))
		}
	}
	tx.Despawn(monster)
	score.Edit(tx, func(s *Score) { s.Kills++ })
}
