package world

import (
	"fmt"
	"strings"
	"sync"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/ddl"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// tableSQL is the statements that write and search one table.
type tableSQL struct {
	table      *Table
	upsert     *bulkStatement
	deleteKeys *bulkStatement
	deleteRun  string
	deleteEdge string
	key        string // the two columns of a Key
	lastKey    string
	searchFrom string
	searchEq   map[int]string

	// These record history, so most worlds never need them.
	recordKeys func() *bulkStatement
	recordRun  func() string
}

func (t *Table) compile() *tableSQL {
	keys := catalog.Keys(t.Kind)
	if t.slot < firstTypeSlot {
		keys = []string{"id"}
	}
	table := names.Quote(t.Name)
	columns := t.rowShape.Columns(keys)
	unique := keys
	if t.Is(schema.Tree) {
		unique = keys[:1]
	}
	// An upsert, unlike REPLACE, leaves alone a column that someone added, and a row that clashes in their index.
	action := "NOTHING"
	sets := make([]string, 0, len(columns))
	for _, c := range columns[len(unique):] {
		sets = append(sets, c+" = excluded."+c)
	}
	if len(sets) > 0 {
		action = "UPDATE SET " + strings.Join(sets, ", ")
	}
	key := strings.Join(append(keys, "0")[:2], ", ")
	s := &tableSQL{
		table: t,
		key:   key,
		// Without the alias, a table called excluded would hide the new values.
		upsert: newBulkStatement(len(columns),
			fmt.Sprintf("INSERT OR FAIL INTO %s AS _row (%s) VALUES (", table, strings.Join(columns, ", ")),
			"), (", fmt.Sprintf(") ON CONFLICT (%s) DO %s", strings.Join(unique, ", "), action)),
		deleteKeys: newBulkStatement(1, fmt.Sprintf("DELETE FROM %s WHERE %s IN (", table, keys[0]), ", ", ")"),
		deleteRun:  fmt.Sprintf("DELETE FROM %s WHERE %s BETWEEN ? AND ?", table, keys[0]),
		deleteEdge: fmt.Sprintf("DELETE FROM %s WHERE source = ? AND target = ?", table),
		lastKey:    fmt.Sprintf("SELECT max(%s) FROM %s", keys[0], table),
		searchFrom: fmt.Sprintf("SELECT %s, ?1 FROM %s WHERE ", key, table),
		searchEq:   map[int]string{},
	}
	s.recordKeys = sync.OnceValue(func() *bulkStatement { return compileRecordKeys(ddl.HistoryOf(t.Type)) })
	s.recordRun = sync.OnceValue(func() string {
		return ddl.HistoryOf(t.Type).RecordRows(ddl.NewestSnapshot, "_row."+keys[0]+" BETWEEN ? AND ?")
	})
	for _, field := range t.indexedFields {
		s.searchEq[field] = s.search(field, value.Test{Op: value.Eq})
	}
	return s
}

// search returns the query for the keys of the rows that pass a test, whose operand is its one parameter.
func (s *tableSQL) search(field int, test value.Test) string {
	if sql, ok := s.searchEq[field]; ok && test.Op == value.Eq {
		return sql
	}
	f := &s.table.Fields[field]
	return s.searchFrom + test.SQL(f, names.Quote(f.Name), "?1")
}

// valueAtRank returns the query for the nth value of a field in sorted order, counted from 0. Its one parameter is n.
func (s *tableSQL) valueAtRank(field int, descending bool) string {
	f := &s.table.Fields[field]
	name := names.Quote(f.Name)
	order := name
	if descending {
		order += " DESC"
	}
	return fmt.Sprintf("SELECT %s FROM %s WHERE %s ORDER BY %s LIMIT 1 OFFSET ?",
		name, names.Quote(s.table.Name), value.Test{Op: value.Always}.SQL(f, name, ""), order)
}
