package world

import (
	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/layout"
	"github.com/sqlecs/sqlecs/internal/raw"
)

// Changes yields the rows of a handle's type that differ from a snapshot's, in the order of their keys. Each comes with
// copies of its old and its new value, or nil where there is none.
func Changes[T any](tx *Tx, ref *catalog.Ref, since *Snapshot, yield func(k Key, old, now *T) bool) {
	copies := new([2]T) // reused for each row
	tx.eachChange(ref, since, func(part *layout.Projection, k Key, old, now raw.Ptr) bool {
		*copies = [2]T{}
		oldCopy := copyInto(raw.Of(&copies[0]), part, old)
		newCopy := copyInto(raw.Of(&copies[1]), part, now)
		return yield(k, raw.As[T](oldCopy), raw.As[T](newCopy))
	})
}

// copyInto copies a part of a row into a value, and returns that. For a nil row it returns nil.
func copyInto(v raw.Ptr, part *layout.Projection, row raw.Ptr) raw.Ptr {
	if row.IsNil() {
		return raw.Ptr{}
	}
	part.CopyOut(v, row)
	return v
}

// eachChange is the part of [Changes] that need not be compiled again for each type.
func (tx *Tx) eachChange(ref *catalog.Ref, since *Snapshot, yield func(part *layout.Projection, k Key, old, now raw.Ptr) bool) {
	t := tx.Resolve(ref)
	if t == nil {
		return
	}
	part := ProjectionOf(t.Layout, ref)
	tx.Compare(since, func(c *Comparison) {
		for was, is := range c.Differences(t) {
			if !c.showsChange(t, part, &was, &is) {
				continue
			}
			if !c.Sound(t, &was, &is) || !yield(part, Key{is.From, is.To}, was.Value, is.Value) {
				return
			}
		}
	})
}
