package main

import (
	"context"
	"maps"
	"slices"

	"github.com/sqlecs/sqlecs/store"
)

// packets describes the newest frame to each client, as a difference from the frame that it last acknowledged.
// So nothing is ever sent again: the next packet covers whatever a lost one held.
func (s *server) packets(ctx context.Context) (map[store.Entity]packet, error) {
	packets := map[store.Entity]packet{}
	err := s.history[s.frame].View(ctx, func(tx *store.Tx) (err error) {
		for player, to := range s.sessions {
			packets[player], err = s.packetFor(ctx, tx, to)
			if err != nil {
				return err
			}
		}
		return nil
	})
	return packets, err
}

func (s *server) packetFor(ctx context.Context, tx *store.Tx, to *session) (packet, error) {
	p := packet{frame: s.frame}
	base, kept := s.history[to.acknowledged]
	if !kept { // the client is new, or has been silent for longer than the history lasts
		p.addBodies(tx, to.tower, nil)
		p.gained = carriedBy.Children(tx, to.player)
		return p, nil
	}

	p.base = to.acknowledged
	known := map[store.Entity]Body{}
	err := base.View(ctx, func(then *store.Tx) error {
		for e, b := range space.Within(then, Body{Vec: to.tower}, sight) {
			known[e] = *b
		}
		return nil
	})
	p.addBodies(tx, to.tower, known)
	p.addBagChanges(tx, base, to.player)
	return p, err
}

// addBodies adds how the bodies in sight of a tower differ from those that the client knows. It uses up known.
func (p *packet) addBodies(tx *store.Tx, tower Vec, known map[store.Entity]Body) {
	for e, b := range space.Within(tx, Body{Vec: tower}, sight) {
		if old, ok := known[e]; !ok || old != *b {
			p.bodies = append(p.bodies, sighting{e, *b})
		}
		delete(known, e)
	}
	p.gone = slices.Sorted(maps.Keys(known))
}

func (p *packet) addBagChanges(tx *store.Tx, base *store.Snapshot, player store.Entity) {
	for edge, change := range carriedBy.Changes(tx, base) {
		if edge.To != player {
			continue
		}
		if change.New != nil {
			p.gained = append(p.gained, edge.From)
		} else {
			p.lost = append(p.lost, edge.From)
		}
	}
}
