package main

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

// BenchmarkAgedTick compares the server's tick after 10 million ids with its first ticks. The two arenas take turns,
// so that a busy machine slows both. The clients' own work is not timed.
//
//	go test ./examples/arena -run '^$' -bench AgedTick -benchtime 100x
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

// A pace is how much happens in one frame of play, on average.
type pace struct{ shots, kills, trades float64 }

// measurePace plays a new game for a while.
func (g game) measurePace() (p pace) {
	const frames = 60
	for range frames {
		g.timeTick()
	}
	g.read(func(tx *store.Tx) {
		total := score.Get(tx)
		p.shots = float64(total.Shots) / frames
		p.kills = float64(total.Kills) / frames
		p.trades = float64(query.New(query.With(trade, 0)).Count(tx)) / frames
	})
	return p
}

// useIDs ages a new game until it has used some number of ids. Playing that long would take many minutes, so it only
// spawns and despawns, frame by frame and at the pace of real play: shots come and go, random monsters are replaced,
// and trades stay. That leaves the living spread thinly among dead ids, as play does.
func (g game) useIDs(ids store.Entity) {
	const framesPerUpdate = 100
	ctx := g.t.Context()
	perFrame := g.measurePace()
	r := rand.New(rand.NewPCG(1, 1))
	draw := func(average float64) int { return int(average + r.Float64()) }

	var newest store.Entity
	passFrames := func(tx, prefabs *store.Tx) {
		living := monsters.Entities(tx)
		var shots []store.Entity
		for range framesPerUpdate {
			for range draw(perFrame.shots) {
				// Only the components that shots share with monsters leave gaps that last.
				newest = tx.Spawn(body.Of(Body{Look: shotLook}), velocity.Of(Vec{}))
				shots = append(shots, newest)
			}
			for range draw(perFrame.trades) {
				tx.Spawn(trade.Of(Trade{}))
			}
			for range draw(perFrame.kills) {
				tx.Despawn(living[r.IntN(len(living))])
			}
			spawnMonsters(tx, prefabs, g.population)
		}
		for _, e := range shots {
			tx.Despawn(e)
		}
	}
	for newest < ids {
		testkit.Must(g.t, g.world.Update(ctx, func(tx *store.Tx) error {
			return g.prefabs.View(ctx, func(prefabs *store.Tx) error {
				passFrames(tx, prefabs)
				return nil
			})
		}))
	}
	testkit.Must(g.t, g.world.Sync(ctx))
	g.read(func(tx *store.Tx) {
		living := slices.Sorted(slices.Values(monsters.Entities(tx)))
		g.t.Logf("at %+v a frame, the monsters' ids have the quartiles %d, %d and %d",
			perFrame, living[len(living)/4], living[len(living)/2], living[3*len(living)/4])
	})
}
