package ark

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/transfer/ingest"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
	"github.com/sqlecs/sqlecs/internal/transfer/jsonwalk"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// NewSource returns a save to import.
func NewSource(f *input.File, list ...Rule) ingest.Source {
	return &source{
		open:  sync.OnceValues(func() (*save, error) { return open(f) }),
		rules: &rules{list, map[Rule]bool{}},
	}
}

type source struct {
	open  func() (*save, error) // it makes the first pass over the file once, when the save is first needed
	rules *rules
}

func (src *source) Highest() (schema.EntityID, error) {
	s, err := src.open()
	if err != nil {
		return 0, err
	}
	return s.next() - 1, nil
}

// Load treats a save as it does an export, since both are whole worlds with ids of their own.
func (src *source) Load(im *ingest.Import) error {
	s, err := src.open()
	if err != nil {
		return err
	}
	im.Begin(true)
	im.At = s.file.At(0)
	l := &loader{save: s, im: im}
	if err := l.declareTypes(src.rules); err != nil {
		return im.At.Wrap(err)
	}
	if err := l.createEntities(); err != nil {
		return im.At.Wrap(err)
	}
	err = s.items(l.write)
	for _, t := range s.types {
		if t.targetless > 0 {
			l.note(fmt.Sprintf("%v: %d with no target gave no edge, and their values were dropped", t, t.targetless))
		}
	}
	return err
}

// A loader hands a save's values to an import.
type loader struct {
	*save
	im    *ingest.Import
	patch ingest.Patch
}

func (l *loader) note(notes ...string) {
	for _, note := range notes {
		l.im.Note(l.file.Name + ": " + note)
	}
}

// declareTypes matches each type of the save to the world's, or else defines it.
func (l *loader) declareTypes(rules *rules) (err error) {
	var inferred []string
	for _, t := range l.types {
		known := l.im.Stored(t.Name) != nil
		if !known {
			t.inferFields(&t.shape, nil, rules)
		}
		if len(t.Fields) > 0 {
			inferred = append(inferred, t.Name)
		}
		if t.table, err = l.im.Infer(&t.Type); err != nil {
			return err
		}
		if known {
			notes, err := t.matchFields(l.im, rules)
			if err != nil {
				return err
			}
			l.note(notes...)
		}
	}
	l.note(rules.unused()...)
	if len(inferred) > 0 {
		l.note("a save does not say what its Go types were, so the fields of " + strings.Join(inferred, ", ") + " were " +
			"inferred and may not fit the program's structs; for an exact import, first open a new world once with the " +
			"program, and then import into that")
	}
	return nil
}

func (l *loader) createEntities() error {
	for _, id := range slices.Sorted(slices.Values(l.alive)) {
		if _, err := l.im.Entity(ingest.Ref{ID: id}); err != nil {
			return err
		}
	}
	return l.im.SetNext(l.next())
}

func (l *loader) write(i item) error {
	l.im.At = i.at
	t := i.goType
	if t.Kind == schema.Relation && i.target == 0 {
		if len(t.table.Fields) > 0 {
			t.targetless++
		}
		return nil
	}
	l.patch.Reset(t.table)
	if err := l.fill(t, &t.shape, i.value); err != nil {
		return fmt.Errorf("%v: %w", t, err)
	}
	for _, o := range t.omitted {
		if !l.patch.Has(o.field) {
			l.patch.Set(o.field, o.zero)
		}
	}
	if t.Kind == schema.Resource {
		return l.im.Put(catalog.ResourceKey, &l.patch)
	}
	e, err := l.im.Entity(ingest.Ref{ID: i.entity})
	switch {
	case err != nil:
		return err
	case t.Kind == schema.Relation:
		return l.im.Relate(e, ingest.Ref{ID: i.target}, &l.patch)
	}
	return l.im.Put(e, &l.patch)
}

// fill puts a value, or each of its members, into the patch.
func (l *loader) fill(t *goType, h *shape, v jsonwalk.Value) error {
	switch {
	case h == nil:
		return input.ErrChanged
	case h.use == dropped:
		return nil
	case h.use == stored:
		return l.setField(t, h.field, v)
	case v != jsonwalk.Null:
		return v.Members(func(key string, v jsonwalk.Value) error { return l.fill(t, h.members[key], v) })
	}
	for _, key := range h.keys { // a nil pointer makes all the fields under it null
		if err := l.fill(t, h.members[key], v); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) setField(t *goType, field int, v jsonwalk.Value) error {
	f := &t.table.Fields[field]
	switch {
	case v == jsonwalk.Null:
	case f.Type == schema.Entity:
		ref, err := l.entityOf(v)
		l.patch.SetRef(field, ref)
		return inField(f, err)
	case f.Type == schema.Entities:
		refs := []ingest.Ref{}
		err := v.Elements(func(pair jsonwalk.Value) error {
			ref, err := l.entityOf(pair)
			refs = append(refs, ref)
			return err
		})
		l.patch.SetRefs(field, refs)
		return inField(f, err)
	case v.IsString() && (value.IsNumber(f.Type) || f.Type == schema.Bool):
		// The JSON tag option "string" puts a number in quotes.
		if inner, err := jsonwalk.Parse(string(v[1 : len(v)-1])); err == nil {
			v = inner
		}
	}
	return l.patch.SetJSON(f.Name, v)
}

// entityOf reads an entity in a field. Ark reuses ids, so one that has died becomes none.
func (l *loader) entityOf(pair jsonwalk.Value) (ingest.Ref, error) {
	id, generation, err := readPair(pair)
	if err != nil || !l.isCurrent(id, generation) {
		return ingest.Ref{}, err
	}
	return ingest.Ref{ID: schema.EntityID(id)}, nil
}

func inField(f *schema.Field, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("field %q: %w", f.Name, err)
}
