// Arena is a small headless game server on a sqlecs world. Players stand in towers, shoot at monsters, and sell the loot.
// The clients are simulated, over links that delay and lose messages. Stop it or kill it, run it again, and it goes on.
//
//	go run ./examples/arena
//	sqlecs serve arena.db
//
// Read types.go for what the world holds, protocol.go for the messages, and server.go for the order of a tick.
// Only client.go and link.go are make-believe: replace them with your network. docs/servers.md explains the rest.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/sqlecs/sqlecs/store"
)

type settings struct {
	path                           string
	ticks, rate, monsters, players int
	seed                           uint64
}

func main() {
	var s settings
	flag.StringVar(&s.path, "world", "arena.db", "the `file` to make or continue")
	flag.IntVar(&s.ticks, "ticks", 0, "stop after this many ticks; 0 runs until Ctrl-C")
	flag.IntVar(&s.rate, "rate", 20, "ticks a second; 0 is as fast as possible")
	flag.IntVar(&s.monsters, "monsters", 5000, "the number of monsters to keep alive")
	flag.IntVar(&s.players, "players", 8, "the number of simulated clients")
	flag.Uint64Var(&s.seed, "seed", 1, "the seed of a new arena, and of the clients")
	flag.Parse()
	if flag.NArg() > 0 || min(s.ticks, s.rate, s.monsters, s.players) < 0 {
		fmt.Fprintln(os.Stderr, "arena takes only flags, none negative")
		flag.Usage()
		os.Exit(2)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, s, log.New(os.Stdout, "", 0))
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "arena:", err)
		os.Exit(1)
	}
}

// run plays until the ticks are over or stop ends. A tick that has begun is finished.
func run(stop context.Context, s settings, out *log.Logger) (err error) {
	ctx := context.WithoutCancel(stop)
	srv, err := openServer(ctx, s, func(receipt store.Entity, t Trade) {
		out.Printf("trade %d is confirmed: player %d sold item %d for %d gold", receipt, t.Seller, t.Item, t.Price)
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, srv.close()) }()
	clients, err := connect(ctx, srv, s)
	if err != nil {
		return err
	}

	var pace <-chan time.Time
	if s.rate > 0 {
		pace = time.Tick(max(time.Second/time.Duration(s.rate), 1))
	}
	for n := 0; stop.Err() == nil && (s.ticks == 0 || n < s.ticks); n++ {
		if pace != nil {
			<-pace
		}
		packets, err := srv.tick(ctx, clients.requests())
		if err != nil {
			return err
		}
		clients.deliver(packets)
		if srv.frame%100 == 0 {
			if err := report(ctx, srv.world, out); err != nil {
				return err
			}
		}
	}
	return report(ctx, srv.world, out)
}

func report(ctx context.Context, w *store.World, out *log.Logger) error {
	return w.View(ctx, func(tx *store.Tx) error {
		total := score.Get(tx)
		out.Printf("frame %d: %d monsters; so far %d shots, %d hits, %d kills",
			clock.Get(tx).Frame, monsters.Count(tx), total.Shots, total.Hits, total.Kills)
		return nil
	})
}
