package world

import (
	"context"
	"slices"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/dbfile"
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

// touchedEntries returns the entries that a touch concerns.
func (s *state) touchedEntries(t touch) []*entry {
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
	follows, err := tx.world.file.DescendsFrom(conn, h, known)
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
		if err := tx.retype(tx.ctx, conn, tx.entryAfterRetype); err != nil {
			return err
		}
	}
	for _, t := range touches {
		for _, en := range tx.touchedEntries(t) {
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

// entryAfterRetype returns the entry for a type that another process has changed. That is normally a cold one. But if
// the Go type has fields that are not stored, and the change only extends the type, the loaded rows are kept so that
// those fields survive. The log of changes then brings their stored fields up to date.
func (tx *Tx) entryAfterRetype(old *entry, t *Table) entry {
	if old == nil || !old.Layout.Hidden || old.Name != t.Name || !rowsStillFit(old.Table, t) {
		return coldEntry(t)
	}
	for i, id := range old.FieldIDs {
		if j := slices.Index(t.FieldIDs, id); j < 0 || t.Fields[j].Name != old.Fields[i].Name {
			return coldEntry(t)
		}
	}
	// The readTx has the newer file, and older states share the cold nodes of old. So the conversion must load none.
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
		shadowed := en.Is(schema.Transient) && types.ByName(en.Name) != nil // by a new stored type of that name
		dropped := !en.Is(schema.Transient) && types.ByID(en.ID) == nil
		if shadowed || dropped {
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
