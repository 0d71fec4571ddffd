package world

import "github.com/sqlecs/sqlecs/internal/catalog"

// Ticks.
//
// Ticks let a program ask what has changed since it last looked. A tick is a number that only rises. Each write stamps
// its row with the transaction's present tick, access.Now, and the removal of a tracked row is logged with it.
// state.tick is the last one that was used.
//
// Writes share a tick until someone could tell them apart: until a mark is taken, or the state is sealed for a commit.
// Then endTick moves on. So every write after [Tx.Mark] has a greater tick than the mark, and no write before it has.
// A cursor is a mark that is stored in the world under a name.
//
// A mark must stay true whatever happens next. So a tick that was handed out is not used again, even if its Try or its
// Update fails (World.lastTick). Under write-behind ticks come from the lease, and outside edits are stamped again as
// they are replayed. Beside another program that writes behind, a mark is held back to the last tick which that program
// has saved. A change may then be reported twice, but is not missed.

// endTick moves on to a new tick if the present one has been used, so that later writes are newer than all so far.
func (tx *Tx) endTick() {
	if tx.writable && tx.tick >= tx.access.Now {
		tx.access.Now = tx.tick + 1
	}
}

// Mark returns a tick that every later write is newer than.
func (tx *Tx) Mark() Tick {
	if !tx.checkOpen() {
		return 0
	}
	tx.settle()
	tx.endTick()
	mark := tx.tick
	if tx.world.writesBehind() {
		if tx.writable && mark >= tx.world.currentLease().LastTick {
			tx.openFileTx()
		}
		return mark // outside edits get this program's ticks as they are replayed
	}
	for _, l := range tx.otherLeases() {
		mark = min(mark, l.Tick) // that program has yet to save what it stamped since
	}
	return mark
}

// TicksOf is [Tx.Ticks] for a component, with the short cut of [GetOf]. The transaction may be nil.
func TicksOf(tx *Tx, h catalog.Handle, e Entity) (added, changed Tick, ok bool) {
	ref := catalog.RefIn(h)
	if tx != nil {
		if en := tx.declaredAt(ref); en != nil && tx.drafted&en.mask == 0 {
			if leaf := en.rows.Loaded(e); leaf != nil {
				slot := leaf.Slot(e)
				if slot < 0 {
					return 0, 0, false
				}
				return leaf.Added(slot), leaf.Changed(slot), true
			}
		}
	}
	return tx.OrEnded().Ticks(ref, Key{From: e})
}

// Ticks returns the ticks at which a live row was added and last changed, and whether there is such a row.
func (tx *Tx) Ticks(ref *catalog.Ref, k Key) (added, changed Tick, ok bool) {
	t := tx.Resolve(ref)
	if t == nil {
		return 0, 0, false
	}
	en := tx.read(t)
	if en == nil {
		return 0, 0, false
	}
	r := en.record(&tx.access, k)
	return r.Added, r.Changed, !r.Value.IsNil()
}
