// Package table moves one type's rows between a world and a CSV file, which package sheet parses and writes.
//
// [Source] imports a file. It first plans what each column is: a field, the entity's id or name, a [Link], or an end of
// an edge (import.go). It then hands the rows to package ingest (load.go). [Write] exports a type.
package table

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet"
	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/names"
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

// Options say what a sheet's rows are. They are the flags of the same names.
type Options struct {
	sheet.Options
	Component, Relation string
	Key, From, To       Key
	Links               []Link
	Prune               bool
}

// A Source is a CSV file to import.
type Source struct {
	File    *input.File
	Options Options
	Unnamed bool // the file's name says nothing of its type
}

// Highest implements [ingest.Source].
func (s Source) Highest() (highest schema.EntityID, err error) {
	if s.Options.Key.Column != "" || s.Options.Relation != "" {
		return 0, nil
	}
	rows, err := sheet.Open(s.File, s.Options.Options)
	if err != nil {
		return 0, err
	}
	ids := columnHeaded(rows, "entity")
	if ids == nil {
		return 0, nil
	}
	err = rows.Rows(func(r *sheet.Row) error {
		ref, _ := (&refColumn{column: ids, byID: true}).read(r) // a bad cell is for Load to report
		highest = max(highest, ref.ID)
		return nil
	})
	return highest, err
}

// Load implements [ingest.Source].
func (s Source) Load(im *ingest.Import) (err error) {
	im.Begin(false)
	l := &loader{im: im, file: s.File, options: s.Options}
	if l.sheet, err = sheet.Open(s.File, s.Options.Options); err != nil {
		return err
	}
	if s.File.Guessed {
		im.Note(s.File.Name + ": it is not UTF-8, and was read as Windows-1252; --encoding names another")
	}
	im.At = s.File.At(l.sheet.Header)
	def, err := s.definition(im)
	if err != nil {
		return s.File.At(0).Wrap(err)
	}
	if err := l.plan(def); err != nil {
		return im.At.Wrap(err)
	}
	im.Note(l.sheet.Notes...)
	return l.load()
}

// definition returns the file's type as the world has it, or else a new one with no fields yet.
func (s Source) definition(im *ingest.Import) (*schema.Type, error) {
	o := s.Options
	def := &schema.Type{Kind: schema.Component, Name: cmp.Or(o.Relation, o.Component)}
	if o.Relation != "" {
		def.Kind = schema.Relation
	}
	if def.Name == "" {
		if s.Unnamed {
			return nil, errors.New("say which type the rows are, with --component or --relation")
		}
		stem, _, _ := strings.Cut(filepath.Base(s.File.Name), ".")
		def.Name = stem
		if im.Stored(stem) == nil {
			def.Name = sheet.FieldName(stem)
		}
	}
	stored := im.Stored(def.Name)
	switch {
	case stored == nil:
		if err := def.Err(); err != nil {
			return nil, fmt.Errorf("%w; name the type with --%s", err, def.Kind)
		}
		return def, nil
	case stored.Kind == schema.Relation && o.Component != "", stored.Kind != schema.Relation && o.Relation != "":
		return nil, fault.New(fault.ErrDefinition, "%q is a %s in the world, not a %s", stored.Name, stored.Kind, def.Kind)
	case stored.Kind != schema.Component && (o.Key.Column != "" || len(o.Links) > 0):
		return nil, fmt.Errorf("--key and --link are for a component, and the world has %v", stored)
	}
	return stored, nil
}

// plan decides what each column is for, and defines the types that the world lacks.
func (l *loader) plan(def *schema.Type) (err error) {
	notField := map[*sheet.Column]bool{} // the columns that identify entities, and so are not fields
	switch def.Kind {
	case schema.Component:
		err = l.planEntities(def, notField)
	case schema.Relation:
		err = l.planEdges(notField)
	}
	if err != nil {
		return err
	}
	stored := l.im.Stored(def.Name) != nil
	for _, c := range l.sheet.Columns {
		if notField[c] {
			continue
		}
		field := len(l.fields)
		c.Field = &schema.Field{Name: c.Name}
		if stored {
			if field, err = fieldOf(def, c); err != nil {
				return c.Wrap(err)
			}
			c.Field = &def.Fields[field]
		} else if c.Name == sheet.NameHeading || slices.Contains(catalog.Keys(def.Kind), c.Name) {
			c.Field.Name = strings.TrimPrefix(c.Name, "_") + "_" // the name is taken, but the data must not be lost
		}
		if i := slices.IndexFunc(l.fields, func(f fieldColumn) bool { return f.Field.Name == c.Field.Name }); i >= 0 {
			return fmt.Errorf("the columns %s and %s are both the field %q; rename one",
				fault.Brief(l.fields[i].Heading), fault.Brief(c.Heading), c.Field.Name)
		}
		l.fields = append(l.fields, fieldColumn{c, field})
	}
	if err := l.sheet.Infer(); err != nil {
		return err
	}
	if stored {
		l.table, err = l.im.Table(def.Name, def.Kind)
		return err
	}
	for _, f := range l.fields {
		def.Fields = append(def.Fields, *f.Field)
	}
	l.table, err = l.im.Infer(def)
	return err
}

// fieldOf finds a column's field in a stored type. If no name matches exactly, it ignores underscores and allows the
// type's name in front, so that "Health Max HP" finds health.max_hp.
func fieldOf(def *schema.Type, c *sheet.Column) (int, error) {
	loose := func(name string) string { return strings.ReplaceAll(names.Fold(name), "_", "") }
	for _, name := range []string{c.Heading, c.Name} {
		if i := slices.IndexFunc(def.Fields, func(f schema.Field) bool { return names.Equal(f.Name, name) }); i >= 0 {
			return i, nil
		}
	}
	found := -1
	for i, f := range def.Fields {
		if loose(f.Name) != loose(c.Name) && loose(def.Name+f.Name) != loose(c.Name) {
			continue
		}
		if found >= 0 {
			return 0, fmt.Errorf("it could be the field %q or %q; rename it", def.Fields[found].Name, f.Name)
		}
		found = i
	}
	if found >= 0 {
		return found, nil
	}
	_, err := def.FieldIndex(c.Name)
	return 0, fmt.Errorf("%w (to add the field: sqlecs define WORLD %s %s %s:TYPE)", err, def.Kind, def.Name, c.Name)
}

// planEntities finds the columns that identify each row's entity, and those that link it to others.
func (l *loader) planEntities(def *schema.Type, notField map[*sheet.Column]bool) (err error) {
	o := l.options
	if o.Key.Column != "" {
		if l.name, err = l.keyColumn(o.Key); err != nil {
			return err
		}
		l.nameRequired = true
		// An exported table has these two as well, which the key overrules.
		notField[columnHeaded(l.sheet, sheet.NameHeading)] = true
		if _, err := def.FieldIndex("entity_"); err != nil && l.im.Stored(def.Name) != nil {
			notField[columnHeaded(l.sheet, "entity")] = true
		}
	} else {
		l.id = &refColumn{column: columnHeaded(l.sheet, "entity"), byID: true}
		l.name = &refColumn{column: columnHeaded(l.sheet, sheet.NameHeading)}
		notField[l.id.column] = true
		notField[l.name.column] = true
	}
	for _, link := range o.Links {
		to, err := l.keyColumn(link.Key)
		if err != nil {
			return err
		}
		notField[to.column] = to.column != l.name.column || !l.nameRequired
		t, err := l.im.Infer(&schema.Type{Kind: schema.Relation, Name: link.Relation})
		if err != nil {
			return err
		}
		i := slices.IndexFunc(l.links, func(k linkColumns) bool { return k.table == t })
		if i < 0 {
			i = len(l.links)
			l.links = append(l.links, linkColumns{table: t})
		}
		l.links[i].columns = append(l.links[i].columns, to)
	}
	return nil
}

// planEdges finds the columns of each edge's source and target.
func (l *loader) planEdges(notField map[*sheet.Column]bool) (err error) {
	for i, key := range []Key{l.options.From, l.options.To} {
		heading := catalog.Keys(schema.Relation)[i]
		if key.Column != "" {
			l.ends[i], err = l.keyColumn(key)
		} else if ids := columnHeaded(l.sheet, heading); ids != nil {
			l.ends[i] = &refColumn{column: ids, byID: true}
		} else {
			err = fmt.Errorf("no column %q gives ids; say which columns name an edge's ends, with --from and --to", heading)
		}
		if err != nil {
			return err
		}
		notField[l.ends[i].column] = true
	}
	return nil
}

// keyColumn finds a key's column. A heading with a colon in it is that column, not a column and a prefix.
func (l *loader) keyColumn(key Key) (*refColumn, error) {
	c, err := l.sheet.Column(key.Column)
	if key.Prefix == "" {
		return &refColumn{column: c}, err
	}
	if err != nil {
		if whole, _ := l.sheet.Column(key.Column + ":" + key.Prefix); whole != nil {
			return &refColumn{column: whole}, nil
		}
	}
	return &refColumn{column: c, prefix: key.Prefix + "/"}, err
}

// columnHeaded returns the column with a heading that has a fixed meaning, or nil.
func columnHeaded(s *sheet.Sheet, heading string) *sheet.Column {
	if i := slices.IndexFunc(s.Columns, func(c *sheet.Column) bool { return names.Equal(c.Heading, heading) }); i >= 0 {
		return s.Columns[i]
	}
	return nil
}
