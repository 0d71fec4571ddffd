package main

import (
	"context"

	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

var bodies = query.New1(query.Read(body))

// packets describes the newest frame to each client, as a difference from the frame that it last acknowledged.
// So nothing is ever sent again: the next packet covers whatever a lost one held.
func (s *server) packets(ctx context.Context) (map[store.Entity]packet, error) {
	packets := map[store.Entity]packet{}
	err := s.history[s.frame].View(ctx, func(tx *store.Tx) error {
		for player, to := range s.sessions {
			p := packet{frame: s.frame}
			if base, kept := s.history[to.acknowledged]; kept {
				p.base = to.acknowledged
				p.addChanges(tx, base, to)
			} else {
				p.addEverything(tx, to)
			}
			packets[player] = p
		}
		return nil
	})
	return packets, err
}

func (p *packet) addChanges(tx *store.Tx, base *store.Snapshot, to *session) {
	for e, change := range body.Changes(tx, base) {
		switch {
		case to.tower.sees(change.New):
			p.bodies = append(p.bodies, sighting{e, *change.New})
		case to.tower.sees(change.Old):
			p.gone = append(p.gone, e)
		}
	}
	for edge, change := range carriedBy.Changes(tx, base) {
		if edge.To != to.player {
			continue
		}
		if change.New != nil {
			p.gained = append(p.gained, edge.From)
		} else {
			p.lost = append(p.lost, edge.From)
		}
	}
}

// addEverything is for a client that is new, or has been silent for longer than the history lasts.
func (p *packet) addEverything(tx *store.Tx, to *session) {
	for e, row := range bodies.All(tx) {
		if b := row.Get(); to.tower.sees(b) {
			p.bodies = append(p.bodies, sighting{e, *b})
		}
	}
	p.gained = carriedBy.Children(tx, to.player)
}
