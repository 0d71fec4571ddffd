package ark

import (
	"fmt"
	"slices"
	"sync"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/transfer/ingest"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
	"github.com/sqlecs/sqlecs/internal/transfer/jsonwalk"
	"github.com/sqlecs/sqlecs/schema"
)

// NewSource returns a save to import.
func NewSource(f *input.File) ingest.Source {
	return source(sync.OnceValues(func() (*save, error) { return open(f) }))
}

// A source returns its save. It makes the first pass over the file once, when the save is first needed.
type source func() (*save, error)

func (open source) Highest() (schema.EntityID, error) {
	s, err := open()
	if err != nil {
		return 0, err
	}
	return s.next() - 1, nil
}

// Load treats a save as it does an export, since both are whole worlds with ids of their own.
func (open source) Load(im *ingest.Import) error {
	s, err := open()
	if err != nil {
		return err
	}
	im.Begin(true)
	im.At = s.file.At(0)
	if err := s.declare(im); err != nil {
		return im.At.Wrap(err)
	}
	var patch ingest.Patch
	err = s.items(func(i item) error {
		im.At = i.at
		return s.write(im, &patch, i)
	})
	for _, t := range s.types {
		if t.dropped > 0 {
			im.Note(fmt.Sprintf("%s: %v: %d with no target gave no edge, and their values were dropped",
				s.file.Name, t, t.dropped))
		}
	}
	return err
}

// declare defines the save's types and creates its entities.
func (s *save) declare(im *ingest.Import) (err error) {
	for _, t := range s.types {
		t.addFields(&t.shape, "", "", im.Stored(t.Name))
		if t.table, err = im.Infer(&t.Type); err != nil {
			return err
		}
	}
	for _, id := range slices.Sorted(slices.Values(s.alive)) {
		if _, err := im.Entity(ingest.Ref{ID: id}); err != nil {
			return err
		}
	}
	return im.SetNext(s.next())
}

func (s *save) write(im *ingest.Import, patch *ingest.Patch, i item) error {
	t := i.goType
	if t.Kind == schema.Relation && i.target == 0 {
		if len(t.Fields) > 0 {
			t.dropped++
		}
		return nil
	}
	patch.Reset(t.table)
	err := t.shape.leaves(i.value, func(field string, v jsonwalk.Value) error {
		if n, err := t.table.FieldIndex(field); err == nil && t.table.Fields[n].Type == schema.Entity {
			return s.setEntity(patch, n, v)
		}
		return patch.SetJSON(field, v)
	})
	if err != nil {
		return fmt.Errorf("%v: %w", t, err)
	}
	if t.Kind == schema.Resource {
		return im.Put(catalog.ResourceKey, patch)
	}
	e, err := im.Entity(ingest.Ref{ID: i.entity})
	switch {
	case err != nil:
		return err
	case t.Kind == schema.Relation:
		return im.Relate(e, ingest.Ref{ID: i.target}, patch)
	}
	return im.Put(e, patch)
}

// setEntity fills a field that the world knows to hold an entity. Ark reuses ids, so one that has died becomes none.
func (s *save) setEntity(patch *ingest.Patch, field int, pair jsonwalk.Value) error {
	id, generation, err := readPair(pair)
	if !s.isCurrent(id, generation) {
		id = 0
	}
	patch.SetRef(field, ingest.Ref{ID: schema.EntityID(id)})
	return err
}
