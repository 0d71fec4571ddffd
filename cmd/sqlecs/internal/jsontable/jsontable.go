// Package jsontable reads the table in a JSON file, as a [sheet.Sheet]. Each row is an object, whose keys are the
// headings. The rows may be:
//
//   - in an array: [{"hp":3}, {"hp":4}]
//   - in an object, whose keys then identify them: {"rat":{"hp":3}, "bat":{"hp":4}}
//   - one after another, usually one a line
//
// The array or the object may lie inside another object, as in {"version":2, "monsters":[…]}. locate.go finds it.
//
// The file is streamed. [Open] reads it to collect the headings, and each scan of the sheet reads it again.
package jsontable

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/jsonstream"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
	"github.com/sqlecs/sqlecs/internal/transfer/jsonwalk"
)

// ErrNoRows reports a table that has no rows, and therefore no headings either.
var ErrNoRows = errors.New("the table has no rows")

// Options say how to read a file.
type Options struct {
	sheet.Options
	// Path is the keys that lead to the table, joined by dots, or a lone dot for the whole file. If it is empty, the
	// table is looked for.
	Path string
	// KeyHeading returns the heading for the keys of an object of rows, given the rows' own headings. If it is nil, the
	// heading is [sheet.NameHeading].
	KeyHeading func(headings []string) string
}

// A table is where the rows are in a file, and which headings they have.
type table struct {
	file    *input.File
	options Options
	location

	headings []string
	columns  map[string]int // the index of each heading
	known    bool           // the headings have all been collected
	crowded  bool           // several rows start on one line, so a line does not tell which is meant
	lenient  bool           // the file has comments or trailing commas
}

// Open finds the table in a file, and its headings.
func Open(f *input.File, o Options) (*sheet.Sheet, error) {
	t := &table{file: f, options: o, columns: map[string]int{}}
	if err := t.locate(); err != nil {
		return nil, err
	}
	previous := 0
	err := t.scan(func(r *sheet.Row) error {
		t.crowded = t.crowded || r.Line == previous
		previous = r.Line
		return nil
	})
	if err != nil {
		return nil, err
	}
	if previous == 0 {
		return nil, f.At(0).Wrap(ErrNoRows)
	}
	t.known = true
	headings := t.headings
	if t.layout == keyed {
		heading := sheet.NameHeading
		if o.KeyHeading != nil {
			heading = o.KeyHeading(t.headings)
		}
		headings = slices.Concat([]string{heading}, headings)
	}
	// If the comment prefix is needed to read the file at all, it must not also drop a row such as {"url":"//cdn"}.
	o.KeepCommentRows = t.lenient
	s := sheet.FromRecords(f, headings, t.scan, o.Options)
	for _, note := range t.notes {
		s.Note(0, "%s", note)
	}
	return s, nil
}

func (t *table) newStream() *jsonstream.Reader {
	stream := jsonstream.New(t.file)
	stream.Comment = t.options.Comment
	return stream
}

// fail puts the place, and any advice, around an error that arose as the stream was read.
func (t *table) fail(stream *jsonstream.Reader, err error) error {
	if errors.Is(err, jsonstream.ErrComment) || errors.Is(err, jsonstream.ErrComma) {
		err = fmt.Errorf("%w; --comment // or --comment '#' allows comments and trailing commas", err)
	}
	return t.file.At(stream.Line).Wrap(err)
}

// A pass is one reading of the rows.
type pass struct {
	*table
	stream *jsonstream.Reader
	visit  func(*sheet.Row) error
	row    sheet.Row
	count  int // rows so far
}

// scan is the table's [sheet.Scan].
func (t *table) scan(visit func(*sheet.Row) error) error {
	p := &pass{table: t, stream: t.newStream(), visit: visit, row: sheet.Row{Crowded: t.crowded}}
	err := descend(p.stream, t.path, p.readRows)
	if err == nil {
		err = expectEnd(p.stream)
	}
	t.lenient = p.stream.Lenient
	return t.fail(p.stream, err)
}

func (p *pass) readRows() error {
	switch p.layout {
	case listed:
		return p.stream.Array(func() error { return p.readRow("") })
	case keyed:
		return p.stream.Object(p.readRow)
	case single:
		return p.readRow("")
	}
	for {
		if next, err := p.stream.Peek(); err != nil || next == jsonstream.End {
			return err
		}
		if err := p.readRow(""); err != nil {
			return err
		}
	}
}

// readRow reads what should be a row, and visits it. key is its key in an object of rows.
func (p *pass) readRow(key string) error {
	next, err := p.stream.Peek()
	if err != nil {
		return err
	}
	p.row.Line = p.stream.Line
	if p.options.Skips(p.row.Line) || p.layout == keyed && next != '{' { // locate has told of those that are not rows
		return p.stream.Skip()
	}
	if next != '{' {
		return p.refuseUnlessNull()
	}

	p.row.Cells = p.row.Cells[:0]
	if p.layout == keyed {
		p.row.Cells = append(p.row.Cells, sheet.Cell{Kind: sheet.Text, Text: key})
	}
	if err := p.readCells(); err != nil {
		return err
	}
	p.count++
	err = p.visit(&p.row)
	if err != nil && p.crowded && !input.HasPosition(err) {
		err = fmt.Errorf("row %d: %w", p.count, err)
	}
	return p.file.At(p.row.Line).Wrap(err)
}

// refuseUnlessNull refuses a value that is no object. Null passes, since it is how an array that is indexed by ids
// fills its gaps.
func (p *pass) refuseUnlessNull() error {
	v, err := p.stream.Value()
	if err != nil || v == jsonwalk.Null {
		return err
	}
	return p.file.At(p.row.Line).Errorf(`%w; each row of a table is an object such as {"hp":3}, and --skip-lines %d `+
		"passes over all that starts on this line", v.Want("an object"), p.row.Line)
}

// readCells reads an object, and appends a cell for each heading to the row.
func (p *pass) readCells() error {
	first := len(p.row.Cells)
	for range p.headings {
		p.row.Cells = append(p.row.Cells, sheet.Cell{Kind: sheet.Absent})
	}
	start := p.stream.Offset()
	column := -1
	return p.stream.Object(func(key string) (err error) {
		if column, err = p.columnOf(key, column+1); err != nil {
			return err
		}
		v, err := p.stream.Value()
		if err != nil {
			return err
		}
		if p.stream.Offset()-start > input.MaxLine {
			return fmt.Errorf("the row is longer than the limit of %d MiB", input.MaxLine>>20)
		}
		switch i := first + column; {
		case i == len(p.row.Cells): // the key is a new heading
			p.row.Cells = append(p.row.Cells, cellOf(v))
		case p.row.Cells[i].Kind == sheet.Absent:
			p.row.Cells[i] = cellOf(v)
		default:
			p.row.Cells[i] = sheet.Cell{Kind: sheet.Unreadable, Text: fmt.Sprintf("the key %s appears twice", fault.Brief(key))}
		}
		return nil
	})
}

// columnOf returns the index of a key among the headings, and adds it if it is new. It first tries likely, since most
// files give every row's keys in one order.
func (t *table) columnOf(key string, likely int) (int, error) {
	if likely < len(t.headings) && t.headings[likely] == key {
		return likely, nil
	}
	if i, ok := t.columns[key]; ok {
		return i, nil
	}
	switch {
	case t.known:
		return 0, input.ErrChanged
	case len(t.headings) == sheet.MaxCells:
		return 0, fmt.Errorf("the rows have more than the limit of %d different keys", sheet.MaxCells)
	}
	key = strings.Clone(key)
	t.columns[key] = len(t.headings)
	t.headings = append(t.headings, key)
	return t.columns[key], nil
}

func cellOf(v jsonwalk.Value) sheet.Cell {
	switch v[0] {
	case '"':
		text, err := v.Text()
		if err != nil {
			return sheet.Cell{Kind: sheet.Unreadable, Text: err.Error()}
		}
		return sheet.Cell{Kind: sheet.Text, Text: text}
	case 'n':
		return sheet.Cell{Kind: sheet.Null}
	case 't', 'f':
		return sheet.Cell{Kind: sheet.Bool, Text: string(v)}
	case '[', '{':
		return sheet.Cell{Kind: sheet.Nested, Text: string(v)}
	}
	return sheet.Cell{Kind: sheet.Number, Text: string(v)}
}

func expectEnd(stream *jsonstream.Reader) error {
	next, err := stream.Peek()
	if err != nil || next == jsonstream.End {
		return err
	}
	if next == '/' || next == '#' {
		return jsonstream.ErrComment
	}
	return errors.New("not valid JSON: more follows the end of the table")
}
