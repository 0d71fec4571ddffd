package main

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/store"
)

// BenchmarkAgedTick compares the server's tick after 10 million ids with its first ticks. The two arenas take turns,
// so that a busy machine slows both. The clients' own work is not timed.
//
//	go test ./examples/arena -run '^$' -bench AgedTick -benchtime 200x
func BenchmarkAgedTick(b *testing.B) {
	open := func() game {
		s := small(b)
		s.monsters = 50_000
		s.players = 8
		g := start(b, s)
		g.step()
		return g
	}
	aged := open()
	aged.useIDs(10_000_000)
	young := open()
	for range 2 * framesKept { // until clients are firing, and the history is full
		young.timeTick()
		aged.timeTick()
	}

	var youngTimes, agedTimes []time.Duration
	for b.Loop() {
		youngTimes = append(youngTimes, young.timeTick())
		agedTimes = append(agedTimes, aged.timeTick())
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(medianMilliseconds(youngTimes), "first-ms")
	b.ReportMetric(medianMilliseconds(agedTimes), "aged-ms")
	b.ReportMetric(medianMilliseconds(agedTimes)/medianMilliseconds(youngTimes), "aged/first")
	young.audit()
	aged.audit()
}

func medianMilliseconds(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

func (g game) timeTick() time.Duration {
	requests := g.clients.requests()
	began := time.Now()
	packets := g.step(requests...)
	took := time.Since(began)
	g.clients.deliver(packets)
	return took
}

// useIDs plays until a living monster has an id above some number. Shots, deaths, loot and new monsters come frame by
// frame as in a real game, so the living end up spread thinly among dead ids. To save time it sends no packets, puts
// many frames in one Update, and moves the monsters once for all of those, by a long step.
func (g game) useIDs(ids store.Entity) {
	const framesPerUpdate = 100
	ctx := g.t.Context()
	r := rand.New(rand.NewPCG(1, 1))
	var living []store.Entity
	for len(living) == 0 || slices.Max(living) < ids {
		targets := map[store.Entity][]sighting{}
		for _, c := range g.clients {
			var p packet
			g.read(func(tx *store.Tx) { p.addEverything(tx, g.sessions[c.player]) })
			targets[c.player] = slices.DeleteFunc(p.bodies, func(s sighting) bool { return s.body.Look != monsterLook })
		}
		testkit.Must(g.t, g.world.Update(ctx, func(tx *store.Tx) error {
			for range framesPerUpdate {
				var requests []request
				for _, c := range g.clients {
					target := targets[c.player][r.IntN(len(targets[c.player]))]
					aims := aimVolley(r, target.entity, target.body.Vec)
					requests = append(requests, request{player: c.player, saw: g.frame, aims: aims})
				}
				if err := g.play(ctx, tx, requests); err != nil {
					return err
				}
			}
			for _, row := range movers.All(tx) {
				b, step := row.Get()
				b.X = wrap(b.X + framesPerUpdate*step.X)
				b.Y = wrap(b.Y + framesPerUpdate*step.Y)
			}
			living = monsters.Entities(tx)
			return nil
		}))
		testkit.Must(g.t, g.rememberFrame(ctx))
	}
	testkit.Must(g.t, g.world.Sync(ctx))
	slices.Sort(living)
	g.read(func(tx *store.Tx) {
		g.t.Logf("%+v; the monsters' ids have the median %d and the maximum %d",
			score.Get(tx), living[len(living)/2], slices.Max(living))
	})
}
