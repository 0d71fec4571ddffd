package dbfile

import (
	"os"
	"slices"
	"time"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
)

// Leases.
//
// A program that writes behind hands out ids and ticks before the file has them. Another writer, such as the sqlite3
// shell, takes its own from two counters in the file, and must not take the same ones.
//
// So the program reserves a block of each, by raising those counters to the end of the block. Other writers then go on
// from there, and need to know nothing of leases. A row in ecs_leases says who holds the block and how far it has
// saved. Each commit renews the lease, and extends a block that is running low. The last commit gives back what is
// left.
//
// This is safe because the counters are raised in a commit, before anything from the block is handed out, and because
// they are moved again only while no other writer has gone past the block. After a crash the block simply stays used.

// The sizes of the blocks that a program reserves. A crash leaves a gap of at most this much.
const (
	idBlock   = 1 << 20
	tickBlock = 1 << 24
)

// A Lease is the ids and ticks that a program which writes behind has reserved in the file.
type Lease struct {
	LastID   Entity
	LastTick Tick

	row     int64     // in ecs_leases; 0 before the first commit
	renewed time.Time // by the last commit
}

// Recorded reports whether a commit has put the lease in the file.
func (l Lease) Recorded() bool { return l.row != 0 }

// OwnsTicks reports whether the file's tick counter is still the holder's to move, given the last tick that the holder
// has used. It is not if another writer has taken ticks beyond the block.
func (l Lease) OwnsTicks(h Header, used Tick) bool { return h.Tick == l.LastTick || used >= h.Tick }

// LowOnTicks reports whether it is time for a new block of ticks, given the last one that was used.
func (l Lease) LowOnTicks(tick Tick) bool { return l.LastTick-tick < tickBlock/4 }

// A Renewal describes the commit that renews a lease.
type Renewal struct {
	Header Header // as the write transaction began
	NextID Entity // the first that the saved state has not used
	Tick   Tick   // the last that it has used

	// ByWriter says that no Update is running ahead of the saved state. Only then may the block of ticks move, since
	// the new block need not adjoin the old.
	ByWriter bool
	Final    bool // give back what is left
}

// Renew records, in the open write transaction, the lease that is to follow its commit, and returns that lease.
func (l Lease) Renew(conn *sqlite.Conn, r Renewal) (Lease, error) {
	// 1. This program may move a counter only if no other writer has taken ids or ticks beyond its own.
	ownIDs := r.Header.LastID == l.LastID || r.NextID > r.Header.LastID
	ownTicks := l.OwnsTicks(r.Header, r.Tick)

	// 2. Choose the new ends of the blocks.
	if r.Final {
		l.LastID = r.NextID - 1
		l.LastTick = r.Tick
	} else {
		if ownIDs && l.LastID-r.NextID < idBlock/2 {
			l.LastID = min(r.NextID-1+idBlock, value.MaxEntity)
		}
		l.LastTick = max(l.LastTick, r.Tick) // a large outside edit may have taken the program past its block
		if ownTicks && r.ByWriter && l.LowOnTicks(r.Tick) {
			l.LastTick = r.Tick + tickBlock
		}
	}

	// 3. Move the counters there.
	lastID := value.Int(int64(l.LastID))
	if ownIDs {
		if err := conn.Exec("UPDATE sqlite_sequence SET seq = ? WHERE name = 'entities'", lastID); err != nil {
			return l, err
		}
	}
	if ownTicks {
		if err := conn.Exec("UPDATE ecs_world SET tick = ?", value.Int(int64(l.LastTick))); err != nil {
			return l, err
		}
	}

	// 4. Tell other programs.
	if r.Final {
		return l, deleteLease(conn, l.row)
	}
	if l.row == 0 {
		row, err := conn.Int("SELECT abs(random() >> 1) + 1")
		if err != nil {
			return l, err
		}
		l.row = row
	}
	l.renewed = time.Now()
	return l, conn.Exec("REPLACE INTO ecs_leases VALUES (?, ?, ?, unixepoch(), ?, ?, ?)",
		value.Int(l.row), value.Text(hostname()), value.Int(int64(os.Getpid())),
		value.Int(int64(r.NextID)), lastID, value.Int(int64(r.Tick)))
}

func deleteLease(conn *sqlite.Conn, row int64) error {
	return conn.Exec("DELETE FROM ecs_leases WHERE id = ?", value.Int(row))
}

// A LeaseRow is a lease as other programs see it.
type LeaseRow struct {
	ID              int64
	Host            string
	PID             int
	Renewed         time.Time
	FirstID, LastID Entity
	Tick            Tick // the last that its holder has saved
}

func readLeases(c *sqlite.Conn) (rows []LeaseRow, err error) {
	err = c.Each("SELECT id, host, pid, renewed, first_id, last_id, tick FROM ecs_leases", nil, func(r *sqlite.Stmt) error {
		rows = append(rows, LeaseRow{
			ID:      r.Int(0),
			Host:    r.Column(1).Text(),
			PID:     int(r.Int(2)),
			Renewed: time.Unix(r.Int(3), 0),
			FirstID: Entity(r.Int(4)),
			LastID:  Entity(r.Int(5)),
			Tick:    Tick(r.Int(6)),
		})
		return nil
	})
	return rows, err
}

// DropDeadLeases removes the leases of programs that died. What they reserved stays used.
func (f *File) DropDeadLeases() error {
	rows, err := readLeases(f.conn)
	if err != nil {
		return err
	}
	for _, l := range rows {
		if f.running(l, catalog.Format) {
			continue
		}
		if err := deleteLease(f.conn, l.ID); err != nil {
			return err
		}
	}
	return nil
}

// RunningLeases returns the leases, other than own, whose holders may still write. The file has the given format.
func (f *File) RunningLeases(conn *sqlite.Conn, format int64, own Lease) ([]LeaseRow, error) {
	rows, err := readLeases(conn)
	return slices.DeleteFunc(rows, func(l LeaseRow) bool {
		return own.Recorded() && l.ID == own.row || !f.running(l, format)
	}), err
}
