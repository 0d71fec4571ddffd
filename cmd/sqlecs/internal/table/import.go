// Package table moves rows between a world and a table, which package sheet reads from CSV, JSON or a workbook, and
// writes as CSV.
//
// [Source] imports a file. It first decides what each column is: a field of some type, the entity's id or name, a
// [Link], or an end of an edge (plan.go). It then hands the rows to package ingest (load.go). A row may be about
// several entities (join.go). [Write] exports a type.
package table

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/jsontable"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/workbook"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/transfer/ingest"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
	"github.com/sqlecs/sqlecs/schema"
)

// A Key is a column whose cells name entities. With a prefix, the cell "iron" names the entity "prefix/iron".
type Key struct{ Column, Prefix string }

// A Link turns a column into edges.
type Link struct {
	Relation string
	Key
}

// A ColumnType gives the type of the new field that a column fills.
type ColumnType struct {
	Column string
	Type   schema.FieldType
	Null   bool // the field is nullable even if no cell is empty
}

// A Destination says which field a column fills. Component is empty for the table's own type.
type Destination struct{ Column, Component, Field string }

// Options say what a table's rows are. Most are the flags of the same names.
type Options struct {
	sheet.Options
	Sheet string

	Component, Relation string
	Key, From, To       Key
	Links               []Link
	Prune               bool
	SkipEmptyKeys       bool

	Types  []ColumnType
	Fields []Destination
	Ignore []string
	Split  bool

	Shared  bool   // the options are for several tables, so a column in Types, Fields or Ignore may be another's
	Unnamed bool   // the file's name says nothing of its type
	World   string // the world's path, for the commands that an error suggests
}

// A Source is a table to import.
type Source struct {
	file    *input.File
	options Options
	open    func() (*sheet.Sheet, error) // it reads the headings once, when they are first needed
	notes   []string                     // from opening it
}

// NewSource returns the table in a file of CSV or JSON, or in a workbook.
func NewSource(f *input.File, o Options) *Source {
	o.World = cmp.Or(o.World, "WORLD")
	s := &Source{file: f, options: o}
	s.open = sync.OnceValues(func() (*sheet.Sheet, error) {
		switch f.Format {
		case input.JSON:
			return jsontable.Open(f, jsontable.Options{Options: o.Options, Path: o.Sheet, KeyHeading: s.keyHeading})
		case input.XLSX:
			return workbook.Open(f, o.Sheet, o.Options)
		}
		return sheet.Open(f, o.Options)
	})
	return s
}

// keyHeading returns the heading for the keys of a JSON object of rows, given the rows' own headings. The keys name the
// entities, unless the options name them by another column. They are then a field, so that they are not lost.
func (s *Source) keyHeading(headings []string) string {
	has := func(column string) bool {
		return slices.ContainsFunc(headings, func(h string) bool {
			return h == column || column != sheet.NameHeading && sheet.FieldName(h) == sheet.FieldName(column)
		})
	}
	key := cmp.Or(s.options.Key.Column, s.options.From.Column, sheet.NameHeading)
	if !has(key) {
		if key != sheet.NameHeading {
			note := fmt.Sprintf("%s: no row has %s, so the keys of the rows were read as that column",
				s.file.Name, fault.Brief(key))
			s.notes = append(s.notes, note)
		}
		return key
	}
	heading := "key"
	for has(heading) {
		heading += "_"
	}
	return heading
}

// Highest implements [ingest.Source].
func (s *Source) Highest() (highest schema.EntityID, err error) {
	if s.options.Key.Column != "" || s.options.Relation != "" {
		return 0, nil
	}
	rows, err := s.open()
	if errors.Is(err, jsontable.ErrNoRows) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	choices, _, err := s.options.choices(rows)
	if err != nil {
		return 0, err
	}
	var ids []*refColumn
	if j := s.options.findJoin(rows, choices); j != nil {
		ids = slices.Collect(maps.Values(j.ids))
	}
	if own := choices.fixedColumn(rows, "entity"); own != nil {
		ids = append(ids, &refColumn{column: own, byID: true})
	}
	if len(ids) == 0 {
		return 0, nil
	}
	err = rows.Rows(func(r *sheet.Row) error {
		for _, c := range ids {
			ref, _ := c.read(r) // a bad cell is for Load to report
			highest = max(highest, ref.ID)
		}
		return nil
	})
	return highest, err
}

// Load implements [ingest.Source].
func (s *Source) Load(im *ingest.Import) error {
	im.Begin(false)
	rows, err := s.open()
	if errors.Is(err, jsontable.ErrNoRows) && !s.options.Prune {
		im.Note(err.Error())
		return nil
	}
	if err != nil {
		return err
	}
	im.At = s.file.At(rows.Header)
	l := &loader{im: im, file: s.file, options: s.options, sheet: rows}
	opening := slices.Concat(s.notes, rows.Notes)
	if err := l.plan(); err != nil {
		// The cause may be the sheet, the headings or the encoding that was chosen, and a failed import prints no notes.
		for _, note := range opening {
			err = fmt.Errorf("%w\n%s", err, note)
		}
		return im.At.Wrap(err)
	}
	im.Note(slices.Concat(s.notes, rows.Notes)...)
	return l.load()
}
