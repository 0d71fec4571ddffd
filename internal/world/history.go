package world

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/history"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// Stored snapshots.
//
// Package history keeps them in the file. This file is how a transaction saves, drops, lists and loads them.
// A world in memory has no file for its Views to read, so its states list the stored snapshots as earlier states.

// A storedInMemory is a stored snapshot of a world in memory.
type storedInMemory struct {
	info  history.Info
	state *state
}

// withoutStored returns a copy of a state that does not keep stored snapshots alive.
func (s *state) withoutStored() *state {
	alone := *s
	alone.stored = nil
	return &alone
}

// A historyEdit saves a snapshot or drops one. An Update collects them, since a snapshot is of the world as the
// Update leaves it.
type historyEdit struct {
	name string
	drop bool
	time time.Time
}

// SaveSnapshot has the Update store a snapshot of the world as it leaves it.
func (tx *Tx) SaveSnapshot(name string) {
	if !tx.Writable() {
		return
	}
	if err := CheckSnapshotName(name); err != nil {
		tx.Fail(err)
		return
	}
	if tx.isSavedForEdit(name) {
		tx.Fail(fault.New(fault.ErrUnique, "there is already a snapshot named %q", name))
	}
	if tx.err == nil {
		tx.history = append(tx.history, historyEdit{name: name, time: time.Now().UTC()})
	}
}

// CheckSnapshotName refuses the names that could not be typed, or that the command's --at would take for something else.
func CheckSnapshotName(name string) error {
	if err := snapshotNameProblem(name); err != nil {
		return fault.New(fault.ErrValue, "save snapshot %q: %w", name, err)
	}
	return nil
}

func snapshotNameProblem(name string) error {
	if _, err := value.FromString(name); err != nil {
		return err
	}
	_, notDuration := time.ParseDuration(name)
	_, notTime := time.Parse(time.RFC3339, name)
	switch {
	case strings.TrimSpace(name) == "":
		return errors.New("the name is blank")
	case strings.ContainsRune(name, 0):
		return errors.New("the name has a NUL character")
	case strings.HasPrefix(name, autoPrefix):
		return fmt.Errorf("names that begin with %q are for automatic snapshots", autoPrefix)
	case notDuration == nil:
		return errors.New("the name reads as a duration")
	case notTime == nil:
		return errors.New("the name reads as a time")
	}
	return nil
}

// DropSnapshot has the Update drop a stored snapshot, and reports whether there is one of that name.
func (tx *Tx) DropSnapshot(name string) bool {
	if !tx.Writable() || !tx.isSavedForEdit(name) {
		return false
	}
	tx.history = append(tx.history, historyEdit{name: name, drop: true})
	return true
}

// isSavedForEdit reports whether a snapshot exists. It takes the file's write lock, so that the answer stays true.
func (tx *Tx) isSavedForEdit(name string) bool {
	if !tx.world.inMemory() && !tx.openFileTx() {
		return false
	}
	return slices.ContainsFunc(tx.SavedSnapshots(), hasName(name))
}

func hasName(name string) func(history.Info) bool {
	return func(info history.Info) bool { return info.Name == name }
}

// SavedSnapshots lists the stored snapshots, oldest first, with the saves and drops of this Update.
func (tx *Tx) SavedSnapshots() []history.Info {
	if !tx.checkOpen() {
		return nil
	}
	list, err := tx.committedSnapshots()
	if err != nil {
		tx.abort(fmt.Errorf("list the snapshots: %w", err))
		return nil
	}
	for _, edit := range tx.history {
		if edit.drop {
			list = slices.DeleteFunc(list, hasName(edit.name))
		} else {
			list = append(list, history.Info{Name: edit.name, Time: edit.time, Tick: int64(tx.tick)})
		}
	}
	return list
}

func (tx *Tx) committedSnapshots() (list []history.Info, err error) {
	switch {
	case tx.world.inMemory():
		present := &tx.state
		if tx.past != nil {
			present = tx.past.present
		}
		for _, stored := range present.stored {
			list = append(list, stored.info)
		}
		return list, nil
	case tx.fileTx != nil:
		return history.List(tx.world.file.Conn())
	case tx.readTx.header.Format == 1:
		return nil, nil
	}
	err = (*owner)(tx).Read(func(c *sqlite.Conn) error {
		list, err = history.List(c)
		return err
	})
	return list, err
}

// editHistoryInFile carries out some saves and drops in the open write transaction, which has the state s.
func (w *World) editHistoryInFile(ctx context.Context, s *state, edits []historyEdit) error {
	for _, edit := range edits {
		var err error
		if edit.drop {
			err = w.dropFromFile(ctx, s, edit.name)
		} else {
			err = w.saveToFile(ctx, s, edit.name, edit.time)
		}
		if err != nil {
			return fmt.Errorf("snapshot %q: %w", edit.name, err)
		}
	}
	return nil
}

// saveToFile stores a snapshot in the open write transaction, which has the state s.
func (w *World) saveToFile(ctx context.Context, s *state, name string, at time.Time) error {
	conn := w.file.Conn()
	step, err := lastStep(ctx, conn)
	if err != nil {
		return err
	}
	highest, err := conn.Int("SELECT max(id) FROM entities") // another writer's may lie beyond a lease
	if err != nil {
		return err
	}
	return history.Save(ctx, conn, s.types.catalog, history.Info{
		Name:   name,
		Time:   at,
		Tick:   int64(s.tick),
		NextID: max(int64(s.nextID), highest+1),
		Step:   step,
	})
}

func (w *World) dropFromFile(ctx context.Context, s *state, name string) error {
	list, err := history.List(w.file.Conn())
	if err != nil {
		return err
	}
	info, err := findSnapshot(list, name)
	if err != nil {
		return err
	}
	return history.Drop(ctx, w.file.Conn(), s.types.catalog, info.ID)
}

// editHistoryInMemory carries out the saves and drops of an Update of a world in memory, as it commits.
func (tx *Tx) editHistoryInMemory() {
	tx.planAutomaticInMemory()
	if len(tx.history) == 0 {
		return
	}
	final := tx.seal().withoutStored()
	stored := slices.Clone(tx.stored)
	for _, edit := range tx.history {
		if edit.drop {
			stored = slices.DeleteFunc(stored, func(s storedInMemory) bool { return s.info.Name == edit.name })
			continue
		}
		stored = append(stored, storedInMemory{state: final, info: history.Info{
			ID:     tx.world.memorySnapshots.Add(1),
			Name:   edit.name,
			Time:   edit.time,
			Tick:   int64(final.tick),
			NextID: int64(final.nextID),
			Step:   tx.Version(),
		}})
	}
	tx.stored = stored
	tx.history = nil
}

// findSnapshot returns the snapshot of that name. If there is none, the error suggests the nearest.
func findSnapshot(list []history.Info, name string) (history.Info, error) {
	var known []string
	for _, info := range list {
		if info.Name == name {
			return info, nil
		}
		known = append(known, info.Name)
	}
	return history.Info{}, fault.New(fault.ErrValue, "the world has no snapshot named %q%s", name, fault.Hint(name, known))
}

// LoadSnapshot returns a stored snapshot. Its rows are read as they are needed.
func (w *World) LoadSnapshot(ctx context.Context, name string) (*Snapshot, error) {
	s := &Snapshot{world: w}
	err := w.View(ctx, func(tx *Tx) (err error) {
		list := tx.SavedSnapshots()
		if tx.err == nil {
			s.info, err = findSnapshot(list, name)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return nil, fault.ErrClosed
	}
	w.addSnapshot(s)
	return s, nil
}

// storedState returns the state of a stored snapshot in the types of a View of the present. Earlier is what this
// returned for an earlier View, or nil. Its entries are used again where they fit, with all that they have loaded.
func (tx *Tx) storedState(info history.Info, earlier *state) (*state, error) {
	list, err := tx.committedSnapshots()
	if err != nil {
		return nil, fmt.Errorf("list the snapshots: %w", err)
	}
	// The id alone could be that of another snapshot, in a file that has been restored.
	i := slices.IndexFunc(list, func(other history.Info) bool { return other.ID == info.ID && other.Time.Equal(info.Time) })
	if i < 0 {
		return nil, fault.New(fault.ErrValue, "snapshot %q has been dropped", info.Name)
	}

	s := &state{tables: make([]entry, len(tx.tables)), types: tx.types, nextID: Entity(info.NextID), tick: Tick(info.Tick)}
	s.removals.pruned = min(tx.removals.pruned, s.tick)
	var inMemory *Tx
	if tx.world.inMemory() {
		inMemory = tx.world.newTx(tx.ctx, tx.stored[i].state, nil)
		s.gen = inMemory.gen
		s.removals = inMemory.removals
		s.removals.transient = nil
	}
	for slot, en := range tx.tables {
		t := en.Table
		if t == nil {
			continue
		}
		switch {
		case earlier != nil && slot < len(earlier.tables) && earlier.tables[slot].Table == t:
			s.tables[slot] = earlier.tables[slot]
		case t.Is(schema.Transient):
			s.tables[slot] = emptyEntry(t, 0)
		case inMemory != nil:
			s.tables[slot] = inMemory.entryAs(t)
		default:
			s.tables[slot] = pastEntry(t, info.ID)
		}
	}
	if inMemory != nil {
		return s, inMemory.err
	}
	return s, nil
}

// writtenSince returns the ranges in which a stored snapshot's View may differ from the file.
func (tx *Tx) writtenSince(t *Table) (ranges []column.Range) {
	err := (*owner)(tx).Read(func(c *sqlite.Conn) (err error) {
		ranges, err = recordedRanges(c, t, bySources, tx.past.snapshot.info.ID)
		return err
	})
	if err != nil {
		tx.abort(fmt.Errorf("read the history of %q: %w", t.Name, err))
	}
	return ranges
}

// CountChanges returns how many rows were written between a stored snapshot and the next, or the present.
// The world must have a file.
func (tx *Tx) CountChanges(info history.Info) (rows int64) {
	err := (*owner)(tx).Read(func(c *sqlite.Conn) (err error) {
		rows, err = history.CountChanges(c, tx.types.catalog, info.ID)
		return err
	})
	if err != nil {
		tx.abort(fmt.Errorf("count the changes after snapshot %q: %w", info.Name, err))
	}
	return rows
}
