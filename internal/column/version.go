package column

// An index that is built from a column, such as the grid behind a search by distance, must know whether it still
// matches the column, and if not, which rows to read again. Comparing two trees would tell, but only by holding the
// older one, which would make the writer copy a leaf for every write.
//
// So a tree carries a Version. Once Shape.Trace has been called, each write adds an entry to a linked list, whose
// entries never change. A copy of a tree shares the list as far as it had got, so frozen states, rollbacks and
// snapshots need no special handling: the rows in which two versions differ are among the entries that they do not
// share.

// A Version stands for the content of a tree. Two trees of a traced shape whose versions are == have the same rows.
type Version struct {
	base Gen    // identifies the content before the first entry
	last *write // nil if there are none
}

// A write is one entry of a version's list.
type write struct {
	before *write
	ids    Range // has all the rows that were added, changed or removed
	rows   int32 // about how many those are
	number int32 // its place in the list, from 1
}

// mostWrites is the length at which a list is dropped and begun afresh.
const mostWrites = 1 << 16

// Trace makes the trees of this shape remember their writes from now on. It may be called from any goroutine.
func (s *Shape) Trace() {
	if !s.traced.Load() {
		s.traced.Store(true)
	}
}

// Version returns the tree's version. It means nothing until the shape is traced.
func (t *Tree) Version() Version { return t.version }

// noteWrite must accompany every change to a component's rows.
func (t *Tree) noteWrite(a *Access, ids Range, rows int) {
	if t.Shape.traced.Load() {
		t.traceWrite(a, ids, rows)
	} else {
		t.version = Version{base: a.gen}
	}
}

func (t *Tree) traceWrite(a *Access, ids Range, rows int) {
	last := t.version.last
	if last.position() == mostWrites {
		t.version = Version{base: newGen()}
		return
	}
	// Entries are allocated in batches that start small, since a batch stays in memory as long as any entry in it.
	if len(a.writes) == cap(a.writes) {
		a.writes = make([]write, 0, min(2*cap(a.writes)+1, 255))
	}
	a.writes = append(a.writes, write{before: last, ids: ids, rows: int32(rows), number: last.position() + 1})
	t.version.last = &a.writes[len(a.writes)-1]
}

// noteSlots is noteWrite for some slots of a leaf.
func (t *Tree) noteSlots(a *Access, l *Leaf, slots Bits) {
	const few = 16 // that are worth an entry each
	if !t.Shape.traced.Load() || slots.Len() > few {
		t.noteWrite(a, Range{l.First(), l.Last()}, l.count)
		return
	}
	for slot := range slots.All() {
		e := l.Entity(int(slot))
		t.traceWrite(a, Range{e, e}, 1)
	}
}

func (w *write) position() int32 {
	if w == nil {
		return 0
	}
	return w.number
}

// AppendWritten appends ranges that cover every row in which two versions differ. It gives up if they hold more than
// about limit rows, or if the versions have no list in common.
func (v Version) AppendWritten(ranges []Range, other Version, limit int) ([]Range, bool) {
	if v.base != other.base {
		return ranges, false
	}
	rows := 0
	longer, shorter := v.last, other.last
	for longer != shorter {
		if longer.position() < shorter.position() {
			longer, shorter = shorter, longer
		}
		rows += int(longer.rows)
		if rows > limit {
			return ranges, false
		}
		ranges = append(ranges, longer.ids)
		longer = longer.before
	}
	return ranges, true
}
