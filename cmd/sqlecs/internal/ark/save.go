// Package ark reads the saves that ark-serde writes for the Go ECS Ark.
//
// A save is one JSON object. Components[i] holds what the entity World.Alive[i] has, by the names of Go types;
// a relation T has its target under a second key. The save does not describe its types.
//
// [NewSource] returns a save to import. The file is streamed twice: once to learn its entities and the shape of each
// type's values (shape.go), and once to hand the values to package ingest (import.go). In between, each shape is given
// its fields. If the world has the type, they are the world's, and the import is exact (match.go). Otherwise they are
// inferred (infer.go).
package ark

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/jsonstream"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
	"github.com/sqlecs/sqlecs/internal/transfer/jsonwalk"
	"github.com/sqlecs/sqlecs/schema"
)

const targetSuffix = ".ark.relation.Target"

// A save is what the first pass has learnt about a file.
type save struct {
	types []*goType         // those that something in the save has
	alive []schema.EntityID // in the order of the save

	file        *input.File
	byKey       map[string]*goType
	generations []uint32 // by id
}

// An item is a component, an edge or a resource.
type item struct {
	goType *goType
	at     input.Position
	entity schema.EntityID
	target schema.EntityID // 0 for a relation that points nowhere
	value  jsonwalk.Value
}

// open reads a save once, to learn its entities and types.
func open(f *input.File) (*save, error) {
	s := &save{file: f, byKey: map[string]*goType{}}
	entries := 0
	err := s.walk(true, func(kind schema.Kind, _ input.Position, v jsonwalk.Value) error {
		if kind == schema.Component {
			entries++
		}
		return v.Members(func(key string, v jsonwalk.Value) error { return s.observe(kind, key, v) })
	})
	if err != nil {
		return nil, err
	}
	if entries != len(s.alive) {
		return nil, f.At(0).Errorf("World.Alive lists %d entities, but Components has %d", len(s.alive), entries)
	}
	seen := make([]bool, len(s.generations))
	for _, id := range s.alive {
		if int(id) >= len(seen) || seen[id] {
			return nil, f.At(0).Errorf("World.Alive lists the entity %d twice, or World.Entities lacks it", id)
		}
		seen[id] = true
	}
	return s, f.At(0).Wrap(s.nameTypes())
}

// items reads the save again, and calls visit with everything in it.
func (s *save) items(visit func(item) error) error {
	entry := 0
	return s.walk(false, func(kind schema.Kind, at input.Position, all jsonwalk.Value) error {
		it := item{at: at}
		if kind == schema.Component {
			entry++
			if entry > len(s.alive) {
				return input.ErrChanged
			}
			it.entity = s.alive[entry-1]
		}
		return all.Members(func(key string, v jsonwalk.Value) (err error) {
			if strings.HasSuffix(key, targetSuffix) {
				return nil
			}
			it.goType = s.byKey[typeKey(kind, key)]
			it.value = v
			it.target = 0
			if it.goType == nil {
				return input.ErrChanged
			}
			if it.goType.Kind == schema.Relation {
				it.target, err = s.target(all, key)
			}
			if err != nil {
				return fmt.Errorf("entity %d: %s: %w", it.entity, fault.Brief(key), err)
			}
			return visit(it)
		})
	})
}

// target returns the target of a relation, from the object of the entity that has it.
func (s *save) target(all jsonwalk.Value, relation string) (schema.EntityID, error) {
	pair := jsonwalk.Null
	_ = all.Members(func(key string, v jsonwalk.Value) error { // the caller is in the middle of these same members
		if rest, ok := strings.CutPrefix(key, relation); ok && rest == targetSuffix {
			pair = v
		}
		return nil
	})
	id, generation, err := readPair(pair)
	switch {
	case err != nil:
		return 0, fmt.Errorf("its target: %w", err)
	case id != 0 && !s.isCurrent(id, generation):
		return 0, fault.New(fault.ErrNoEntity, "its target [%d, %d] is not alive", id, generation)
	}
	return schema.EntityID(id), nil
}

// isCurrent reports whether an id still has that generation. Ark raises the generation when it frees an id.
func (s *save) isCurrent(id, generation int64) bool {
	return id < int64(len(s.generations)) && int64(s.generations[id]) == generation
}

// next returns the first id that Ark never used.
func (s *save) next() schema.EntityID { return schema.EntityID(len(s.generations)) }

func readPair(v jsonwalk.Value) (id, generation int64, err error) {
	pair := make([]int64, 0, 2)
	err = v.Elements(func(v jsonwalk.Value) error {
		n, err := v.Int(0, math.MaxUint32)
		if len(pair) == 2 {
			return io.ErrShortBuffer
		}
		pair = append(pair, n)
		return err
	})
	if err != nil || len(pair) != 2 {
		return 0, 0, v.Want("[id, generation]")
	}
	return pair[0], pair[1], nil
}

// walk calls visit with the object of each entity, and with that of the resources. If keep is set, it also records the
// living entities and their generations.
func (s *save) walk(keep bool, visit func(schema.Kind, input.Position, jsonwalk.Value) error) error {
	r := &stream{jsonstream.New(s.file), s.file}
	each := func(kind schema.Kind) func(input.Position, jsonwalk.Value) error {
		return func(at input.Position, v jsonwalk.Value) error { return visit(kind, at, v) }
	}
	hasWorld := false
	err := r.object([]string{"World", "Types", "Components", "Resources"}, func(key string) error {
		switch key {
		case "World":
			hasWorld = true
			return s.readWorld(r, keep)
		case "Components":
			return r.array(each(schema.Component))
		case "Resources":
			return r.value(each(schema.Resource))
		}
		return r.json.Skip()
	})
	if err == nil {
		err = r.end()
	}
	switch {
	case errors.Is(err, jsonstream.ErrCutShort):
		err = errors.New("the save is cut short")
	case err != nil && !hasWorld:
		err = fmt.Errorf("%w; if the file is a table and not an Ark save, use --format json", err)
	}
	return s.file.At(r.json.Line).Wrap(err)
}

func (s *save) readWorld(r *stream, keep bool) error {
	return r.object([]string{"Entities", "Alive", "Next", "Available"}, func(key string) error {
		switch {
		case !keep, key != "Entities" && key != "Alive":
			return r.json.Skip()
		case key == "Alive":
			return r.array(func(_ input.Position, v jsonwalk.Value) error {
				id, err := v.Int(1, math.MaxUint32)
				s.alive = append(s.alive, schema.EntityID(id))
				return err
			})
		}
		return r.array(func(_ input.Position, v jsonwalk.Value) error {
			_, generation, err := readPair(v)
			s.generations = append(s.generations, uint32(generation))
			return err
		})
	})
}
