package table

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet"
	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/transfer/ingest"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// A target is a type that the rows fill. Every table has its own type, which is named after the file or by a flag.
// --field and --split send columns to other components as well.
type target struct {
	def     *schema.Type // as the world has it, or else a new one with no fields yet
	stored  bool
	nameErr error // why the table's own type has no name, which matters only if the type is needed

	fields   []fieldColumn
	group    *sheet.Group  // the columns of another component; a row that is empty in all of them lacks it
	presence *sheet.Column // for a component without fields, the column that says whether a row has it

	table  *ingest.Table
	patch  ingest.Patch
	absent int // rows that lack the component
}

// A fieldColumn is a column that fills a field.
type fieldColumn struct {
	*sheet.Column
	field int // in the target's table
}

// ownTarget returns the table's own type.
func (l *loader) ownTarget() (*target, error) {
	o := l.options
	def := &schema.Type{Kind: schema.Component, Name: cmp.Or(o.Relation, o.Component)}
	if o.Relation != "" {
		def.Kind = schema.Relation
	}
	if def.Name == "" {
		if o.Unnamed {
			return &target{def: def, nameErr: errors.New("say which type the rows are, with --component or --relation")}, nil
		}
		stem, _, _ := strings.Cut(filepath.Base(l.file.Name), ".")
		def.Name = l.typeName(stem)
	}
	stored := l.im.Stored(def.Name)
	switch {
	case stored == nil:
		t := &target{def: def}
		if err := def.Err(); err != nil {
			t.nameErr = fmt.Errorf("%w; name the type with --%s", err, def.Kind)
		}
		return t, nil
	case stored.Kind == schema.Relation && o.Component != "", stored.Kind != schema.Relation && o.Relation != "":
		return nil, fault.New(fault.ErrDefinition, "%q is a %s in the world, not a %s", stored.Name, stored.Kind, def.Kind)
	case stored.Kind != schema.Component && (o.Key.Column != "" || len(o.Links) > 0):
		return nil, fmt.Errorf("--key and --link are for a component, and the world has %v; name one with --component", stored)
	}
	return &target{def: stored, stored: true}, nil
}

// typeName turns a file's name or a part of a heading into the name of a type.
func (l *loader) typeName(text string) string {
	if l.im.Stored(text) != nil {
		return text
	}
	return sheet.FieldName(text)
}

// targetNamed returns the target of that name, and adds it if it is new. The empty name means the table's own type.
func (l *loader) targetNamed(name string) (*target, error) {
	if name == "" || names.Equal(name, l.own.def.Name) {
		return l.own, nil
	}
	if i := slices.IndexFunc(l.targets, func(t *target) bool { return names.Equal(t.def.Name, name) }); i >= 0 {
		return l.targets[i], nil
	}
	t := &target{def: l.im.Stored(name), group: &sheet.Group{}}
	t.stored = t.def != nil
	if !t.stored {
		t.def = &schema.Type{Kind: schema.Component, Name: name}
	}
	switch {
	case l.own.def.Kind != schema.Component:
		return nil, fmt.Errorf("a row of %v cannot fill the component %q as well", l.own.def, name)
	case t.def.Kind != schema.Component:
		return nil, fmt.Errorf("a row is one entity, so it can fill components but not %v", t.def)
	}
	l.targets = append(l.targets, t)
	return t, t.def.Err()
}

// planFields gives a field to each column that is not ignored and does not stand for entities.
func (l *loader) planFields() error {
	var columns []*sheet.Column
	for _, c := range l.sheet.Columns {
		if chosen := l.choices[c]; !chosen.ignored && (!l.references[c] || chosen.wanted()) {
			columns = append(columns, c)
		}
	}
	for _, c := range columns {
		if err := l.planField(c); err != nil {
			return c.Wrap(err)
		}
	}

	// The table's own type is left out if every column has gone elsewhere, and the user has not named it.
	if len(l.own.fields) == 0 && len(l.targets) > 0 && l.options.Component == "" {
		return nil
	}
	l.targets = slices.Insert(l.targets, 0, l.own)
	i := slices.IndexFunc(l.own.fields, func(f fieldColumn) bool { return f.New && l.couldSplit(f.Column) })
	if i >= 0 {
		c := l.own.fields[i]
		if l.own.nameErr != nil {
			l.own.nameErr = fmt.Errorf("%w; %s", l.own.nameErr, splitAdvice(c.Column))
		}
		l.sheet.Note(l.sheet.Header, "column %s is the field %s; %s", fault.Brief(c.Heading), c.Field.Name, splitAdvice(c.Column))
	}
	// A file that happens to be named after one of the components in its headings may lack that one in some rows too.
	isSplit := func(f fieldColumn) bool { return l.options.Split && splitHeading.MatchString(f.Heading) }
	if len(l.targets) > 1 && l.options.Component == "" && slices.ContainsFunc(l.own.fields, isSplit) {
		l.own.group = groupOf(l.own.fields)
	}
	return l.file.At(0).Wrap(l.own.nameErr)
}

var (
	// splitHeading matches a heading such as health.hp, but not "No." or "Avg. damage".
	splitHeading = regexp.MustCompile(`^(\pL[\pL\pM\pN_]*)\.([\pL_].*)$`)
	// joinHeading matches the headings that a query prints for its further entities, such as entity(1) or health(1).hp.
	joinHeading = regexp.MustCompile(`^\pL[\pL\pM\pN_]*\(\d+(, \d+)?\)(\.|$)`)
)

// couldSplit reports whether --split is missing, and would send a column to another component.
func (l *loader) couldSplit(c *sheet.Column) bool {
	return !l.options.Split && l.choices[c].sent == nil && splitHeading.MatchString(c.Heading)
}

func splitAdvice(c *sheet.Column) string {
	component, _, _ := strings.Cut(c.Heading, ".")
	return fmt.Sprintf("with --split, %s goes to the component %s", fault.Brief(c.Heading), sheet.FieldName(component))
}

// planField finds or makes the field that a column fills.
func (l *loader) planField(c *sheet.Column) error {
	chosen := l.choices[c]
	component := ""
	spelt := c.Heading // the field's name as the user or the file has it
	name := c.Name     // and as a new field would
	switch parts := splitHeading.FindStringSubmatch(c.Heading); {
	case chosen.sent != nil:
		component = chosen.sent.Component
		spelt = chosen.sent.Field
		name = chosen.sent.Field
	case !l.options.Split:
	case joinHeading.MatchString(c.Heading):
		return fmt.Errorf("it is about another entity than the row's; pass over it with %s", c.Flag("ignore", ""))
	case parts != nil:
		component = l.typeName(parts[1])
		spelt = parts[2]
		name = cmp.Or(sheet.FieldName(parts[2]), c.Name)
	case !chosen.wanted() && l.isTag(c):
		return l.planPresence(c)
	}
	t, err := l.targetNamed(component)
	if err != nil {
		return fmt.Errorf("%w; send the column elsewhere with %s, or pass over it with %s",
			err, c.Flag("field", "FIELD"), c.Flag("ignore", ""))
	}

	if c.Field, err = storedField(t.def, spelt, name, chosen.sent != nil); err != nil {
		return fmt.Errorf("%w; choose with %s", err, c.Flag("field", "FIELD"))
	}
	switch {
	case c.Field != nil:
		err = l.checkType(t, c)
	case c == l.key && !chosen.wanted() && (t.stored || t.nameErr != nil):
		return nil // the key is in the entity's name, so nothing is lost
	case t.stored && chosen.typed == nil:
		return l.unknownFieldError(t, c, name)
	case len(name) > names.MaxLength:
		return fmt.Errorf("the heading is too long for a name; give one with %s", c.Flag("field", "NAME"))
	default:
		c.New = true
		c.Field = newField(t.def.Kind, name, chosen)
	}
	if err != nil {
		return err
	}
	return t.add(c)
}

// newField returns the field for a column that has none yet. [sheet.Sheet.Infer] completes it.
func newField(kind schema.Kind, name string, chosen choice) *schema.Field {
	f := &schema.Field{Name: name}
	if chosen.sent == nil && (name == sheet.NameHeading || slices.Contains(catalog.Keys(kind), name)) {
		f.Name = strings.TrimPrefix(name, "_") + "_" // the name is taken, but the data must not be lost
	}
	if chosen.typed != nil {
		f.Type = chosen.typed.Type
		f.Null = chosen.typed.Null
	}
	return f
}

// add gives the target a column that has its Field.
func (t *target) add(c *sheet.Column) error {
	if i := slices.IndexFunc(t.fields, func(f fieldColumn) bool { return names.Equal(f.Field.Name, c.Field.Name) }); i >= 0 {
		return fmt.Errorf("it and column %d (%s) are both the field %q; name another with %s, or pass over it with %s",
			t.fields[i].Index+1, fault.Brief(t.fields[i].Heading), c.Field.Name, c.Flag("field", "NAME"), c.Flag("ignore", ""))
	}
	t.fields = append(t.fields, fieldColumn{Column: c})
	if t.group != nil {
		t.group.Add(c)
	}
	return nil
}

func groupOf(fields []fieldColumn) *sheet.Group {
	g := &sheet.Group{}
	for _, f := range fields {
		g.Add(f.Column)
	}
	return g
}

// isTag reports whether a column is headed by the name of a component without fields, as a query prints one that is
// optional. A field of the table's own type comes first.
func (l *loader) isTag(c *sheet.Column) bool {
	tag := l.im.Stored(c.Heading)
	_, err := l.own.def.FieldIndex(c.Heading)
	return err != nil && tag != nil && tag != l.own.def && tag.Kind == schema.Component && len(tag.Fields) == 0
}

func (l *loader) planPresence(c *sheet.Column) error {
	t, err := l.targetNamed(c.Heading)
	if err != nil {
		return err
	}
	t.presence = c
	c.Field = &schema.Field{Name: c.Name, Type: schema.Bool, Null: true}
	return nil
}

// storedField finds a field in a type, or returns nil. If neither spelling of the name matches and exact is not set, it
// ignores underscores and allows the type's name in front, so that "Health Max HP" finds health.max_hp.
func storedField(def *schema.Type, spelt, name string, exact bool) (*schema.Field, error) {
	for _, name := range []string{spelt, name} {
		if i := slices.IndexFunc(def.Fields, func(f schema.Field) bool { return names.Equal(f.Name, name) }); i >= 0 {
			return &def.Fields[i], nil
		}
	}
	if exact {
		return nil, nil
	}
	loose := func(name string) string { return strings.ReplaceAll(names.Fold(name), "_", "") }
	var found *schema.Field
	for i, f := range def.Fields {
		if loose(f.Name) != loose(name) && loose(def.Name+f.Name) != loose(name) {
			continue
		}
		if found != nil {
			return nil, fmt.Errorf("it could be the field %q or %q", found.Name, f.Name)
		}
		found = &def.Fields[i]
	}
	return found, nil
}

func (l *loader) unknownFieldError(t *target, c *sheet.Column, name string) error {
	_, err := t.def.FieldIndex(name)
	advice := fmt.Sprintf("%s sends the column to another field, %s adds the field, and %s passes over it",
		c.Flag("field", "FIELD"), c.Flag("type", "TYPE"), c.Flag("ignore", ""))
	if l.couldSplit(c) {
		advice += "; " + splitAdvice(c)
	}
	return fmt.Errorf("%w (%s)", err, advice)
}

// checkType refuses a --type that contradicts the field which a column fills in the world.
func (l *loader) checkType(t *target, c *sheet.Column) error {
	typed := l.choices[c].typed
	if typed == nil || typed.Type == c.Field.Type && (c.Field.Null || !typed.Null) {
		return nil
	}
	err := fmt.Errorf("--type is for a new field, and %v has %q as %s", t.def, c.Field.Name, value.TypeName(c.Field))
	wanted := schema.Field{Name: c.Field.Name, Type: typed.Type, Null: typed.Null || c.Field.Null}
	if wanted.Type == c.Field.Type || value.IsNumber(wanted.Type) && value.IsNumber(c.Field.Type) {
		return fmt.Errorf("%w; %s", err, l.widenAdvice(t, &wanted))
	}
	return fmt.Errorf("%w; send the column to a new field with %s", err, c.Flag("field", "NAME"))
}

// widenAdvice names the command that gives one of a target's fields another type.
func (l *loader) widenAdvice(t *target, f *schema.Field) string {
	field := f.Name + ":" + string(f.Type)
	if f.Null {
		field += "?"
	}
	return fmt.Sprintf("to widen the field, run: sqlecs define %s %s %s %s --widen",
		sheet.ShellWord(l.options.World), t.def.Kind, t.def.Name, sheet.ShellWord(field))
}

// define gives the world a target's type, or the fields that it lacks.
func (l *loader) define(t *target) (err error) {
	def := &schema.Type{Kind: t.def.Kind, Name: t.def.Name}
	for _, f := range t.fields {
		if f.New {
			def.Fields = append(def.Fields, *f.Field)
		}
	}
	if t.stored && len(def.Fields) > 0 {
		t.table, err = l.im.Define(def)
		for _, f := range def.Fields {
			l.sheet.Note(0, "%v has a new field: %s %s", def, f.Name, value.TypeName(&f))
		}
	} else {
		t.table, err = l.im.Infer(def)
	}
	for i := 0; i < len(t.fields) && err == nil; i++ {
		t.fields[i].field, err = t.table.FieldIndex(t.fields[i].Field.Name)
	}
	return err
}
