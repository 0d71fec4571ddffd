package ingest

import (
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
)

// fewPending is how many writes may wait before any is tried again.
const fewPending = 4096

// submit applies a write, or keeps a copy of it for later.
func (im *Import) submit(w *write) error {
	w.at = im.At
	w.file = im.file
	if done, err := im.offer(w); done || err != nil {
		return err
	}
	kept := *w
	kept.cells = slices.Clone(w.cells)
	im.pending = append(im.pending, &kept)
	if len(im.pending) < 2*im.stuck+fewPending {
		return nil
	}
	return im.retry()
}

// offer applies a write if it can be, and else sees that what is said of its entity later is also written later.
func (im *Import) offer(w *write) (done bool, err error) {
	ready, err := im.prepare(w, false)
	if ready && !w.table.waiting.Has(w.from) && !im.reparents(w) {
		return true, im.apply(w)
	}
	w.table.waiting.Add(w.from)
	return false, err
}

// retry applies the pending writes whose entities have come, so that memory follows how far references point ahead.
func (im *Import) retry() error {
	for _, t := range im.tables {
		t.waiting = column.Set{}
	}
	at := im.At
	stuck := []*write(nil)
	for _, w := range im.pending {
		im.At = w.at
		if done, err := im.offer(w); err != nil {
			return w.at.Wrap(err)
		} else if !done {
			stuck = append(stuck, w)
		}
	}
	im.At = at
	im.pending = stuck
	im.stuck = len(stuck)
	return nil
}

// prepare resolves what a write refers to, and reports whether that was all of it.
func (im *Import) prepare(w *write, ended bool) (ready bool, err error) {
	if w.table.Kind == schema.Relation {
		for i, end := range [...]*schema.EntityID{&w.from, &w.to} {
			if *end != 0 {
				continue
			}
			if e, ok := im.resolve(w.file, w.ends[i], ended); ok && im.tx.Alive(e) {
				*end = e
			} else if ended {
				return false, fmt.Errorf("%v: %w", w.table, im.missing(w.ends[i]))
			} else {
				return false, nil
			}
		}
	}
	return im.bind(w, ended)
}

// reparents reports whether a write moves an entity within a tree. Such writes go last, once every old edge is gone,
// or a tree turned upside down would have a cycle half-way.
func (im *Import) reparents(w *write) bool {
	return im.options.OnConflict == Replace && w.table.Is(schema.Tree) && !w.file.created.Has(w.from) &&
		im.stored(w).IsNil()
}

// finish does what had to wait for the end of the files.
func (im *Import) finish() error {
	for _, w := range im.pending {
		im.At = w.at
		if _, err := im.prepare(w, true); err != nil {
			return err
		}
		if im.reparents(w) {
			for _, parent := range im.targets(w.table, w.from) {
				im.tx.Remove(w.table.handle, world.Key{From: w.from, To: parent})
				w.moved = true
			}
		}
	}
	for _, w := range im.pending {
		im.At = w.at
		if err := im.apply(w); err != nil {
			return err
		}
	}
	if err := im.checkMutualLinks(); err != nil {
		return err
	}
	if err := im.prune(); err != nil {
		return err
	}
	return im.checkUnique()
}
