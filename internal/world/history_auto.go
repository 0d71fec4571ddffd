package world

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/history"
	"github.com/sqlecs/sqlecs/internal/sqlite"
)

// Automatic snapshots.
//
// One is saved as a part of the first commit after it falls due. Under write-behind that is a flush, so no Update waits
// for it. The last changes before a pause, and those from the shell, have no commit after them. For those a goroutine
// looks from time to time, and makes an empty commit.

// HistoryOptions say how often a world saves a snapshot by itself, and how many of those it keeps.
type HistoryOptions struct {
	Every time.Duration // 0 for never
	Keep  int
}

const autoPrefix = "auto-"

// autoHistory is what a world knows of its automatic snapshots without asking the file. The world's mu guards it.
type autoHistory struct {
	notBefore time.Time // no snapshot is due until then

	// These do not change once the program has the world.
	begun         bool
	openedVersion int64      // of the file as Open left it
	openedGen     column.Gen // and when that state last changed
}

func (w *World) keepsHistory() bool { return w.options.History.Every > 0 && !w.options.ReadOnly }

// beginHistory lets automatic snapshots be saved from now on. None is saved between the migration steps of Open.
func (w *World) beginHistory() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.history.begun = w.keepsHistory()
	w.history.openedVersion = w.fileVersion.Number
	w.history.openedGen = w.current.changed
}

// pauseHistory stops automatic snapshots until the next beginHistory.
func (w *World) pauseHistory() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.history.begun = false
}

// mayBeDue reports whether an automatic snapshot may be due. It is cheap enough to ask at each commit.
func (w *World) mayBeDue() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.history.begun && !time.Now().Before(w.history.notBefore)
}

// planAutomatic returns the edits that save an automatic snapshot and drop the oldest, or nil if none is due.
// List has the stored snapshots, of which another process may have saved some.
func (w *World) planAutomatic(list []history.Info) []historyEdit {
	options := w.options.History
	now := time.Now().UTC()
	automatic := slices.DeleteFunc(slices.Clone(list), func(info history.Info) bool {
		return !strings.HasPrefix(info.Name, autoPrefix)
	})
	if len(automatic) > 0 {
		last := automatic[len(automatic)-1].Time
		// A snapshot from the future means that the clock was set back, which must not stop history.
		if due := last.Add(options.Every); now.Before(due) && !now.Before(last) {
			w.mu.Lock()
			w.history.notBefore = time.Now().Add(due.Sub(now))
			w.mu.Unlock()
			return nil
		}
	}
	name := autoPrefix + now.Format(time.RFC3339)
	if options.Every < time.Second {
		name = autoPrefix + now.Format("2006-01-02T15:04:05.000000Z")
	}
	if slices.ContainsFunc(list, hasName(name)) {
		return nil
	}
	// The save comes first. If the file had no snapshot in between, its tables of history would be made anew.
	edits := []historyEdit{{name: name, time: now}}
	for _, old := range automatic[:max(0, len(automatic)+1-options.Keep)] {
		edits = append(edits, historyEdit{name: old.Name, drop: true})
	}
	return edits
}

// planAutomaticInMemory adds an automatic snapshot to the Update of a world in memory, if one is due.
func (tx *Tx) planAutomaticInMemory() {
	w := tx.world
	if !w.mayBeDue() {
		return
	}
	last := w.history.openedGen
	if n := len(tx.stored); n > 0 {
		last = tx.stored[n-1].state.changed
	}
	if tx.changed != last {
		tx.history = append(tx.history, w.planAutomatic(tx.SavedSnapshots())...)
	}
}

// planAutomaticInFile is planAutomatic for the file that conn has, whose state is s. It plans nothing if nothing has
// changed since the newest snapshot or, if there is none, since the world was opened.
func (w *World) planAutomaticInFile(conn *sqlite.Conn, s *state) ([]historyEdit, error) {
	list, err := history.List(conn)
	if err != nil {
		return nil, err
	}
	edits := w.planAutomatic(list)
	if edits == nil {
		return nil, nil
	}
	var changed bool
	if len(list) > 0 {
		changed, err = history.HasChanges(conn, s.types.catalog, list[len(list)-1].ID)
	} else {
		var version int64
		version, err = conn.Int("SELECT version FROM ecs_world")
		changed = version != w.history.openedVersion
	}
	if err != nil || !changed {
		return nil, err
	}
	return edits, nil
}

// saveAutomatically adds an automatic snapshot to the open write transaction, which has the state s, if one is due.
func (w *World) saveAutomatically(ctx context.Context, s *state) error {
	if w.inMemory() || !w.mayBeDue() {
		return nil
	}
	edits, err := w.planAutomaticInFile(w.file.Conn(), s)
	if err != nil {
		return fmt.Errorf("plan an automatic snapshot: %w", err)
	}
	return w.editHistoryInFile(ctx, s, edits)
}

// runHistory saves the automatic snapshots that fall due while the world commits nothing, until ctx ends.
func (w *World) runHistory(ctx context.Context) {
	const shortest, longest = 10 * time.Millisecond, time.Second
	looks := time.NewTicker(min(max(w.options.History.Every, shortest), longest))
	for {
		select {
		case <-ctx.Done():
			return
		case <-looks.C:
			if err := w.saveWhileIdle(ctx); err != nil && ctx.Err() == nil {
				w.options.Logger.Warn("sqlecs: an automatic snapshot could not be saved", "reason", err)
			}
		}
	}
}

func (w *World) saveWhileIdle(ctx context.Context) error {
	if !w.mayBeDue() {
		return nil
	}
	if w.unsaved() || !w.updateLock.TryLock() { // a flush or an Update is about to commit, and will save the snapshot
		return nil
	}
	defer w.updateLock.Unlock()
	if w.inMemory() {
		return w.update(ctx, doNothing)
	}
	var edits []historyEdit
	err := w.View(ctx, func(tx *Tx) error {
		return (*owner)(tx).Read(func(c *sqlite.Conn) (err error) {
			edits, err = w.planAutomaticInFile(c, &tx.state)
			return err
		})
	})
	if err != nil || edits == nil || w.unsaved() {
		return err
	}
	return w.update(ctx, func(tx *Tx) error {
		if tx.openFileTx() {
			tx.fileTx.forced = true
		}
		return nil
	})
}
