package table

// This file finds the columns that stand for entities. target.go sends the other columns to fields.

import (
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet"
	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/schema"
)

// plan decides what each column is for, and defines the types and fields that the world lacks.
func (l *loader) plan() error {
	choices, missing, err := l.options.choices(l.sheet)
	if err != nil {
		return err
	}
	for _, name := range missing {
		l.sheet.Note(0, "it has no column %s, so the flag about that does not apply here", fault.Brief(name))
	}
	l.choices = choices
	l.join = l.options.findJoin(l.sheet, choices)
	l.references = map[*sheet.Column]bool{}
	if l.own, err = l.ownTarget(); err != nil {
		return l.file.At(0).Wrap(err)
	}
	switch l.own.def.Kind {
	case schema.Component:
		err = l.planEntities()
	case schema.Relation:
		err = l.planEdges()
	}
	if err != nil {
		return err
	}
	if err := l.planFields(); err != nil {
		return err
	}
	if l.join != nil {
		l.noteJoin()
	}
	if err := l.sheet.Infer(); err != nil {
		return err
	}
	for _, t := range l.targets {
		if err := l.define(t); err != nil {
			return err
		}
	}
	return nil
}

// planEntities finds the columns that identify each row's entity, and those that link it to others.
func (l *loader) planEntities() (err error) {
	ids := l.choices.fixedColumn(l.sheet, "entity")
	entityNames := l.choices.fixedColumn(l.sheet, sheet.NameHeading)
	l.references[entityNames] = true
	if l.options.Key.Column == "" {
		l.id = &refColumn{column: ids, byID: true}
		l.name = &refColumn{column: entityNames}
		l.references[ids] = true
	} else {
		if l.name, err = l.keyColumn(l.options.Key); err != nil {
			return err
		}
		l.key = l.name.column
		if l.options.SkipEmptyKeys {
			l.sheet.Keys = []*sheet.Column{l.key}
		}
		// An exported table has ids as well, which the key overrules.
		if _, err := l.own.def.FieldIndex("entity_"); err != nil && (l.own.stored || l.options.Split) {
			l.references[ids] = true
		}
	}
	if l.join != nil {
		for _, c := range l.join.ids {
			l.references[c.column] = true
		}
	}
	for _, link := range l.options.Links {
		if err := l.planLink(link); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) planLink(link Link) error {
	to, err := l.keyColumn(link.Key)
	if err != nil {
		return err
	}
	if to.column != l.key {
		l.references[to.column] = true
	}
	if names.Equal(link.Relation, l.own.def.Name) {
		return fmt.Errorf("%q cannot be both the rows' component and the relation of --link; name the component with "+
			"--component", link.Relation)
	}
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
	return nil
}

// planEdges finds the columns of each edge's source and target.
func (l *loader) planEdges() (err error) {
	for i, key := range []Key{l.options.From, l.options.To} {
		heading := catalog.Keys(schema.Relation)[i]
		if key.Column != "" {
			l.ends[i], err = l.keyColumn(key)
		} else if ids := l.choices.fixedColumn(l.sheet, heading); ids != nil {
			l.ends[i] = &refColumn{column: ids, byID: true}
		} else {
			err = fmt.Errorf("no column %q gives ids; say which columns name an edge's ends, with --from and --to", heading)
		}
		if err != nil {
			return err
		}
		l.references[l.ends[i].column] = true
		if l.options.SkipEmptyKeys {
			l.sheet.Keys = append(l.sheet.Keys, l.ends[i].column)
		}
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
