package world

import (
	"context"
	"fmt"

	"github.com/sqlecs/sqlecs/internal/dbfile"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
)

// This file is how a world uses its lease. dbfile/lease.go says what a lease is, and why it is safe.

func (w *World) currentLease() dbfile.Lease {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.behind.lease
}

// reserveIDs makes sure that the Update may hand out the ids up to last, and reports whether it may. If last is beyond
// the lease, the Update takes the file's write lock and keeps it until it ends, so that no other writer can take those
// ids.
func (tx *Tx) reserveIDs(last Entity) bool {
	if w := tx.world; w.writesBehind() && last <= value.MaxEntity {
		tx.lastID = w.currentLease().LastID
		if last > tx.lastID && tx.openFileTx() {
			if taken := tx.fileTx.header.LastID; taken > w.currentLease().LastID {
				tx.nextID = max(tx.nextID, taken+1) // another writer has used the ids that follow the lease
			}
			tx.lastID = value.MaxEntity
		}
	}
	if max(last, tx.nextID) > value.MaxEntity {
		tx.Fail(fault.New(fault.ErrValue, "the world has no more ids: the last is %d", int64(value.MaxEntity)))
	}
	return tx.err == nil
}

// endLease makes an Update the last: it saves everything, and gives back what is left of the lease.
func (tx *Tx) endLease() error {
	if tx.openFileTx() {
		tx.fileTx.closing = true
	}
	return nil
}

// otherLeases returns the leases of other programs that are still running.
func (tx *Tx) otherLeases() []dbfile.LeaseRow {
	rd := tx.readTx
	if rd == nil || rd.header.Leases == 0 {
		return nil
	}
	own := tx.world.currentLease()
	var others []dbfile.LeaseRow
	err := (*owner)(tx).Read(func(c *sqlite.Conn) (err error) {
		if rd.others == nil {
			rd.others, err = tx.world.file.RunningLeases(c, rd.header.Format, own)
		}
		others = rd.others
		return err
	})
	if err != nil {
		tx.abort(fmt.Errorf("read the leases: %w", err))
	}
	return others
}

// takeLease reserves the first ids and ticks of a world that writes behind.
func (w *World) takeLease(ctx context.Context) error {
	h, err := w.file.Lock(ctx, true)
	if err != nil {
		return err
	}
	defer w.file.Unlock()
	s, err := w.load(ctx, w.file.Conn(), h)
	if err != nil {
		return err
	}
	if err := w.file.DropDeadLeases(); err != nil {
		return err
	}
	base, err := w.beginRead(ctx) // while the lock is held, so that it has this very version
	if err != nil {
		return err
	}
	w.current = s
	w.saved = s
	w.swapBaseRead(base)
	w.behind.lease = dbfile.Lease{LastID: h.LastID, LastTick: h.Tick}
	w.registerRead(base, s)
	return w.commitFile(ctx, &fileTx{header: h}, s, true, func(saved func()) { saved() })
}

// heartbeat renews the world's lease, unless a flush has just done so. It changes nothing that other programs cache.
func (w *World) heartbeat(ctx context.Context) error {
	l := w.currentLease()
	if l.RenewedLately() {
		return nil
	}
	h, err := w.file.Lock(ctx, false)
	if err != nil {
		return err
	}
	defer w.file.Unlock()
	if h.Format == 1 { // an older backup was restored, which has no lease of this program's
		return nil
	}
	if err := l.RecordHeartbeat(w.file.Conn()); err != nil {
		return err
	}
	if err := dbfile.Commit(ctx, w.file.Conn()); err != nil {
		return err
	}
	w.file.Checkpoint(ctx)
	return nil
}

// renewLease records, in a fileTx that has written the state s, the lease that is to follow its commit.
func (w *World) renewLease(ft *fileTx, s *state, isWriter bool) (dbfile.Lease, error) {
	l := w.currentLease()
	conn := w.file.Conn()
	// Other writers logged their removals with ticks beyond this program's block. The replay has logged those again
	// with this program's ticks, so the originals are deleted.
	othersWriteBehind := ft.header.Leases > 1
	if l.Recorded() && !l.OwnsTicks(ft.header, s.tick) && !othersWriteBehind {
		const sql = "DELETE FROM ecs_removed WHERE type_id = ? AND tick > ?"
		if err := eachTracked(conn, s.types.catalog, sql, max(l.LastTick, s.tick)); err != nil {
			return l, err
		}
	}
	return l.Renew(conn, dbfile.Renewal{
		Header: ft.header, NextID: s.nextID, Tick: s.tick, ByWriter: isWriter, Final: ft.closing,
	})
}
