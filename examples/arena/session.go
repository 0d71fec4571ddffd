package main

import (
	"context"
	"math/rand/v2"

	"github.com/sqlecs/sqlecs/store"
)

// sight is how far a player sees and shoots.
const sight = 100

// A session is what the server knows of a connected client. It is not saved.
type session struct {
	player       store.Entity
	tower        Vec // where the player stands
	acknowledged int // the newest frame that the client is known to have
}

// join connects the player of a name, who is spawned the first time.
func (s *server) join(ctx context.Context, name string) (player store.Entity, err error) {
	err = s.world.Update(ctx, func(tx *store.Tx) error {
		var known bool
		player, known = tx.Lookup(name)
		if !known {
			random.Edit(tx, func(source *rand.PCG) {
				tower := Vec{}.scatter(rand.New(source), wall-sight)
				player = tx.Spawn(store.Named(name), body.Of(Body{tower, playerLook}), purse.Of(Purse{}))
			})
		}
		standing, _ := body.Get(tx, player)
		tx.OnCommit(func() { s.sessions[player] = &session{player: player, tower: standing.Vec} })
		return nil
	})
	return player, err
}
