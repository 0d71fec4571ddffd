package main

import (
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

var expiring = query.New1(query.Read(expiry))

// expire despawns the shots that have landed, and the loot that no one has sold in time.
func expire(tx *store.Tx) {
	now := clock.Get(tx).Frame
	for e, row := range expiring.All(tx) {
		if row.Get().Frame <= now {
			tx.Despawn(e)
		}
	}
}

func expiryAfter(tx *store.Tx, frames int) Expiry { return Expiry{clock.Get(tx).Frame + frames} }
