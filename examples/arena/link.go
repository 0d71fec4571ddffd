package main

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/sqlecs/sqlecs/store"
)

const (
	lossRate     = 0.1
	longestDelay = 3 // ticks
)

// A link carries messages one way. It loses some, and delays the rest unevenly, so they overtake each other.
type link[T any] struct {
	due [longestDelay + 1][]T // by the ticks that they have yet to wait
}

// carry takes this tick's message, and returns those that arrive in this tick.
func (l *link[T]) carry(r *rand.Rand, message T) []T {
	if r.Float64() >= lossRate {
		delay := r.IntN(len(l.due))
		l.due[delay] = append(l.due[delay], message)
	}
	arrived := l.due[0]
	copy(l.due[:], l.due[1:])
	l.due[longestDelay] = nil
	return arrived
}

// A connection is a client with its links to and from the server.
type connection struct {
	client
	up   link[request]
	down link[packet]
}

// A network stands in for a real one.
type network []*connection

func connect(ctx context.Context, srv *server, s settings) (network, error) {
	var n network
	for i := range s.players {
		player, err := srv.join(ctx, fmt.Sprint("player-", i+1))
		if err != nil {
			return nil, err
		}
		r := rand.New(rand.NewPCG(s.seed, uint64(player)))
		n = append(n, &connection{client: client{player: player, rand: r, views: map[int]view{}}})
	}
	return n, nil
}

// requests has each client act, and returns what reaches the server in this tick.
func (n network) requests() (arrived []request) {
	for _, c := range n {
		arrived = append(arrived, c.up.carry(c.rand, c.act())...)
	}
	return arrived
}

// deliver sends each client its packet, and hands it what reaches it in this tick.
func (n network) deliver(packets map[store.Entity]packet) {
	for _, c := range n {
		for _, p := range c.down.carry(c.rand, packets[c.player]) {
			c.receive(p)
		}
	}
}
