package world

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
)

// A recentIndex lists the indexed values of the rows that were written lately, which the file's own index may lack.
//
// A search takes candidates from both indexes, and checks each against the row in the cache. So an entry that is out of
// date does no harm, a search needs no scan and no flush, and memory never holds an index of the whole table.
type recentIndex struct {
	column.Sorted[indexItem]
	tidied int // its size after it was last pruned
}

// An indexItem is the value of one indexed field in one row.
type indexItem struct {
	value value.Value
	key   Key
	field int
	gen   column.Gen
}

func indexItemLess(a, b indexItem) bool {
	if a.field != b.field {
		return a.field < b.field
	}
	if order := value.Compare(a.value, b.value); order != 0 {
		return order < 0
	}
	return compareKeys(a.key, b.key) < 0
}

func compareKeys(a, b Key) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To)) }

// index adds a row that has just been written to the recent index. It notes a violation if that may repeat a unique
// value.
func (tx *Tx) index(en *entry, k Key, row raw.Ptr) {
	for _, field := range en.indexedFields {
		v := en.Layout.Get(row, field)
		en.recent.Set(&tx.access, indexItem{v, k, field, tx.access.Gen()}, indexItemLess)
		if !en.Fields[field].Unique || v.IsMissing() {
			continue
		}
		if keys, _ := tx.search(en, field, value.Test{Op: value.Eq, Operand: v}, 2); len(keys) != 1 {
			tx.violations = append(tx.violations, uniqueViolation{en.ID, en.FieldIDs[field], v})
		}
	}
}

// unindex removes a row from the recent index, just before the row is changed or removed. The row may be nil.
func (tx *Tx) unindex(en *entry, k Key, row raw.Ptr) {
	if row.IsNil() || en.recent.Len() == 0 {
		return
	}
	for _, field := range en.indexedFields {
		en.recent.Delete(&tx.access, indexItem{value: en.Layout.Get(row, field), key: k, field: field})
	}
}

// sameInIndexes reports whether two rows agree in every indexed field. An edit that leaves those alone need not tell
// the indexes: whichever of them found the row before still does.
func (t *Table) sameInIndexes(a, b raw.Ptr) bool {
	for _, field := range t.indexedFields {
		if t.Layout.Get(a, field) != t.Layout.Get(b, field) {
			return false
		}
	}
	return true
}

// tidyIndexes drops the entries of the recent indexes that the file's indexes, as this transaction sees them, now have
// too. If some entries must stay, it waits until the index has doubled, so that the cost is spread out.
func (tx *Tx) tidyIndexes() {
	for slot := range tx.tables {
		en := &tx.tables[slot]
		if en.recent.Len() == 0 || !tx.fileHasTable(en) {
			continue
		}
		var kept recentIndex
		if tx.changed > tx.readTx.indexedGen {
			if en.recent.Len() < 2*en.recent.tidied+1024 {
				continue
			}
			for item := range en.recent.From(indexItem{}) {
				if item.gen > tx.readTx.indexedGen {
					kept.Set(&tx.access, item, indexItemLess)
				}
			}
		}
		kept.tidied = kept.Len()
		tx.unshare()
		tx.tables[slot].recent = kept
	}
}

// writeIfRecentIsLarge keeps a recent index within a quarter of the cache limit. It writes the Update's changes to the
// fileTx, so that the file's own index takes over. That works only in a durable world, where an Update reads through
// its fileTx. It is put off while a loop has drafts or an SQL query is open.
func (tx *Tx) writeIfRecentIsLarge(en *entry) {
	const itemSize, few = 160, 256
	w := tx.world
	limit := w.options.CacheLimit
	isLarge := limit > 0 && int64(en.recent.Len()-few)*itemSize > limit/4
	if !isLarge {
		return
	}
	fileCanIndex := w.durable() && tx.fileTx != nil && en.ID >= 0
	if !fileCanIndex {
		return
	}
	inUse := tx.draftingLoop != nil || len(tx.sql.streams) > 0 || w.file.Conn().HasRows()
	if !inUse {
		tx.writeToFileTx()
	}
}

// fileHasTable reports whether the transaction's connection has a table.
func (tx *Tx) fileHasTable(en *entry) bool {
	return tx.readTx != nil && en.ID >= 0 && en.defined <= tx.readTx.indexedGen
}

// Find returns, rising, the entities whose indexed field holds a Go value.
func (tx *Tx) Find(ref *catalog.Ref, name string, x any) []Entity {
	t := tx.Resolve(ref)
	if t == nil {
		return nil
	}
	en := tx.read(t)
	field, err := t.FieldIndex(name)
	if err != nil {
		tx.Fail(err)
		return nil
	}
	f := &t.Fields[field]
	if !f.Index {
		tx.Fail(fault.New(fault.ErrDefinition, "find in %v: field %q has no index; tag it index, or use a query", t.Def(), f.Name))
		return nil
	}
	v, err := value.FromGo(f, x)
	if err != nil {
		tx.Fail(fault.New(fault.ErrValue, "find in %v: field %q: %w", t.Def(), f.Name, err))
		return nil
	}
	var found []Entity
	for _, k := range tx.equalTo(en, field, v) {
		found = append(found, k.From)
	}
	return found
}

func (tx *Tx) equalTo(en *entry, field int, v value.Value) []Key {
	test := value.Test{Op: value.Eq, Operand: v}
	if v.IsNull() {
		test.Op = value.IsNull
	}
	keys, _ := tx.search(en, field, test, math.MaxInt)
	return keys
}

// search returns, in order, the keys of the rows whose indexed field passes a test.
// It gives up if there may be more than limit.
func (tx *Tx) search(en *entry, field int, test value.Test, limit int) (keys []Key, ok bool) {
	if tx.past != nil {
		keys = tx.pastCandidates(en, field, test, limit)
	} else {
		keys = tx.candidates(en, field, test, limit)
	}
	if len(keys) > limit {
		return nil, false
	}
	slices.SortFunc(keys, compareKeys)
	return slices.DeleteFunc(slices.Compact(keys), func(k Key) bool {
		r := en.record(&tx.access, k)
		return !en.passes(&r, field, test)
	}), true
}

// passes reports whether a record exists, and has a field that passes a test.
func (t *Table) passes(r *column.Record, field int, test value.Test) bool {
	return !r.Value.IsNil() && !r.Damaged(field) && test.Holds(t.Layout.Get(r.Value, field))
}

// candidates returns the keys that the two indexes have for a test. It may stop once it has more than limit.
func (tx *Tx) candidates(en *entry, field int, test value.Test, limit int) (keys []Key) {
	start := indexItem{field: field}
	bounded := test.Op == value.IsNull || test.Op == value.Missing
	switch test.Op {
	case value.Eq:
		start.value = test.Operand
		bounded = true
	case value.Gt, value.Ge:
		start.value = test.Operand
	case value.Lt, value.Le:
		bounded = true
	}
	for item := range en.recent.From(start) {
		beyond := bounded && !item.value.IsMissing() && value.Compare(item.value, test.Operand) > 0
		if item.field != field || beyond || len(keys) > limit {
			break
		}
		if test.Holds(item.value) {
			keys = append(keys, item.key)
		}
	}
	if tx.fileHasTable(en) && len(keys) <= limit {
		keys = tx.searchFile(en, field, test, limit, keys)
	}
	return keys
}

func (tx *Tx) searchFile(en *entry, field int, test value.Test, limit int, keys []Key) []Key {
	err := (*owner)(tx).Read(func(c *sqlite.Conn) error {
		rows, err := c.Prepare(en.sql().search(field, test))
		if err != nil {
			return err
		}
		defer rows.Release()
		rows.Bind(0, value.ToSQL(&en.Fields[field], test.Operand))
		for len(keys) <= limit {
			if ok, err := rows.Step(); !ok {
				return err
			}
			keys = append(keys, Key{Entity(rows.Int(0)), Entity(rows.Int(1))})
		}
		return nil
	})
	if err != nil {
		tx.abort(fmt.Errorf("search table %q: %w", en.Name, err))
	}
	return keys
}

// valueAtRank asks both indexes, and takes the answer that comes first.
func (tx *Tx) valueAtRank(en *entry, field, rank int, descending bool) (value.Value, bool) {
	recent, hasRecent := en.recent.valueAtRank(field, rank, descending)
	if !tx.fileHasTable(en) {
		return recent, hasRecent
	}
	stored, hasStored := tx.storedValueAtRank(en, field, rank, descending)
	if !hasStored {
		return recent, hasRecent
	}
	if hasRecent && (value.Compare(recent, stored) < 0) != descending {
		return recent, true
	}
	return stored, true
}

func (r *recentIndex) valueAtRank(field, rank int, descending bool) (value.Value, bool) {
	items := r.From(indexItem{field: field})
	if descending {
		items = r.Before(indexItem{field: field + 1})
	}
	for item := range items {
		if item.field != field {
			break
		}
		if item.value.IsMissing() {
			continue
		}
		if rank == 0 {
			return item.value, true
		}
		rank--
	}
	return value.Null, false
}

func (tx *Tx) storedValueAtRank(en *entry, field, rank int, descending bool) (v value.Value, ok bool) {
	f := &en.Fields[field]
	err := (*owner)(tx).Read(func(c *sqlite.Conn) error {
		return c.Each(en.sql().valueAtRank(field, descending), []value.Value{value.Int(int64(rank))}, func(row *sqlite.Stmt) error {
			var damage error
			v, damage = value.FromSQL(f, row.Column(0))
			ok = damage == nil && !v.IsMissing()
			return nil
		})
	})
	if err != nil {
		tx.abort(fmt.Errorf("search table %q: %w", en.Name, err))
	}
	return v, ok
}
