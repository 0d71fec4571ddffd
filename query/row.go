package query

import (
	"errors"
	"fmt"

	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/store"
)

// A Row is one row of a loop. It expires when the loop moves on.
//
// It has a value for each term that gives one, in the order of the query's Terms.
type Row struct {
	l *loop
	i uint8
}

var errExpired = errors.New("query: the row has expired, as its loop has moved on")

// current reports whether the loop is still at this row. If it has moved on, the transaction fails.
func (r Row) current() bool {
	if r.l != nil && (r.l.closed || r.i != r.l.order[r.l.at]) {
		r.l.tx.Fail(errExpired)
		return false
	}
	return r.l != nil
}

// Entity returns the row's entity for a target, or 0 if that is absent.
func (r Row) Entity(target int) store.Entity {
	if !r.current() {
		return 0
	}
	if err := r.l.spec.checkTarget(target); err != nil {
		r.l.tx.Fail(fmt.Errorf("query: %w", err))
		return 0
	}
	return r.l.target(int(r.i), target)
}

// Len returns the number of values.
func (r Row) Len() int {
	if r.l == nil {
		return 0
	}
	return len(r.l.spec.values)
}

// value returns the buffer of value i, or nil.
func (r Row) value(i int) *argBuffer {
	if !r.current() {
		return nil
	}
	l := r.l
	if i < 0 || i >= r.Len() {
		l.tx.Fail(fmt.Errorf("query: there is no value %d; a row of %v has %d", i, l.spec.terms, r.Len()))
		return nil
	}
	for _, t := range l.spec.values[len(l.records):] {
		l.records = append(l.records, newArgBuffer(l.frozen, t))
	}
	return &l.records[i]
}

// Record returns a copy of value i as it was when the loop began, or nil if it is optional and absent.
func (r Row) Record(i int) store.Record {
	buf := r.value(i)
	if buf == nil {
		return nil
	}
	if row := buf.column.Value(buf.table, buf.key(r.l, int(r.i))); !row.IsNil() {
		return buf.table.Layout.Record(row)
	}
	return nil
}

// Set writes the fields that v has to value i, at once, and adds the component or edge if it is optional and
// absent.
// A write to a row that has gone since the loop began is dropped.
func (r Row) Set(i int, v store.Record) {
	buf := r.value(i)
	if buf == nil || !r.l.tx.Writable() {
		return
	}
	tx := r.l.tx
	k := buf.key(r.l, int(r.i))
	t := tx.Resolve(r.l.spec.values[i].ref)
	mayAdd := r.l.spec.values[i].optional && tx.Alive(k.From) && (buf.to < 0 || tx.Alive(k.To))
	if t != nil && (mayAdd || tx.Exists(t, k)) {
		tx.PutPart(t, k, &world.Part{Record: v})
	}
}

// A Chunk is some rows of a loop. It expires when the loop moves on.
type Chunk struct{ l *loop }

// Len returns the number of rows.
func (c Chunk) Len() int {
	if c.l == nil {
		return 0
	}
	return c.l.n
}

// slice returns the chunk's values of one argument.
func slice[T any](c Chunk, arg int) []T {
	if c.l == nil {
		return nil
	}
	return raw.Slice[T](c.l.values[arg], c.l.dense)
}

// Entities returns the entity of each row.
func (c Chunk) Entities() []store.Entity {
	if c.Len() == 0 {
		return nil
	}
	if len(c.l.userIDs) == 0 {
		c.l.userIDs = c.l.block.AppendEntities(c.l.userIDs, c.l.block.Rows)
	}
	return c.l.userIDs[:c.l.n]
}
