package world

import (
	"fmt"
	"iter"
	"slices"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/layout"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/schema"
)

// A Comparison finds the rows that differ between a transaction, as it was when the comparison began, and a snapshot.
// Changes, Entered, Revert, observers and the command's diff all use it. Its cost is proportional to what differs, not
// to the size of the world.
type Comparison struct {
	Now  *Frozen
	Then *Tx // a View of the snapshot

	tx      *Tx
	entries map[*Table]*entry // those of the snapshot that had to be converted to the Tables of Now
}

// Compare calls use with a comparison against a snapshot. A failure on either side fails the transaction.
func (tx *Tx) Compare(since *Snapshot, use func(*Comparison)) {
	now := tx.Freeze()
	if now == nil {
		return
	}
	defer now.Release()
	then, err := tx.beginSnapshot(since)
	if err != nil {
		tx.Fail(err)
		return
	}
	defer then.endPast()
	tx.compareWith(now, then, use)
}

func (tx *Tx) compareWith(now *Frozen, then *Tx, use func(*Comparison)) {
	c := &Comparison{Now: now, Then: then, tx: tx, entries: map[*Table]*entry{}}
	use(c)
	c.Failed() // which passes the snapshot's failure on
}

func (tx *Tx) beginSnapshot(s *Snapshot) (*Tx, error) {
	switch {
	case s == nil || s.world == nil:
		return nil, errNoSnapshot
	case s.world != tx.world:
		return nil, errForeignSnapshot
	}
	return s.begin(tx.ctx)
}

// Failed reports whether either side has failed, and passes a failure of the snapshot on to the transaction. Call it
// before you use anything that was read, because a leaf that failed to load looks empty.
func (c *Comparison) Failed() bool {
	if c.Then.err != nil && c.tx.err == nil {
		c.tx.Fail(fmt.Errorf("read the snapshot: %w", c.Then.err))
	}
	return c.tx.err != nil || c.tx.done
}

// then returns the snapshot's rows for a table of Now, converted to that table's layout if need be.
func (c *Comparison) then(t *Table) *entry {
	if en := c.Then.counterpart(t); en != nil && en.Table == t {
		return en
	}
	if c.entries[t] == nil {
		c.entries[t] = new(c.Then.entryAs(t))
	}
	return c.entries[t]
}

// Tables returns the tables of Now: the living, their names, and then the types in the order of their slots.
func (c *Comparison) Tables() (tables []*Table) {
	for _, en := range c.Now.tables {
		if en.Table != nil {
			tables = append(tables, en.Table)
		}
	}
	return tables
}

// Living returns the table of the living entities, whose rows have no fields.
func (c *Comparison) Living() *Table { return aliveTable }

// Past returns the snapshot in the types of Now, or nil on a failure. It lasts as long as the comparison.
func (c *Comparison) Past() *Frozen {
	if c.Then.types != c.Now.types || !sameTables(&c.Then.state, &c.Now.state) {
		tables := make([]entry, len(c.Now.tables))
		for _, t := range c.Tables() {
			tables[t.slot] = *c.then(t)
		}
		c.Then.tables = tables
		c.Then.types = c.Now.types
	}
	return c.Then.Freeze()
}

// ShareNames runs f. Meanwhile a query on either side may use a name that only the other side knows, which then matches
// nothing. A name that neither knows is still an error.
func (c *Comparison) ShareNames(f func()) {
	c.tx.sharesNamesWith = c.Then
	c.Then.sharesNamesWith = c.tx
	defer func() {
		c.tx.sharesNamesWith = nil
		c.Then.sharesNamesWith = nil
	}()
	f()
}

// A Difference is a way in which a row may differ between two versions. Each includes those before it.
type Difference int

// The differences.
const (
	CameOrWent Difference = iota
	HasOtherValue
	MayBeWritten // only its ticks may differ
)

// Keys yields the keys of the rows of a table of Now that differ in some way.
func (c *Comparison) Keys(t *Table, how Difference) iter.Seq[Key] {
	return func(yield func(Key) bool) {
		for _, is := range c.pairs(t, how) {
			if !yield(Key{is.From, is.To}) {
				return
			}
		}
	}
}

// pairs yields, in the order of their keys, the old and the new record of each row that differs in some way.
func (c *Comparison) pairs(t *Table, how Difference) iter.Seq2[column.Record, column.Record] {
	return func(yield func(was, is column.Record) bool) {
		if how == CameOrWent && c.then(t).rows.Membership() == c.Now.tables[t.slot].rows.Membership() {
			return
		}
		for change := range c.changes(t) {
			var pairs iter.Seq2[column.Record, column.Record]
			switch how {
			case CameOrWent:
				if change.Aligned(t.rowShape) { // only values were written
					continue
				}
				pairs = change.Turnover(t.rowShape)
			case HasOtherValue:
				pairs = change.Differences(t.rowShape, false)
			case MayBeWritten:
				pairs = change.Pairs(t.rowShape, t.rowShape, column.Always)
			}
			for was, is := range pairs {
				if c.Failed() || !yield(was, is) {
					return
				}
			}
		}
	}
}

// changes yields, in order, the leaves of a table that may differ.
func (c *Comparison) changes(t *Table) iter.Seq[column.Change] {
	return func(yield func(column.Change) bool) {
		then := tableVersion{c.Then, c.then(t)}
		now := tableVersion{c.tx, &c.Now.tables[t.slot]}
		ranges := []column.Range{column.AllIDs}
		if then.readsHistory() || now.readsHistory() {
			ranges = rangesThatDiffer(then, now)
		}
		for _, ids := range ranges {
			for change := range now.changesFrom(then, ids) {
				if c.tx.Err() != nil || c.Failed() || !yield(change) {
					return
				}
			}
		}
	}
}

// Differences yields, in the order of their keys, the old and the new record of each row of a table of Now that has
// come, gone or changed. The records may be damaged. A resource that was never set counts as its defaults.
func (c *Comparison) Differences(t *Table) iter.Seq2[column.Record, column.Record] {
	return func(yield func(was, is column.Record) bool) {
		for was, is := range c.pairs(t, HasOtherValue) {
			if t.Kind == schema.Resource {
				was.Value = orDefaults(t, was.Value)
				is.Value = orDefaults(t, is.Value)
				if t.rowShape.Same(&was, &is) {
					continue
				}
			}
			if !yield(was, is) {
				return
			}
		}
	}
}

func orDefaults(t *Table, row raw.Ptr) raw.Ptr {
	if row.IsNil() {
		return t.Layout.Defaults()
	}
	return row
}

// Sound reports whether the two records of a difference can be read. If not, it fails the transaction.
func (c *Comparison) Sound(t *Table, was, is *column.Record) bool {
	c.Then.access.Report(c.then(t).rows.Shape, was.Damage)
	c.tx.access.Report(c.Now.tables[t.slot].rows.Shape, is.Damage)
	return !c.Failed()
}

// showsChange reports whether two records of one row differ in the fields that a handle can see. They may not, since
// the file may have fields that the handle's Go type lacks.
func (c *Comparison) showsChange(t *Table, part *layout.Projection, was, is *column.Record) bool {
	seesEveryField := part.Whole || !part.InPlace // the latter is a Record
	cameOrWent := was.Value.IsNil() || is.Value.IsNil()
	if seesEveryField || cameOrWent || len(was.Damage) > 0 || len(is.Damage) > 0 {
		return true
	}
	oldValue := was.Value.Add(part.Offset)
	_, differs := c.tx.Edited(t, part, Key{is.From, is.To}, oldValue, is.Value)
	return differs
}

// A tableVersion is one table as one transaction has it.
type tableVersion struct {
	tx *Tx
	*entry
}

func (v tableVersion) changesFrom(old tableVersion, ids column.Range) iter.Seq[column.Change] {
	return v.rows.ChangesAcross(&v.tx.access, &old.rows, &old.tx.access, ids, -1)
}

// readsHistory reports whether the rows come from the file's history. They then share no node with any other version.
func (v tableVersion) readsHistory() bool {
	return v.tx.past != nil && v.tx.past.snapshot.stored() && !v.tx.world.inMemory() && !v.Is(schema.Transient)
}

// anchor returns a version that is cheap to compare in the place of v, and the ranges of ids in which the two may
// differ.
//
// Comparing two trees is cheap only if they share nodes, and the tree of a stored snapshot shares none. Its anchor is
// the table as the file has it now, and the ranges are those that have been written since the snapshot. Any other
// version is its own anchor.
func (v tableVersion) anchor() (tableVersion, []column.Range) {
	if !v.readsHistory() {
		return v, nil
	}
	inFile := v.tx.saved.counterpart(v.Table)
	if inFile == nil {
		return v, nil
	}
	// The history has the type as it was committed, and v may have it as a running Update has since changed it.
	return tableVersion{v.tx, inFile}, v.tx.writtenSince(inFile.Table)
}

// rangesThatDiffer returns, in order, ranges outside which two versions are equal.
func rangesThatDiffer(a, b tableVersion) []column.Range {
	anchorA, rangesA := a.anchor()
	anchorB, rangesB := b.anchor()
	var touches []touch
	for _, ids := range slices.Concat(rangesA, rangesB) {
		touches = append(touches, touch{Range: ids})
	}
	for change := range anchorB.changesFrom(anchorA, column.AllIDs) {
		touches = append(touches, touch{Range: change.Range})
	}
	var ranges []column.Range
	for _, t := range mergeTouches(touches) {
		ranges = append(ranges, t.Range)
	}
	return ranges
}
