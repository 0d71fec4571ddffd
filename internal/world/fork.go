package world

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/internal/dbfile"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/migrations"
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
		if err := errors.Join(options.Err, checkSteps(options.Steps), checkObservers(options.Observers, s.world.program)); err != nil {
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

// Backup writes the snapshot to a new file, as a world with no stored snapshots. The file appears whole or not at all.
func (s *Snapshot) Backup(ctx context.Context, path string) error {
	return s.View(ctx, func(tx *Tx) error { return tx.backUpPast(path) })
}

// openForkedFile opens the file that backUpPast has written, and gives the fork what a file cannot hold.
func (tx *Tx) openForkedFile(path string, options Options) (*World, error) {
	fork, err := Open(tx.ctx, path, tx.world.program, options)
	if err != nil || options.ReadOnly || tx.past.snapshot.stored() {
		return fork, err
	}
	return fork, fork.fill(tx.ctx, func(own *Tx) error {
		for _, en := range tx.tables[firstTypeSlot:] {
			if en.Table != nil && (en.Is(schema.Transient) || en.Layout.Hidden) {
				own.copyUnstored(tx, &en)
			}
		}
		return nil
	})
}

// fill runs f as an Update of a new fork. Its observers and its history start from what that leaves.
func (w *World) fill(ctx context.Context, f func(*Tx) error) error {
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

// backUpPast writes the state of a snapshot's View to a new file.
func (tx *Tx) backUpPast(path string) error {
	fill := func(copied string) error {
		conn, err := sqlite.Open(tx.ctx, copied, sqlite.ReadWrite)
		if err != nil {
			return err
		}
		return errors.Join(tx.writePast(conn), conn.Close())
	}
	return dbfile.Backup(path, func(near string, use func(copied string) error) error {
		return dbfile.WithCopy(tx.ctx, near, dbfile.CopyMode(tx.world.path), fill, use)
	})
}

// writePast makes a world of an empty database.
func (tx *Tx) writePast(conn *sqlite.Conn) error {
	whole, err := tx.wholeState()
	if err != nil {
		return err
	}
	if err := conn.Exec("BEGIN"); err != nil {
		return err
	}
	if err := migrations.Format(tx.ctx, conn); err != nil {
		return err
	}
	if step := tx.Version(); step > 0 {
		if err := migrations.Step(tx.ctx, conn, step, nil); err != nil {
			return err
		}
	}
	if err := tx.write(conn, emptyState(), whole); err != nil {
		return err
	}
	return conn.Exec("COMMIT")
}

// wholeState returns the state of a snapshot's View with what it leaves to the file: the log of removals, and the ids
// that other writers have used.
func (tx *Tx) wholeState() (*state, error) {
	s := *tx.base
	s.next = tx.NextID()
	if tx.readTx == nil {
		return &s, nil
	}
	last := tx.lastRemovalInFile()
	var inFile, discarded []removal
	err := (*owner)(tx).Read(func(c *sqlite.Conn) error {
		for _, en := range s.tables {
			if en.Table == nil || !en.Is(schema.Tracked) {
				continue
			}
			newest, err := tx.newestDiscardedInFile(c, en.Table)
			if err != nil {
				return err
			}
			discarded = append(discarded, removal{typeID: en.ID, tick: min(newest, s.tick)})
		}
		const sql = "SELECT type_id, tick, source, target FROM ecs_removed WHERE tick <= ? ORDER BY tick"
		return c.Each(sql, []value.Value{integer(last)}, func(row *sqlite.Stmt) error {
			inFile = append(inFile, removal{row.Int(0), Tick(row.Int(1)), Key{Entity(row.Int(2)), Entity(row.Int(3))}})
			return nil
		})
	})
	s.removals.stored = slices.Concat(inFile, after(s.removals.stored, last))
	s.removals.noteDiscarded(discarded)
	return &s, err
}

// copyUnstored gives a fork that was opened from a file what only memory has of a type: all of a transient one, and
// otherwise the fields that are not stored.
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
		fork.memoryVersion.Store(step)
		err := fork.fill(tx.ctx, func(own *Tx) error {
			own.SetVersion(step)
			return nil
		})
		if err != nil {
			return fork, err
		}
	}
	err = fork.fill(tx.ctx, func(own *Tx) error {
		fork.program = tx.world.program
		fork.declared = tx.world.declared
		fork.options.Steps = options.Steps
		own.become(tx, whole)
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
	return fork, fork.fill(tx.ctx, func(*Tx) error { // last, since no observer runs in a step
		fork.options.Observers = options.Observers
		return nil
	})
}

// become makes an empty world a copy of a state of another. The two share their Tables, which are immutable.
func (tx *Tx) become(from *Tx, s *state) {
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
	tx.next = s.next
	tx.tick = s.tick
	tx.access.Now = s.tick + 1
	tx.changed = tx.access.Gen()
}
