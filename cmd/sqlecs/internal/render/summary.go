package render

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/operand"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/terminal"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/transfer/lines"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// A Summary says what a world has, and how much of it.
type Summary struct {
	entities, size, version int64
	tick                    store.Tick
	types                   []*schema.Type
	rows                    []int64 // of each type
}

// Summarize counts what a world has.
func Summarize(tx *store.Tx) (*Summary, error) {
	s := &Summary{tick: tx.Mark(), version: (*world.Tx)(tx).Version(), types: tx.Schema().Types()}
	var err error
	if s.entities, err = CountRows(tx, "entities", ""); err != nil {
		return nil, err
	}
	s.rows = make([]int64, len(s.types))
	for i, t := range s.types {
		if s.rows[i], err = CountRows(tx, t.Name, ""); err != nil {
			return nil, err
		}
	}
	s.size, err = selectInt(tx, "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
	return s, err
}

// CountRows returns the number of a table's rows or, if field is not empty, of those in which it is not null.
func CountRows(tx *store.Tx, table, field string) (int64, error) {
	counted := "*"
	if field != "" {
		counted = names.Quote(field)
	}
	return selectInt(tx, fmt.Sprintf("SELECT count(%s) FROM %s", counted, names.Quote(table)))
}

func selectInt(public *store.Tx, sql string) (int64, error) {
	tx := (*world.Tx)(public)
	conn := tx.Conn()
	if conn == nil {
		return 0, tx.Err()
	}
	defer conn.Watch(tx.Context())()
	return conn.Int(sql)
}

// WriteJSON writes the summary as one object. Each type is its line of an export, with the number of its rows.
func (s *Summary) WriteJSON(w io.Writer) error {
	b := fmt.Appendf(nil, `{"entities":%d,"tick":%d,"version":%d,"size":%d,"types":[`,
		s.entities, s.tick, s.version, s.size)
	for i, t := range s.types {
		b = fmt.Appendf(lines.AppendType(appendComma(b), t), `,"rows":%d}`, s.rows[i])
	}
	_, err := w.Write(append(b, "]}\n"...))
	return err
}

// WriteTable writes the summary for people, with each field on a line of its own.
func (s *Summary) WriteTable(w io.Writer) error {
	_, err := fmt.Fprintf(w, "entities  %d\ntick      %d\nversion   %d\nsize      %s\n\n",
		s.entities, s.tick, s.version, humanize.IBytes(uint64(s.size)))
	if err != nil {
		return err
	}
	out := terminal.NewTable(w, terminal.Width(w))
	out.AddColumn("type", false)
	out.AddColumn("kind", false)
	out.AddColumn("rows", true)
	out.AddColumn("fields", false)
	for i, t := range s.types {
		kind := strings.Join(append([]string{string(t.Kind)}, Rules(t)...), ", ")
		cells := []string{t.Name, kind, strconv.FormatInt(s.rows[i], 10)}
		if err := addGroup(out, cells, fieldsOf(t)); err != nil {
			return err
		}
	}
	return out.Flush()
}

// addGroup adds a row for each text of the last column, or else one row. Only the first has the other cells.
func addGroup(out *terminal.Table, cells, last []string) error {
	if len(last) == 0 {
		last = []string{""}
	}
	for _, text := range last {
		if err := out.AddRow(append(cells, text)...); err != nil {
			return err
		}
		clear(cells)
	}
	return nil
}

// Rules returns a word for each rule of a stored type. The list is never nil.
func Rules(t *schema.Type) []string {
	words := []string{}
	for _, r := range []struct {
		rule schema.Rule
		word string
	}{
		{schema.Tree, "tree"}, {schema.Symmetric, "symmetric"}, {schema.Cascade, "cascade"},
		{schema.Restrict, "restrict"}, {schema.Tracked, "tracked"},
	} {
		if t.Is(r.rule) {
			words = append(words, r.word)
		}
	}
	return words
}

func fieldsOf(t *schema.Type) (texts []string) {
	for _, f := range t.Fields {
		text := operand.SpellField(&f)
		if f.Unique {
			text += ", unique"
		} else if f.Index {
			text += ", indexed"
		}
		texts = append(texts, text)
	}
	return texts
}
