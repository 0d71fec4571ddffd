package column

// A Tick orders writes. Every row carries the ticks at which it was added and last changed.
type Tick int64

// stamps holds a tick for each row of a page. Rows that change together, as in a loop, share one number;
// only a row that falls behind its page gets its own.
type stamps struct {
	recent Bits
	last   Tick    // of the recent rows
	rest   Tick    // of the rows that are neither recent nor in older
	older  *spread // immutable, and shared between versions of the page
}

type spread struct {
	rows   Bits
	ticks  []Tick
	latest Tick
}

func (o *spread) add(slot uint8, t Tick) {
	o.rows.Add(slot)
	o.ticks, o.latest = append(o.ticks, t), max(o.latest, t)
}

func (s *stamps) at(slot uint8) Tick {
	switch {
	case s.recent.Has(slot):
		return s.last
	case s.older != nil && s.older.rows.Has(slot):
		return s.older.ticks[s.older.rows.Rank(slot)]
	}
	return s.rest
}

// latest is no less than any row's tick.
func (s *stamps) latest() Tick {
	if s.older != nil {
		return max(s.last, s.rest, s.older.latest)
	}
	return max(s.last, s.rest)
}

// since returns the rows whose tick is later than t.
func (s *stamps) since(rows Bits, t Tick) (later Bits) {
	if s.last > t {
		later = rows.And(s.recent)
	}
	rows = rows.AndNot(s.recent)
	if s.older != nil {
		if s.older.latest > t {
			for slot := range rows.And(s.older.rows).All() {
				if s.at(slot) > t {
					later.Add(slot)
				}
			}
		}
		rows = rows.AndNot(s.older.rows)
	}
	if s.rest > t {
		later = later.Or(rows)
	}
	return later
}

// stamp gives the tick t to some of a page's rows.
func (s *stamps) stamp(page *Bits, rows Bits, t Tick) {
	if t != s.last {
		s.age(page.AndNot(rows))
		s.last = t
	}
	s.recent = s.recent.Or(rows)
}

// join stamps one row if t is the tick of the recent rows, as it usually is, and reports whether it did.
func (s *stamps) join(slot uint8, t Tick) bool {
	if t == s.last {
		s.recent.Add(slot)
	}
	return t == s.last
}

// age empties recent, and keeps the ticks of the given rows.
func (s *stamps) age(keep Bits) {
	switch falling := keep.And(s.recent); {
	case falling.Is(keep):
		s.rest, s.older = s.last, nil
	case !falling.Empty():
		if s.older != nil {
			falling = falling.Or(keep.And(s.older.rows))
		}
		older := &spread{ticks: make([]Tick, 0, falling.Len())}
		for slot := range falling.All() {
			older.add(slot, s.at(slot))
		}
		s.older = older
	}
	s.recent = Bits{}
}

// packStamps returns the stamps of rows, given their ticks in order.
func packStamps(rows Bits, ticks []Tick) stamps {
	s := stamps{rest: ticks[0]}
	for _, t := range ticks {
		s.last, s.rest = max(s.last, t), min(s.rest, t)
	}
	if s.last == s.rest {
		return s
	}
	var buffer [PageSize]Tick
	older, i := spread{ticks: buffer[:0]}, 0
	for slot := range rows.All() {
		if t := ticks[i]; t == s.last {
			s.recent.Add(slot)
		} else if t != s.rest {
			older.add(slot, t)
		}
		i++
	}
	if len(older.ticks) > 0 {
		s.older = &spread{rows: older.rows, ticks: append([]Tick(nil), older.ticks...), latest: older.latest}
	}
	return s
}
