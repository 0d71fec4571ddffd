package main

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/sqlecs/sqlecs/store"
)

// A server runs the game. The game is all in world: after a restart, clients only have to join again.
type server struct {
	world      *store.World
	prefabs    *store.World
	population int
	confirm    func(receipt store.Entity, t Trade) // called on another goroutine

	frame    int
	history  map[int]*store.Snapshot   // the last framesKept frames
	sessions map[store.Entity]*session // by player
}

func openServer(ctx context.Context, s settings, confirm func(store.Entity, Trade)) (*server, error) {
	prefabs, err := openPrefabs(ctx)
	if err != nil {
		return nil, err
	}
	// A tick changes only memory. The file follows a little behind, always at the end of a whole tick.
	world, err := store.Open(ctx, s.path, types,
		store.WriteBehind(250*time.Millisecond),
		store.Observe(shot.OnRemove(strike), health.OnChange(dieIfSpent)),
		store.Logger(slog.Default()))
	if err != nil {
		return nil, errors.Join(err, prefabs.Close())
	}
	srv := &server{
		world:      world,
		prefabs:    prefabs,
		population: s.monsters,
		confirm:    confirm,
		history:    map[int]*store.Snapshot{},
		sessions:   map[store.Entity]*session{},
	}
	err = world.Update(ctx, func(tx *store.Tx) error {
		if random.Get(tx) == (rand.PCG{}) {
			random.Set(tx, *rand.NewPCG(s.seed, 1))
		}
		return nil
	})
	if err != nil {
		return nil, errors.Join(err, srv.close())
	}
	return srv, nil
}

// close saves the world. Closing a world closes its snapshots.
func (s *server) close() error { return errors.Join(s.world.Close(), s.prefabs.Close()) }

// tick makes the next frame, and returns a packet for each player who has joined.
func (s *server) tick(ctx context.Context, requests []request) (map[store.Entity]packet, error) {
	err := s.world.Update(ctx, func(tx *store.Tx) error {
		move(tx)
		return s.play(ctx, tx, requests)
	})
	if err != nil {
		return nil, err
	}
	if err := s.rememberFrame(ctx); err != nil {
		return nil, err
	}
	return s.packets(ctx)
}

// play is the part of a tick in which entities come and go.
func (s *server) play(ctx context.Context, tx *store.Tx, requests []request) error {
	clock.Edit(tx, func(c *Clock) { c.Frame++ })
	for _, r := range requests {
		from, joined := s.sessions[r.player]
		if !joined || !tx.Alive(r.player) {
			continue
		}
		seen, kept := s.history[r.saw]
		if !kept {
			continue // the client has no frame yet, or the request is too late to judge
		}
		from.acknowledged = max(from.acknowledged, r.saw)
		err := seen.View(ctx, func(then *store.Tx) error {
			fire(tx, then, from.tower, r)
			return nil
		})
		if err != nil {
			return err
		}
		s.sell(tx, r.player, r.sell)
	}
	expire(tx)
	tx.RunObservers() // shots strike and monsters die now, so that they are replaced in the same frame
	return s.prefabs.View(ctx, func(prefabs *store.Tx) error {
		spawnMonsters(tx, prefabs, s.population)
		return nil
	})
}

// rememberFrame adds the world as it is now to the history, and lets go of the oldest frame.
func (s *server) rememberFrame(ctx context.Context) error {
	snapshot, err := s.world.Snapshot(ctx)
	if err != nil {
		return err
	}
	err = snapshot.View(ctx, func(tx *store.Tx) error {
		s.frame = clock.Get(tx).Frame
		return nil
	})
	if err != nil {
		return errors.Join(err, snapshot.Close())
	}
	for frame, old := range s.history {
		if frame <= s.frame-framesKept || frame >= s.frame { // someone may have set the clock back
			err = errors.Join(err, old.Close())
			delete(s.history, frame)
		}
	}
	s.history[s.frame] = snapshot
	return err
}
