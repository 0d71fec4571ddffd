package world

import (
	"context"
	"log/slog"
	"slices"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/dbfile"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/schema"
)

// Outside edits.
//
// Another program, or the sqlite3 shell, may write to the file at any time. So every transaction begins by comparing
// the file's version with World.fileVersion. If they differ, the log of changes says which ranges of ids were written.
//
// A world that saves each Update has nothing that the file lacks. It makes those ranges cold, and they load again when
// they are needed: that is refresh. A world that writes behind may have changed the same rows, so it must find each
// edit and apply it: that is replay, in outside_diff.go. Both make a new state, and running transactions keep their old
// one.

// begin starts a transaction on the state that goes with the file as it is now.
func (w *World) begin(ctx context.Context, isWriter bool, beginRead func() (*readTx, error)) (*Tx, error) {
	if w.inMemory() {
		return w.join(ctx, nil)
	}
	p, err := beginRead()
	if err != nil {
		return nil, err
	}
	if tx, err := w.join(ctx, p); tx != nil || err != nil {
		return tx, err
	}
	// Either this world is just committing, or someone else has written. With the lock, only the second remains.
	w.endRead(p)
	w.committing.Lock()
	defer w.committing.Unlock()
	if p, err = beginRead(); err != nil {
		return nil, err
	}
	if tx, err := w.join(ctx, p); tx != nil || err != nil {
		return tx, err
	}
	publish := isWriter || !w.writesBehind()
	if !publish && w.updateLock.TryLock() {
		defer w.updateLock.Unlock()
		publish = true
	}
	shared := p
	if shared.shared != nil { // catching up reads without the readTx's mu
		defer w.endRead(shared)
		if p, err = w.beginReadAlone(ctx); err != nil {
			return nil, err
		}
	}
	tx, err := w.catchUp(ctx, p, publish)
	if err != nil {
		w.endRead(p)
		return nil, err
	}
	if !publish { // every View does this until the Update ends, so none may keep a connection to itself
		swapReads(p, shared)
	}
	return tx, nil
}

// join returns a transaction on the current state, or nil if p has another version of the file.
func (w *World) join(ctx context.Context, p *readTx) (*Tx, error) {
	w.mu.Lock()
	if w.closed {
		w.mu.Unlock()
		w.endRead(p)
		return nil, fault.ErrClosed
	}
	defer w.mu.Unlock()
	if p != nil && p.header.Version != w.fileVersion {
		return nil, nil
	}
	return w.txOn(ctx, w.current, w.saved, p), nil
}

// txOn returns a transaction on s, given that p has the file as saved has it. The world's mu is held.
func (w *World) txOn(ctx context.Context, s, saved *state, p *readTx) *Tx {
	tx := w.newTx(ctx, w.retain(s), p)
	tx.saved = saved
	if p != nil {
		w.registerRead(p, saved)
		p.changed = saved.changed
	}
	if w.durable() { // others reserve ticks and ids without changing the version
		tx.tick = p.header.Tick
		tx.next = p.header.LastID + 1
	}
	return tx
}

// unpublished is the count of merges in a state that a View has kept to itself.
const unpublished = -1

// catchUp takes in what other writers have done up to p. A View that meets them while an Update runs behind the file
// cannot publish the result, and keeps it to itself.
func (w *World) catchUp(ctx context.Context, p *readTx, publish bool) (*Tx, error) {
	w.mu.Lock()
	if w.closed {
		w.mu.Unlock()
		return nil, fault.ErrClosed
	}
	tx := w.newTx(ctx, w.retain(w.current), p)
	w.neverReuse(w.current)
	saved := w.saved
	known := w.fileVersion
	if w.writesBehind() {
		tx.readTx = w.baseRead
		tx.readTx.users++
		defer w.endRead(tx.readTx)
	}
	w.mu.Unlock()
	defer w.release(tx.base)

	var err error
	tx.removals.clip()
	if w.writesBehind() {
		tx.allowWrites(tx.tick + 1)
		log := slog.New(slog.DiscardHandler) // whoever replays the edits for good reports on them
		if publish {
			tx.access.Now = max(tx.access.Now, w.lastTick+1)
			log = w.options.Logger
		}
		saved, err = tx.replay(saved, known, p, log)
	} else {
		tx.allowWrites(p.header.Tick)
		err = tx.refresh(known)
	}
	if err != nil {
		return nil, err
	}
	next := tx.seal()
	w.preserveTables(ctx, next)
	if !w.writesBehind() {
		saved = next
	}
	if !publish {
		next.tick = tx.base.tick  // whoever replays these edits for good will stamp them later than this
		next.merges = unpublished // and this state, which no other follows from, must never be flushed
	}
	w.mu.Lock()
	fresh := w.txOn(ctx, next, saved, p)
	var oldBase *readTx
	if publish && !w.closed {
		w.current, w.saved, w.fileVersion = next, saved, p.header.Version
		w.restartObserversIfLost()
		if w.baseRead != nil && p.shared != nil {
			oldBase = w.swapBaseRead(p)
			p.users++
		}
		if w.writesBehind() && next.changed != tx.base.changed {
			w.behind.lag.add(next.changed)
		}
	}
	w.mu.Unlock()
	w.endRead(oldBase)
	if p.shared == nil { // p has the write lock, so a new read transaction is of the same version
		if err := w.moveBaseRead(ctx); err != nil {
			w.loseSnapshots(errNotPreserved(err))
		}
	}
	return fresh, nil
}

// entries returns the entries that a touch concerns.
func (s *state) entries(t touch) []*entry {
	if t.typeID == catalog.EntitiesID {
		return []*entry{&s.tables[aliveSlot], &s.tables[nameSlot]}
	}
	if en := s.byID(t.typeID); en != nil && (en.edges || t.side != byTargets) {
		return []*entry{en}
	}
	return nil
}

// refresh brings a state that has nothing unsaved from the version known to that of the transaction's readTx.
func (tx *Tx) refresh(known dbfile.Version) (err error) {
	conn := tx.readTx.conn
	h := tx.readTx.header
	follows, err := tx.world.file.Follows(conn, h, known)
	if err != nil {
		return err
	}
	if !follows {
		tx.world.loseSnapshots(errSnapshotRestored)
		fresh, err := tx.world.load(tx.ctx, conn, h)
		if err == nil {
			tx.state = *fresh
		}
		return err
	}
	touches, err := tx.outsideTouches(known, tx.readTx)
	if err != nil {
		return err
	}
	tx.world.preserve(tx.ctx, touches)
	tx.unshare()
	if h.Version.Catalog != known.Catalog {
		tx.world.loseSnapshotsOfFormat1()
		if err := tx.retype(tx.ctx, conn, tx.reloaded); err != nil {
			return err
		}
	}
	for _, t := range touches {
		for _, en := range tx.entries(t) {
			en.side(t.side).Reload(&tx.access, t.Range)
			tx.unhinted |= en.mask
		}
	}
	for _, t := range touches {
		if t.typeID == catalog.EntitiesID {
			tx.stripTransient(t.Range)
		}
	}
	tx.removals.stored = nil
	tx.removals.pruned = h.Pruned
	if tx.cursors, err = readCursors(conn); err != nil {
		return err
	}
	return tx.fatal
}

// reloaded returns the entry of a type that another process has changed. Where that only extends it, the rows stay
// for the sake of the fields that the file does not hold, and the log of changes brings the others up to date.
func (tx *Tx) reloaded(old *entry, t *Table) entry {
	if old == nil || !old.Layout.Hidden || old.Name != t.Name || !carries(old.Table, t) {
		return coldEntry(t)
	}
	for i, id := range old.FieldIDs {
		if j := slices.Index(t.FieldIDs, id); j < 0 || t.Fields[j].Name != old.Fields[i].Name {
			return coldEntry(t)
		}
	}
	// The pin has the newer file, and older states share the cold nodes of old. So the conversion must load none.
	next := coldEntry(t)
	next.rows = tx.convert(old, t, true).rows
	return next
}

// stripTransient removes what memory alone holds for the entities of a range that another writer has despawned.
func (tx *Tx) stripTransient(ids column.Range) {
	for slot := range tx.tables {
		en := &tx.tables[slot]
		if en.Table == nil || !en.Is(schema.Transient) || en.Kind == schema.Resource {
			continue
		}
		var dead column.Set
		for _, tree := range []*column.Tree{&en.rows, &en.back} {
			for leaf := range tree.Leaves(&tx.access, ids) {
				for _, e := range leaf.AppendEntities(nil, leaf.Rows) {
					if !tx.alive(e) {
						dead.Add(e)
					}
				}
			}
		}
		tx.stripTable(en, dead.Sorted())
	}
}

// retype brings the tables of a state that may be changed in line with the file's catalog. Content gives the entry of
// a type that has changed or, with a nil old, is new.
func (s *state) retype(ctx context.Context, conn *sqlite.Conn, content func(old *entry, t *Table) entry) error {
	types, err := catalog.Read(ctx, conn)
	if err != nil {
		return err
	}
	lastID, err := readLastTypeID(conn)
	if err != nil {
		return err
	}
	declared := map[string]*schema.Type{}
	for slot := firstTypeSlot; slot < len(s.tables); slot++ {
		en := &s.tables[slot]
		if en.Table == nil {
			continue
		}
		declared[names.Fold(en.Name)] = en.declared
		if en.Is(schema.Transient) && types.ByName(en.Name) != nil || !en.Is(schema.Transient) && types.ByID(en.ID) == nil {
			*en = entry{}
		}
	}
	for _, t := range types {
		slot := len(s.tables)
		old := s.byID(t.ID)
		switch {
		case old == nil:
			s.tables = append(s.tables, entry{})
		case old.Equal(t):
			continue
		default:
			slot = int(old.slot)
		}
		table, err := bestTable(slot, t, declared[names.Fold(t.Name)])
		if err != nil {
			return err
		}
		s.tables[slot] = content(old, table)
	}
	s.indexTypes(lastID)
	return nil
}
