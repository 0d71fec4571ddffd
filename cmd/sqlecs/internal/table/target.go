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
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/terminal"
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
	slots   []int // in a join, the entity or the two ends that it is about; nil for the row's own entity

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
		if l.join != nil {
			return &target{def: def, nameErr: errors.New("a heading names no type that the world has; define the type first, " +
				"or give such columns a component with --component")}, nil
		}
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

// targetAt returns the target that an address is in, and adds it if it is new.
func (l *loader) targetAt(to address) (*target, error) {
	if err := l.join.checkSlots(to.slots); err != nil {
		return nil, err
	}
	if to.typeName == "" || to.slots == nil && names.Equal(to.typeName, l.own.def.Name) {
		return l.own, nil
	}
	kind := schema.Component
	if len(to.slots) == 2 {
		kind = schema.Relation
	}
	t := &target{def: l.im.Stored(to.typeName), slots: to.slots, group: &sheet.Group{}}
	t.stored = t.def != nil
	if !t.stored {
		t.def = &schema.Type{Kind: kind, Name: to.typeName}
	}
	for _, other := range append([]*target{l.own}, l.targets...) {
		switch {
		case !names.Equal(other.def.Name, to.typeName):
		case slices.Equal(other.slots, to.slots):
			return other, nil
		case !t.stored: // each target would infer fields of its own
			return nil, fmt.Errorf("the row has the new type %q twice, so it must be defined first", to.typeName)
		}
	}
	switch {
	case l.own.def.Kind != schema.Component:
		return nil, fmt.Errorf("a row of %v cannot fill the component %q as well", l.own.def, to.typeName)
	case t.def.Kind != kind:
		return nil, fmt.Errorf("the column would fill a %s, but the world has %v", kind, t.def)
	}
	l.targets = append(l.targets, t)
	return t, t.def.Err()
}

// planFields gives a field to each column that is not ignored and does not stand for entities.
func (l *loader) planFields() error {
	for _, c := range l.sheet.Columns {
		if chosen := l.choices[c]; chosen.ignored || l.references[c] && !chosen.wanted() {
			continue
		}
		if err := l.planField(c); err != nil {
			return c.Wrap(err)
		}
	}

	// The table's own type is left out if every column has gone elsewhere, and the user has not named it.
	if len(l.own.fields) == 0 && (len(l.targets) > 0 || l.join != nil) && l.options.Component == "" {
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

// splitHeading matches a heading such as health.hp, but not "No." or "Avg. damage".
var splitHeading = regexp.MustCompile(`^(\pL[\pL\pM\pN_]*)\.([\pL_].*)$`)

// couldSplit reports whether --split is missing, and would send a column to another component.
func (l *loader) couldSplit(c *sheet.Column) bool {
	return !l.options.Split && l.choices[c].sent == nil && splitHeading.MatchString(c.Heading)
}

func splitAdvice(c *sheet.Column) string {
	component, _, _ := strings.Cut(c.Heading, ".")
	return fmt.Sprintf("with --split, %s goes to the component %s", fault.Brief(c.Heading), sheet.FieldName(component))
}

// An address is where a column's heading or the flag --field sends it.
type address struct {
	typeName string // or "" for the table's own type
	slots    []int  // as in [target]
	field    string // as the user or the file spells it
	newName  string // and as a new field would be called
	presence bool   // the column has no field, but says whether the row has the type
}

func (l *loader) addressOf(c *sheet.Column) address {
	chosen := l.choices[c]
	if sent := chosen.sent; sent != nil {
		return address{typeName: sent.Component, field: sent.Field, newName: sent.Field}
	}
	own := address{field: c.Heading, newName: c.Name}
	if !l.options.Split {
		return own
	}
	typeName, slots, field := parseJoinHeading(c.Heading)
	switch parts := splitHeading.FindStringSubmatch(c.Heading); {
	case slots != nil:
	case parts != nil:
		typeName = parts[1]
		field = parts[2]
	case !chosen.wanted() && l.isTag(c):
		typeName = c.Heading
	default:
		return own
	}
	typeName = l.typeName(typeName)
	if stored := l.im.Stored(typeName); slots == nil && l.join != nil && stored != nil && stored.Kind == schema.Relation {
		slots = []int{0, 1}
	}
	return address{typeName, slots, field, cmp.Or(sheet.FieldName(field), c.Name), field == ""}
}

// planField finds or makes the field that a column fills.
func (l *loader) planField(c *sheet.Column) error {
	to := l.addressOf(c)
	t, err := l.targetAt(to)
	if err != nil {
		return fmt.Errorf("%w; send the column elsewhere with %s, or pass over it with %s",
			err, c.Flag("field", "FIELD"), c.Flag("ignore", ""))
	}
	if to.presence {
		t.presence = c
		c.Field = &schema.Field{Name: c.Name, Type: schema.Bool, Null: true}
		return nil
	}

	chosen := l.choices[c]
	if c.Field, err = storedField(t.def, to, chosen.sent != nil); err != nil {
		return fmt.Errorf("%w; choose with %s", err, c.Flag("field", "FIELD"))
	}
	switch {
	case c.Field != nil:
		err = l.checkType(t, c)
	case c == l.key && !chosen.wanted() && (t.stored || t.nameErr != nil):
		return nil // the key is in the entity's name, so nothing is lost
	case t.stored && chosen.typed == nil:
		return l.unknownFieldError(t, c, to.newName)
	case len(to.newName) > names.MaxLength:
		return fmt.Errorf("the heading is too long for a name; give one with %s", c.Flag("field", "NAME"))
	default:
		c.New = true
		c.Field = newField(t.def.Kind, to.newName, chosen)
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

// isTag reports whether a column is headed by the name of a type without fields, as a query prints one that is
// optional. A field of the table's own type comes first.
func (l *loader) isTag(c *sheet.Column) bool {
	tag := l.im.Stored(c.Heading)
	if tag == nil || tag == l.own.def || len(tag.Fields) > 0 {
		return false
	}
	_, err := l.own.def.FieldIndex(c.Heading)
	return err != nil && (tag.Kind == schema.Component || tag.Kind == schema.Relation && l.join != nil)
}

// storedField finds an address's field in a type, or returns nil. If neither spelling of the name matches and exact is
// not set, it ignores underscores and allows the type's name in front, so that "Health Max HP" finds health.max_hp.
func storedField(def *schema.Type, to address, exact bool) (*schema.Field, error) {
	for _, name := range []string{to.field, to.newName} {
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
		if loose(f.Name) != loose(to.newName) && loose(def.Name+f.Name) != loose(to.newName) {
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
		terminal.ShellQuote(l.options.World), t.def.Kind, t.def.Name, terminal.ShellQuote(field))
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
