package world

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/internal/dbfile"
	"github.com/sqlecs/sqlecs/schema"
)

// Fork makes a separate world of the snapshot, in a new file or, if path is empty, in memory. It has the schema of the
// snapshot's world, and its migration steps unless the options have some. If it fails, it leaves no file.
func (s *Snapshot) Fork(ctx context.Context, path string, options Options) (*World, error) {
	var fork *World
	var wroteFile, finished bool
	defer func() { // a migration step may panic
		if finished {
			return
		}
		if fork != nil {
			fork.discard()
		}
		if wroteFile {
			dbfile.Remove(path)
		}
	}()
	err := s.View(ctx, func(tx *Tx) (err error) {
		if options.Steps == nil {
			options.Steps = slices.Clone(s.world.options.Steps)
		}
		err = errors.Join(options.Err, checkSteps(options.Steps), checkObservers(options.Observers, s.world.program))
		if err != nil {
			return err
		}
		if path == "" {
			fork, err = tx.forkInMemory(options)
			return err
		}
		if err := tx.backUpPast(path); err != nil {
			return err
		}
		wroteFile = true
		fork, err = tx.openForkedFile(path, options)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("fork the snapshot: %w", err)
	}
	finished = true
	return fork, nil
}

// discard closes a world that the program has never had, without saving it.
func (w *World) discard() {
	w.closing.Lock()
	defer w.closing.Unlock()
	w.stopTasks()
	_ = w.shutDown() // nothing in it is wanted
}

// openForkedFile opens the file that backUpPast has written, and gives the fork what a file cannot hold.
func (tx *Tx) openForkedFile(path string, options Options) (*World, error) {
	fork, err := Open(tx.ctx, path, tx.world.program, options)
	if err != nil || options.ReadOnly || tx.past.snapshot.stored() {
		return fork, err
	}
	return fork, fork.populate(tx.ctx, func(own *Tx) error {
		for _, en := range tx.tables[firstTypeSlot:] {
			if en.Table != nil && (en.Is(schema.Transient) || en.Layout.Hidden) {
				own.copyUnstored(tx, &en)
			}
		}
		return nil
	})
}

// populate runs f as an Update that sets up a new fork. Its writes do not count as changes: observers and automatic
// snapshots start from the state that it leaves.
func (w *World) populate(ctx context.Context, f func(*Tx) error) error {
	err := w.withUpdateLock(ctx, func() error {
		w.pauseHistory()
		defer w.beginHistory()
		return w.update(ctx, func(tx *Tx) error {
			if w.keepsHistory() && w.writesBehind() && !tx.openFileTx() { // a later flush would count as a change
				return tx.fatal
			}
			return f(tx)
		})
	})
	if err != nil {
		return err
	}
	return w.beginObserving(ctx)
}

// copyUnstored copies into a fork the values of one type that its file cannot hold: all the rows of a transient type,
// or the fields that are not stored.
func (tx *Tx) copyUnstored(from *Tx, en *entry) {
	t, _ := tx.Table(en.Name)
	if t == nil && en.Is(schema.Transient) {
		t = tx.Define(cmp.Or(en.declared, en.Def()))
	}
	if t != nil && t.Layout.Head == nil && en.declared != nil {
		var err error
		t, err = tx.rebind(t, en.declared)
		if err != nil {
			tx.Fail(err)
		}
	}
	if t == nil || tx.edit(t) == nil {
		return
	}
	tx.tables[t.slot] = tx.copyEntry(from, en, t)
	tx.unhinted |= t.mask
}

// copyEntry returns the rows that another world's transaction has in an entry, as the writer's own. Ticks are kept.
func (tx *Tx) copyEntry(from *Tx, en *entry, to *Table) entry {
	copied := tx.convertWhole(en, to, &from.access)
	tx.FailAs(from)
	return copied
}

func (tx *Tx) forkInMemory(options Options) (*World, error) {
	whole, err := tx.wholeState()
	if err != nil {
		return nil, err
	}
	bare := options // the types and the steps come with the state
	bare.Steps = nil
	bare.Observers = nil
	fork, err := Open(tx.ctx, "", nil, bare)
	if err != nil {
		return nil, err
	}
	var had []int64
	if step := tx.Version(); step > 0 { // by itself, as it makes an Update write to the database
		had = []int64{step}
		fork.memoryStep.Store(step)
		err := fork.populate(tx.ctx, func(own *Tx) error {
			own.SetVersion(step)
			return nil
		})
		if err != nil {
			return fork, err
		}
	}
	err = fork.populate(tx.ctx, func(own *Tx) error {
		fork.program = tx.world.program
		fork.declared = tx.world.declared
		fork.options.Steps = options.Steps
		own.copyState(tx, whole)
		return nil
	})
	if err != nil {
		return fork, err
	}
	pending, err := fork.pendingSteps(had)
	if err != nil {
		return fork, err
	}
	fork.pauseHistory() // until the next fill
	if err := fork.runSteps(tx.ctx, pending); err != nil {
		return fork, err
	}
	return fork, fork.populate(tx.ctx, func(*Tx) error { // last, since no observer runs in a step
		fork.options.Observers = options.Observers
		return nil
	})
}

// copyState makes an empty world a copy of a state of another. The two share their Tables, which are immutable.
func (tx *Tx) copyState(from *Tx, s *state) {
	tx.tables = make([]entry, len(s.tables))
	tx.shared = false
	for slot, en := range s.tables {
		if en.Table != nil {
			tx.tables[slot] = tx.copyEntry(from, &en, en.Table)
		}
	}
	tx.types = s.types
	tx.unhinted = s.unhinted
	tx.cursors = s.cursors
	tx.removals = s.removals
	tx.removals.clip()
	tx.nextID = s.nextID
	tx.tick = s.tick
	tx.access.Now = s.tick + 1
	tx.changed = tx.access.Gen()
}
