package world

import (
	"slices"
	"sync"
)

// keptResults holds the rows of a few queries that are costly to work out, and that a program asks again and again:
// those in the order of a tree. Each is kept with a proof, a list of numbers that stand for all that it depends on.
// A transaction may use the rows if it comes to the same proof, so nothing ever has to be told that they are stale.
type keptResults struct {
	mu      sync.Mutex
	results []keptResult // the last one used comes first
}

type keptResult struct {
	query string
	proof []int64
	rows  []Entity // immutable
}

// Recall returns the rows that were kept for a query with the same proof. They must not be changed.
func (f *Frozen) Recall(query string, proof []int64) ([]Entity, bool) {
	kept := &f.tx.world.results
	kept.mu.Lock()
	defer kept.mu.Unlock()
	i := slices.IndexFunc(kept.results, func(r keptResult) bool { return r.query == query })
	if i < 0 || !slices.Equal(kept.results[i].proof, proof) {
		return nil, false
	}
	moveToFront(kept.results, i)
	return kept.results[0].rows, true
}

// Keep remembers the rows of a query, if there is room. The caller must not change them afterwards.
func (f *Frozen) Keep(query string, proof []int64, rows []Entity) {
	const mostResults = 16
	room := int64(256 << 20)
	if limit := f.tx.CacheLimit(); limit > 0 {
		room = limit / 8
	}
	kept := &f.tx.world.results
	kept.mu.Lock()
	defer kept.mu.Unlock()
	others := slices.DeleteFunc(kept.results, func(r keptResult) bool { return r.query == query })
	kept.results = nil
	for _, r := range append([]keptResult{{query, proof, rows}}, others...) {
		if bytes := 8 * int64(cap(r.rows)); bytes <= room && len(kept.results) < mostResults {
			kept.results = append(kept.results, r)
			room -= bytes
		}
	}
}
