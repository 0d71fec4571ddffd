package world

import (
	"context"
	"errors"
	"sync"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/sqlite"
)

// A pin is an open transaction that holds the file still, so that cold pages load as a snapshot has them.
type pin struct {
	mu   sync.Mutex // guards conn and others
	conn *sqlite.Conn
	head head

	floor     column.Gen // the file has every page up to this generation
	indexed   column.Gen // and every index entry up to this one
	floorTick Tick       // and every removal up to this tick
	changed   column.Gen // of the state that the file has
	leasedID  Entity     // the last id that this world had reserved
	others    []leaseRow // once read
	users     int        // guarded by the world's mu
}

// maxIdleReaders bounds the connections that wait for a View. There is no bound on those in use.
const maxIdleReaders = 8

// connect opens a connection that only reads.
func (w *World) connect(ctx context.Context) (*sqlite.Conn, error) {
	w.mu.Lock()
	if last := len(w.readers) - 1; last >= 0 {
		c := w.readers[last]
		w.readers = w.readers[:last]
		w.mu.Unlock()
		return c, nil
	}
	w.mu.Unlock()
	c, err := w.dial(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.Exec("PRAGMA query_only = ON"); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// probe pins the file as it is now.
func (w *World) probe(ctx context.Context) (*pin, error) {
	c, err := w.connect(ctx)
	if err != nil {
		return nil, err
	}
	p := &pin{conn: c, users: 1}
	if err = c.Exec("BEGIN"); err == nil {
		err = sqlite.Retry(ctx, func() (err error) {
			p.head, err = readHead(c)
			return err
		})
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return p, nil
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
	if !last || p.conn == w.conn {
		return
	}
	ended := p.conn.Rollback() == nil
	w.mu.Lock()
	idle := ended && !w.closed && len(w.readers) < maxIdleReaders
	if idle {
		w.readers = append(w.readers, p.conn)
	}
	w.mu.Unlock()
	if !idle {
		_ = p.conn.Close() // it has nothing to save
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
	}
}
