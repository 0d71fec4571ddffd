package world

import (
	"context"
	"sync"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/sqlite"
)

// A pin holds the file still for a transaction, so that cold pages load as its snapshot has them. Many pins may share
// one read transaction: see readers.go.
type pin struct {
	mu   sync.Locker // guards conn and others; it is the same for all pins on one connection
	conn *sqlite.Conn
	head head
	read *readTx // nil if conn is the writer's

	floor     column.Gen // the file has every page up to this generation
	indexed   column.Gen // and every index entry up to this one
	floorTick Tick       // and every removal up to this tick
	changed   column.Gen // of the state that the file has
	leasedID  Entity     // the last id that this world had reserved
	others    []leaseRow // once read
	users     int        // guarded by the world's mu
}

func pinOn(r *readTx) *pin { return &pin{mu: r.conn, conn: r.conn, head: r.head, read: r, users: 1} }

// writerPin returns a pin on the writer's own transaction.
func (w *World) writerPin(h head) *pin { return &pin{mu: w.conn, conn: w.conn, head: h, users: 1} }

// probe pins the file as it is now. Others may be using the pin's connection.
func (w *World) probe(ctx context.Context) (*pin, error) {
	r, err := w.shareRead(ctx)
	if err != nil {
		return nil, err
	}
	return pinOn(r), nil
}

// probeAlone is probe with a connection that no other pin has. Until it passes the pin on, the caller may use that
// without the pin's mu.
func (w *World) probeAlone(ctx context.Context) (*pin, error) {
	r, err := w.beginRead(ctx)
	if err != nil {
		return nil, err
	}
	return pinOn(r), nil
}

// swapReads exchanges the read transactions of two pins that only the caller has, if they are of one version.
func swapReads(a, b *pin) {
	if a.read.version.Is(b.read.version) {
		a.read, b.read = b.read, a.read
		a.conn, b.conn = b.conn, a.conn
		a.mu, b.mu = b.mu, a.mu
	}
}

// anchor says that p has the file as the state saved has it. The world's mu is held.
func (w *World) anchor(p *pin, saved *state) {
	p.floor, p.indexed, p.floorTick, p.leasedID = saved.gen, saved.gen, p.head.tick, w.lease.lastID
	if w.behind() {
		p.floorTick = saved.tick
	}
	w.pins[p] = struct{}{}
}

// unpin lets go of a pin, which may be nil.
func (w *World) unpin(p *pin) {
	if p == nil {
		return
	}
	w.mu.Lock()
	p.users--
	last := p.users == 0
	if last {
		delete(w.pins, p)
	}
	w.mu.Unlock()
	if last && p.read != nil {
		w.leaveRead(p.read)
	}
}

// floor returns the generation up to which every open transaction can load a page again.
func (w *World) floor() column.Gen {
	if w.inMemory() {
		return -1
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	floor := w.saved.gen
	for p := range w.pins {
		floor = min(floor, p.floor)
	}
	return floor
}

// retain keeps a state's pages from being reused until release. The world's mu is held.
func (w *World) retain(s *state) *state {
	w.retained[s.gen]++
	return s
}

func (w *World) release(s *state) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.retained[s.gen]--; w.retained[s.gen] == 0 {
		delete(w.retained, s.gen)
		w.closeCacheIfUnused()
	}
}
