package dbfile

import (
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
)

// The sizes of the blocks that a program reserves. A crash leaves a gap of at most this much.
const (
	idBlock   = 1 << 20
	tickBlock = 1 << 24
)

// A lease is what a program that writes behind has reserved in the file, so that it can hand out ids and ticks
// that the file does not have yet, and no one else will.
type lease struct {
	row      int64 // in ecs_leases; 0 before the first flush
	lastID   Entity
	lastTick Tick
	renewed  time.Time // by the last commit
}

func (w *World) currentLease() lease {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.lease
}

func (l lease) lowOnTicks(tick Tick) bool { return l.lastTick-tick < tickBlock/4 }

// reserve sees that ids up to last may be handed out. Past the lease that takes the file's lock until the Update ends.
func (tx *Tx) reserve(last Entity) bool {
	if w := tx.world; w.writesBehind() && last <= value.MaxEntity {
		tx.lastID = w.currentLease().lastID
		if last > tx.lastID && tx.openFileTx() {
			if taken := tx.fileTx.header.lastID; taken > w.currentLease().lastID {
				tx.next = max(tx.next, taken+1) // another writer has used the ids that follow the lease
			}
			tx.lastID = value.MaxEntity
		}
	}
	if max(last, tx.next) > value.MaxEntity {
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

// renew records, in a fileTx that has written the state s, the lease that is to follow its commit.
// Only an Update can move to a block of ticks that does not adjoin the last.
func (l lease) renew(conn *sqlite.Conn, ft *fileTx, s *state, isWriter bool) (lease, error) {
	h := ft.header
	ownIDs := h.lastID == l.lastID || s.next > h.lastID
	ownTicks := h.tick == l.lastTick || s.tick >= h.tick
	// Removals by others have been logged again with this program's ticks.
	if !ownTicks && h.leases <= 1 && l.row != 0 {
		err := eachTracked(conn, s.types.catalog, "DELETE FROM ecs_removed WHERE type_id = ? AND tick > ?", max(l.lastTick, s.tick))
		if err != nil {
			return l, err
		}
	}
	switch {
	case ft.closing:
		l.lastID = s.next - 1
		l.lastTick = s.tick
	default:
		if ownIDs && l.lastID-s.next < idBlock/2 {
			l.lastID = min(s.next-1+idBlock, value.MaxEntity)
		}
		l.lastTick = max(l.lastTick, s.tick) // a large outside edit may have taken the program past its block
		if ownTicks && isWriter && l.lowOnTicks(s.tick) {
			l.lastTick = s.tick + tickBlock
		}
	}
	if ownIDs {
		if err := conn.Exec("UPDATE sqlite_sequence SET seq = ? WHERE name = 'entities'", integer(l.lastID)); err != nil {
			return l, err
		}
	}
	if ownTicks {
		if err := conn.Exec("UPDATE ecs_world SET tick = ?", integer(l.lastTick)); err != nil {
			return l, err
		}
	}
	if ft.closing {
		return l, conn.Exec("DELETE FROM ecs_leases WHERE id = ?", value.Int(l.row))
	}
	if l.row == 0 {
		row, err := conn.Int("SELECT abs(random() >> 1) + 1")
		l.row = row
		if err != nil {
			return l, err
		}
	}
	l.renewed = time.Now()
	return l, conn.Exec("REPLACE INTO ecs_leases VALUES (?, ?, ?, unixepoch(), ?, ?, ?)", value.Int(l.row), value.Text(hostname()),
		value.Int(int64(os.Getpid())), integer(s.next), integer(l.lastID), integer(s.tick))
}

// A leaseRow is a lease as other programs see it.
type leaseRow struct {
	ID              int64
	Host            string
	PID             int
	Renewed         time.Time
	FirstID, LastID Entity
	Tick            Tick // what its holder saves from now on is newer
}

func readLeases(c *sqlite.Conn) (rows []leaseRow, err error) {
	err = c.Each("SELECT id, host, pid, renewed, first_id, last_id, tick FROM ecs_leases", nil, func(r *sqlite.Stmt) error {
		rows = append(rows, leaseRow{
			r.Int(0), r.Column(1).Text(), int(r.Int(2)), time.Unix(r.Int(3), 0), Entity(r.Int(4)), Entity(r.Int(5)), Tick(r.Int(6)),
		})
		return nil
	})
	return rows, err
}

// otherLeases returns the leases of other programs that are still running.
func (tx *Tx) otherLeases() []leaseRow {
	p := tx.readTx
	if p == nil || p.header.leases == 0 {
		return nil
	}
	own := tx.world.currentLease().row
	var others []leaseRow
	err := (*owner)(tx).Read(func(c *sqlite.Conn) (err error) {
		if p.others == nil {
			p.others, err = readLeases(c)
			p.others = slices.DeleteFunc(p.others, func(l leaseRow) bool {
				return l.ID == own || !tx.world.running(l, p.header.format)
			})
		}
		others = p.others
		return err
	})
	if err != nil {
		tx.abort(fmt.Errorf("read the leases: %w", err))
	}
	return others
}

// dropDeadLeases removes the leases of programs that died. What they reserved stays used.
func (w *World) dropDeadLeases() error {
	rows, err := readLeases(w.conn)
	for _, l := range rows {
		if err == nil && !w.running(l, catalog.Format) {
			err = w.conn.Exec("DELETE FROM ecs_leases WHERE id = ?", value.Int(l.ID))
		}
	}
	return err
}
