package ingest

import (
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
)

// A row may refer to an entity that a later line or a later file creates. Such a write is copied to Import.pending.
// Later writes to the same entity and table queue behind it (Table.waiting), so that they keep the file's order.
//
// The queue is retried whenever it has doubled since the last retry. That keeps the total work linear, and the memory
// in proportion to how far ahead references point. What is left when the files end is applied by finish, where a
// reference that is still unresolved is an error.

// fewPending is how many writes may wait before any is tried again.
const fewPending = 4096

// submit applies a write, or keeps a copy of it for later.
func (im *Import) submit(w *write) error {
	w.at = im.At
	w.file = im.file
	if done, err := im.tryApply(w); done || err != nil {
		return err
	}
	kept := *w
	kept.cells = slices.Clone(w.cells)
	im.pending = append(im.pending, &kept)
	if len(im.pending) < 2*im.stillPending+fewPending {
		return nil
	}
	return im.retry()
}

// tryApply applies a write if it is ready. Otherwise it marks the write's entity as waiting.
func (im *Import) tryApply(w *write) (done bool, err error) {
	ready, err := im.resolveWrite(w, false)
	if ready && !w.table.waiting.Has(w.from) && !im.reparents(w) {
		return true, im.apply(w)
	}
	w.table.waiting.Add(w.from)
	return false, err
}

// retry applies the pending writes that have become ready.
func (im *Import) retry() error {
	for _, t := range im.tables {
		t.waiting = column.Set{}
	}
	at := im.At
	stillPending := []*write(nil)
	for _, w := range im.pending {
		im.At = w.at
		if done, err := im.tryApply(w); err != nil {
			return w.at.Wrap(err)
		} else if !done {
			stillPending = append(stillPending, w)
		}
	}
	im.At = at
	im.pending = stillPending
	im.stillPending = len(stillPending)
	return nil
}

// resolveWrite resolves an edge's ends and the references in a write's fields, and reports whether all of them were
// resolved. Once the files have ended, an unresolved reference is an error.
func (im *Import) resolveWrite(w *write, ended bool) (ready bool, err error) {
	if w.table.Kind == schema.Relation {
		for i, end := range [...]*schema.EntityID{&w.from, &w.to} {
			if *end != 0 {
				continue
			}
			if e, ok := im.resolve(w.file, w.ends[i], ended); ok && im.tx.Alive(e) {
				*end = e
			} else if ended {
				return false, fmt.Errorf("%v: %w", w.table, im.unresolved(w.ends[i]))
			} else {
				return false, nil
			}
		}
	}
	return im.resolveFields(w, ended)
}

// reparents reports whether a write moves an entity within a tree. Such writes go last, once every old edge is gone,
// or a tree turned upside down would have a cycle half-way.
func (im *Import) reparents(w *write) bool {
	return im.options.OnConflict == Replace && w.table.Is(schema.Tree) && !w.file.created.Has(w.from) &&
		im.storedRow(w).IsNil()
}

// finish does what had to wait for the end of the files.
func (im *Import) finish() error {
	for _, w := range im.pending {
		im.At = w.at
		if _, err := im.resolveWrite(w, true); err != nil {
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
	if err := im.unlinkSymmetric(); err != nil {
		return err
	}
	if err := im.prune(); err != nil {
		return err
	}
	return im.checkUnique()
}
