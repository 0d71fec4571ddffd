package world

import "slices"

// A try is an open call of [Tx.Try], with what is needed to undo it. Each int is the length that the transaction's list
// of that name had when the Try began.
type try struct {
	before     state
	violations int
	onCommit   int
	onSaved    int
	history    int
	seen       []*state // by the observers
	written    *state   // what the file had when its savepoint was set; nil if it has none
}

// Try runs f as a nested transaction. If f fails or panics its writes are undone, and the transaction goes on.
func (tx *Tx) Try(f func() error) (err error) {
	if f == nil {
		tx.Fail(errNoFunc)
	}
	before := tx.freezeState()
	if err := tx.Err(); err != nil {
		return err
	}
	t := &try{
		before:     before,
		violations: len(tx.violations),
		onCommit:   len(tx.onCommit),
		onSaved:    len(tx.onSaved),
		history:    len(tx.history),
		seen:       slices.Clone(tx.observation.seen),
	}
	tx.tries = append(tx.tries, t)
	kept := false
	defer func() { tx.endTry(t, kept) }()
	err = f()
	tx.settle()
	if err == nil {
		tx.storeOpenLoops(len(tx.tries))
		tx.checkUnique(t.violations)
	}
	err = tx.outcome(err)
	kept = err == nil
	return err
}

// TryPrivately is Try for a function that shows its new entities to no one unless it succeeds, as an import does.
// If it fails, the ids that it took or skipped are free again.
func (tx *Tx) TryPrivately(f func() error) error {
	next := tx.nextID
	err := tx.Try(f)
	if err != nil {
		tx.nextID = next
	}
	return err
}

// setSavepoints gives each open Try a savepoint in the fileTx, unless it has one. Call it before any write to the
// fileTx, so that each Try can undo that write.
func (tx *Tx) setSavepoints() {
	for _, t := range tx.tries {
		if t.written == nil && tx.fatal == nil {
			t.written = tx.fileTx.written
			tx.exec("SAVEPOINT try")
		}
	}
}

func (tx *Tx) endTry(t *try, kept bool) {
	tx.tries = tx.tries[:len(tx.tries)-1]
	if tx.done {
		return
	}
	if t.written != nil && tx.fatal == nil {
		tx.endSavepoint(t, kept)
	}
	if !kept {
		tx.stopLoops(len(tx.tries) + 1)
		tx.undo(t)
	}
	for _, f := range tx.frozen { // a loop driven by iter.Pull can outlast the Try that began it
		if f.depth > len(tx.tries) {
			f.depth = len(tx.tries)
			f.void = f.void || !kept
		}
	}
	if tx.writable {
		tx.thaw()
	}
}

func (tx *Tx) undo(t *try) {
	was := tx.state
	tx.state = t.before
	tx.writes++
	tx.shared = true
	tx.err = tx.fatal
	tx.WatchDrafts(nil, nil)
	tx.violations = tx.violations[:t.violations]
	tx.onCommit = tx.onCommit[:t.onCommit]
	tx.onSaved = tx.onSaved[:t.onSaved]
	tx.history = tx.history[:t.history]
	tx.observation.seen = t.seen
	tx.removals.clip()
	tx.access.ForgetRetired()
	// Ids and marks that were handed out stay used.
	if marked := min(was.tick, tx.access.Now-1); marked > tx.tick || was.nextID > tx.nextID {
		tx.tick = max(tx.tick, marked)
		tx.nextID = was.nextID
		tx.changed = tx.access.Gen()
	}
}

func (tx *Tx) endSavepoint(t *try, kept bool) {
	if !kept {
		tx.interruptStreams()
		tx.exec("ROLLBACK TO try")
		tx.forgetRecords()
		tx.noteWritten(t.written)
	}
	if tx.fatal == nil {
		tx.exec("RELEASE try")
	}
}
