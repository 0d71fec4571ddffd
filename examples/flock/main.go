// Flock flies boids on a torus. Each steers by the others that it can see, on every core. Stop it, run it again, and it
// goes on just as if it had not stopped.
//
//	go run ./examples/flock
//	sqlecs serve flock.db
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"os/signal"
	"time"

	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

const size, sight, elbowRoom, speed = 400, 8, 3, 1

// A Boid is at X and Y, and moves by DX and DY each tick.
type Boid struct{ X, Y, DX, DY float64 }

var (
	sky   = schema.New()
	boid  = store.Define[Boid](sky, "boid")
	torus = query.NewSpace(boid).Wrap(size, size)
	flock = query.New1(query.Mut(boid))
)

func main() {
	path := flag.String("world", "flock.db", "the `file` to make or continue")
	boids := flag.Int("boids", 2000, "the number of boids in a new world")
	ticks := flag.Int("ticks", math.MaxInt, "stop after this many ticks, or at Ctrl-C")
	pause := flag.Duration("pause", 30*time.Millisecond, "the time to wait between two ticks")
	flag.Parse()
	stop, cancel := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(stop, *path, *boids, *ticks, *pause)
	cancel()
	if err != nil {
		log.Fatal(err)
	}
}

func run(stop context.Context, path string, boids, ticks int, pause time.Duration) error {
	ctx := context.WithoutCancel(stop) // a tick that has begun is finished
	w, err := store.Open(ctx, path, sky, store.WriteBehind(200*time.Millisecond), store.History(2*time.Second, 50))
	if err != nil {
		return err
	}
	err = w.Update(ctx, func(tx *store.Tx) error { return hatch(tx, boids) })
	for tick := 0; tick < ticks && err == nil && stop.Err() == nil; tick++ {
		err = w.Update(ctx, fly)
		time.Sleep(pause)
	}
	return errors.Join(err, w.Close())
}

// hatch fills a new world.
func hatch(tx *store.Tx, boids int) error {
	if flock.Count(tx) > 0 {
		return nil
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range boids {
		tx.Spawn(boid.Of(Boid{r.Float64() * size, r.Float64() * size, r.NormFloat64(), r.NormFloat64()}))
	}
	return nil
}

// fly is one tick. The view shows every boid as the tick began, so it does not matter which core moves which.
func fly(tx *store.Tx) error {
	flock.Parallel(tx, func(view *store.Tx, chunk query.Chunk1[Boid]) {
		boids := chunk.Get()
		for i := range boids {
			boids[i] = steer(view, boids[i])
		}
	})
	return nil
}

// steer turns a boid to fly as its neighbours do, towards them but not too close, and moves it on.
func steer(view *store.Tx, b Boid) Boid {
	var turnX, turnY, seen float64
	for _, other := range torus.Within(view, b, sight) { // the boid itself is among them
		toX := math.Remainder(other.X-b.X, size)
		toY := math.Remainder(other.Y-b.Y, size)
		pull := 0.02
		if math.Hypot(toX, toY) < elbowRoom {
			pull = -0.4
		}
		turnX += 0.3*other.DX + pull*toX
		turnY += 0.3*other.DY + pull*toY
		seen++
	}
	dy, dx := math.Sincos(math.Atan2(b.DY+turnY/seen, b.DX+turnX/seen))
	return Boid{math.Mod(b.X+speed*dx+size, size), math.Mod(b.Y+speed*dy+size, size), speed * dx, speed * dy}
}
