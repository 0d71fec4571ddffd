package column

import (
	"fmt"

	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
)

// query runs a read for a column, and reports whether it worked.
func (a *Access) query(s *Shape, read func(*sqlite.Conn) error) bool {
	err := a.Owner.Read(read)
	if err != nil {
		a.Owner.Abort(fmt.Errorf("read table %q: %w", s.Table, err))
	}
	return err == nil
}

func firstOf(page int64) value.Value { return value.Int(max(1, int64(EntityAt(page, 0)))) }

// loadRoot loads a root, whose depth follows from the largest key in the table.
func (a *Access) loadRoot(s *Shape, n *node) *fan {
	var last int64
	if !a.query(s, func(c *sqlite.Conn) (err error) {
		last, err = c.Int(s.lastSQL)
		return err
	}) {
		return noKids
	}
	var f fan
	for !f.covers(PageOf(Entity(max(last, 0)))) {
		f.shift += fanBits
	}
	return a.loadFan(s, n, 0, f.shift)
}

// loadFan finds which children a branch has, with one seek for each.
func (a *Access) loadFan(s *Shape, n *node, first int64, shift uint8) *fan {
	f := &fan{shift: shift}
	if !a.query(s, func(c *sqlite.Conn) error {
		for page := first; ; {
			key, err := c.Int(s.nextSQL, firstOf(page))
			found := PageOf(Entity(key))
			if err != nil || key <= 0 || key > value.MaxEntity || found < page || !f.covers(found-first) {
				return err
			}
			i := f.index(found)
			f.set(i, coldNode())
			page = first + int64(i+1)<<shift
		}
	}) {
		return noKids
	}
	n.fan.CompareAndSwap(nil, f) // another transaction may have been quicker
	return n.fan.Load()
}

func (a *Access) loadPage(s *Shape, leaf *node, page int64) *Page {
	a.makeRoom(false)
	p, err := a.Cache.restore(s, leaf)
	if err != nil {
		a.Owner.Abort(err)
		return noRows
	}
	if p == nil && !a.query(s, func(c *sqlite.Conn) error {
		rows, err := c.Prepare(s.pageSQL, firstOf(page), value.Int(int64(EntityAt(page, PageSize-1))))
		if err != nil {
			return err
		}
		defer rows.Release()
		p, err = s.read(rows)
		return err
	}) {
		return noRows
	}
	if a.Cache.limit > 0 {
		a.Charge(s.weigh(p))
	} else if l, loose := s.Row, p.values; l.Flat && p.cap == PageSize {
		p.values = a.spare(l).array(l)
		l.Copy(p.values, loose, p.Len())
	}
	if leaf.latest.Load() == unknown {
		leaf.latest.Store(int64(p.changed.latest()))
	}
	leaf.page.CompareAndSwap(nil, p)
	return p
}
