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
	c *cursor
	i uint8
}

var errExpired = errors.New("query: the row has expired, as its loop has moved on")

// current reports whether the row may be used; if not, the transaction fails.
func (r Row) current() bool {
	if r.c != nil && (r.c.closed || r.i != r.c.order[r.c.at]) {
		r.c.tx.Fail(errExpired)
		return false
	}
	return r.c != nil
}

// Entity returns the row's entity for a target.
func (r Row) Entity(target int) store.Entity {
	if !r.current() {
		return 0
	}
	if err := r.c.spec.checkTarget(target); err != nil {
		r.c.tx.Fail(fmt.Errorf("query: %w", err))
		return 0
	}
	return r.c.target(int(r.i), target)
}

// Len returns the number of values.
func (r Row) Len() int {
	if r.c == nil {
		return 0
	}
	return len(r.c.spec.values)
}

// value returns the lane of value i, or nil.
func (r Row) value(i int) *lane {
	if !r.current() {
		return nil
	}
	c := r.c
	if i < 0 || i >= r.Len() {
		c.tx.Fail(fmt.Errorf("query: there is no value %d; a row of %v has %d", i, c.spec.terms, r.Len()))
		return nil
	}
	for _, t := range c.spec.values[len(c.records):] {
		c.records = append(c.records, newLane(c.frozen, t))
	}
	return &c.records[i]
}

// Record returns a copy of value i as it was when the loop began, or nil if it is optional and absent.
func (r Row) Record(i int) store.Record {
	l := r.value(i)
	if l == nil {
		return nil
	}
	if row := l.column.Value(l.table, l.key(r.c, int(r.i))); !row.IsNil() {
		return l.table.Layout.Record(row)
	}
	return nil
}

// Set writes the fields that v has to value i, at once, and adds the component if it is optional and absent.
// A write to a row that has gone since the loop began is dropped.
func (r Row) Set(i int, v store.Record) {
	l := r.value(i)
	if l == nil || !r.c.tx.Writable() {
		return
	}
	tx, k := r.c.tx, l.key(r.c, int(r.i))
	t := tx.Resolve(r.c.spec.values[i].ref)
	if t != nil && (tx.Exists(t, k) || r.c.spec.values[i].optional && tx.Alive(k.From)) {
		tx.PutPart(t, k, &world.Part{Record: v})
	}
}

// A Chunk is some rows of a loop. It expires when the loop moves on.
type Chunk struct{ c *cursor }

// Len returns the number of rows.
func (c Chunk) Len() int {
	if c.c == nil {
		return 0
	}
	return c.c.n
}

// slice returns the chunk's values of one argument.
func slice[T any](c Chunk, arg int) []T {
	if c.c == nil {
		return nil
	}
	return raw.Slice[T](c.c.values[arg], c.c.dense)
}

// Entities returns the entity of each row.
func (c Chunk) Entities() []store.Entity {
	if c.Len() == 0 {
		return nil
	}
	if len(c.c.userIDs) == 0 {
		c.c.userIDs = c.c.block.AppendEntities(c.c.userIDs, c.c.block.Rows)
	}
	return c.c.userIDs[:c.c.n]
}
