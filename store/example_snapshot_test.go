package store_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// docs/history.md quotes these examples.

// openTrack returns a world in memory with one runner, at the start.
func openTrack(ctx context.Context) (w *store.World, runner store.Entity) {
	w, err := store.Open(ctx, "", game)
	check(err)
	check(w.Update(ctx, func(tx *store.Tx) error {
		runner = tx.Spawn(position.Of(Position{}))
		return nil
	}))
	return w, runner
}

// advance is one tick: it moves everything by a distance.
func advance(tx *store.Tx, distance float64) {
	for _, row := range query.New1(query.Mut(position)).All(tx) {
		row.Get().X += distance
	}
}

// simulate runs some ticks, each as an Update.
func simulate(ctx context.Context, w *store.World, ticks int, speed float64) {
	for range ticks {
		check(w.Update(ctx, func(tx *store.Tx) error {
			advance(tx, speed)
			return nil
		}))
	}
}

// A server keeps its last 30 ticks, and judges a shot by the world that the player saw.
func ExampleWorld_Snapshot() {
	ctx := context.Background()
	w, runner := openTrack(ctx)
	defer w.Close()

	var recent [30]*store.Snapshot
	for tick := 1; tick <= 100; tick++ {
		simulate(ctx, w, 1, 1)
		s, err := w.Snapshot(ctx)
		check(err)
		check(recent[tick%30].Close()) // closing nil does nothing
		recent[tick%30] = s
	}

	check(recent[94%30].View(ctx, func(then *store.Tx) error {
		p, _ := position.Get(then, runner)
		fmt.Println("at tick 94 the runner was at", p.X)
		return nil
	}))
	// Output: at tick 94 the runner was at 94
}

// An input arrives late, so the game goes back to the last confirmed tick and plays the ticks since then again.
func ExampleTx_Revert() {
	ctx := context.Background()
	w, runner := openTrack(ctx)
	defer w.Close()

	confirmed, err := w.Snapshot(ctx)
	check(err)
	defer confirmed.Close()
	simulate(ctx, w, 3, 1) // a guess: the player keeps walking

	inputs := []float64{1, 5, 5} // in fact they began to run
	check(w.Update(ctx, func(tx *store.Tx) error {
		tx.Revert(confirmed)
		for _, speed := range inputs {
			advance(tx, speed)
		}
		fmt.Println(position.Get(tx, runner))
		return nil
	}))
	// Output: {11 0} true
}

// A moderator undoes what one player did, and leaves the rest of the world as it is.
func ExampleTx_RevertEntities() {
	type Touched struct{ Entities []store.Entity }
	town := schema.New()
	health := store.Define[Health](town, "health")
	touched := store.Define[Touched](town, "touched")

	ctx := context.Background()
	w, err := store.Open(ctx, "", town)
	check(err)
	defer w.Close()
	var griefer, mill, barn, well store.Entity
	check(w.Update(ctx, func(tx *store.Tx) error {
		griefer = tx.Spawn()
		mill = tx.Spawn(store.Named("mill"), health.Of(Health{100}))
		barn = tx.Spawn(store.Named("barn"), health.Of(Health{100}))
		well = tx.Spawn(store.Named("well"), health.Of(Health{50}))
		tx.SaveSnapshot("morning")
		return nil
	}))
	check(w.Update(ctx, func(tx *store.Tx) error {
		tx.Despawn(mill)
		health.Set(tx, barn, Health{5})
		touched.Set(tx, griefer, Touched{[]store.Entity{mill, barn}})
		health.Set(tx, well, Health{80}) // someone else's repair
		return nil
	}))

	morning, err := w.LoadSnapshot(ctx, "morning")
	check(err)
	defer morning.Close()
	check(w.Update(ctx, func(tx *store.Tx) error {
		damage, _ := touched.Get(tx, griefer)
		tx.RevertEntities(morning, damage.Entities...)
		return nil
	}))

	check(w.View(ctx, func(tx *store.Tx) error {
		for e, row := range query.New1(query.Read(health)).All(tx) {
			fmt.Println(tx.Name(e), row.Get().HP)
		}
		return nil
	}))
	// Output:
	// mill 100
	// barn 100
	// well 80
}

// A simulation warms up once, and then tries each value of a parameter from there.
func ExampleSnapshot_Fork() {
	ctx := context.Background()
	w, runner := openTrack(ctx)
	defer w.Close()
	report := func(tx *store.Tx) error {
		fmt.Println(position.Get(tx, runner))
		return nil
	}

	simulate(ctx, w, 100, 1) // the burn-in
	start, err := w.Snapshot(ctx)
	check(err)
	defer start.Close()

	for _, speed := range []float64{1, 2, 4} {
		trial, err := start.Fork(ctx, "")
		check(err)
		simulate(ctx, trial, 10, speed)
		check(trial.View(ctx, report))
		check(trial.Close())
	}
	// Output:
	// {110 0} true
	// {120 0} true
	// {140 0} true
}

// A simulation stores a snapshot of each day, and reads one value back from them all.
func ExampleTx_SaveSnapshot() {
	ctx := context.Background()
	w, runner := openTrack(ctx)
	defer w.Close()

	for day := 1; day <= 3; day++ {
		check(w.Update(ctx, func(tx *store.Tx) error {
			advance(tx, 10)
			tx.SaveSnapshot(fmt.Sprint("day-", day))
			return nil
		}))
	}

	var days []store.SnapshotInfo
	check(w.View(ctx, func(tx *store.Tx) error {
		days = tx.SavedSnapshots()
		return nil
	}))
	for _, day := range days {
		s, err := w.LoadSnapshot(ctx, day.Name)
		check(err)
		check(s.View(ctx, func(then *store.Tx) error {
			p, _ := position.Get(then, runner)
			fmt.Println(day.Name, p.X)
			return nil
		}))
		check(s.Close())
	}
	// Output:
	// day-1 10
	// day-2 20
	// day-3 30
}

// Two runs from one start are compared row by row.
func ExampleComponent_Changes() {
	ctx := context.Background()
	w, _ := openTrack(ctx)
	defer w.Close()

	start, err := w.Snapshot(ctx)
	check(err)
	defer start.Close()
	simulate(ctx, w, 10, 1)
	firstRun, err := w.Snapshot(ctx)
	check(err)
	defer firstRun.Close()

	check(w.Update(ctx, func(tx *store.Tx) error {
		tx.Revert(start)
		return nil
	}))
	simulate(ctx, w, 10, 1.5)

	check(w.View(ctx, func(tx *store.Tx) error {
		for e, change := range position.Changes(tx, firstRun) {
			fmt.Println(e, change.Old, change.New)
		}
		return nil
	}))
	// Output: 1 &{10 0} &{15 0}
}

// A server keeps a snapshot of each minute of its last hour.
func ExampleHistory() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "saves")
	check(err)
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "world.db")

	w, err := store.Open(ctx, path, game, store.History(time.Minute, 60))
	check(err)
	defer w.Close()
	for range 5 {
		check(w.Update(ctx, func(tx *store.Tx) error {
			clock.Edit(tx, func(c *Clock) { c.Day++ })
			return nil
		}))
	}
	check(w.View(ctx, func(tx *store.Tx) error {
		fmt.Println("snapshots in the first minute:", len(tx.SavedSnapshots()))
		return nil
	}))
	// Output: snapshots in the first minute: 1
}
