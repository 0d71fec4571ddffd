package ingest

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/transfer/jsonwalk"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// A Ref is how a file speaks of an entity: by its id there, by its name, or in the entity's own row by both or neither.
type Ref struct {
	ID   schema.EntityID
	Name string
}

// RefOf reads a reference, which is an id or a name.
func RefOf(v jsonwalk.Value) (Ref, error) {
	switch {
	case v.IsNumber():
		id, err := v.Int(0, value.MaxEntity)
		return Ref{ID: schema.EntityID(id)}, err
	case v.IsString() && v != `""`:
		name, err := v.Text()
		return Ref{Name: name}, err
	}
	return Ref{}, v.Want("an entity's id or name")
}

func (r Ref) String() string {
	if r.Name != "" {
		return "named " + fault.Brief(r.Name)
	}
	return "with the id " + strconv.FormatInt(int64(r.ID), 10)
}

// describe returns an entity as errors name it.
func (im *Import) describe(e schema.EntityID) string {
	if name := im.tx.Name(e); name != "" {
		return fmt.Sprintf("entity %d (%s)", e, fault.Brief(name))
	}
	return fmt.Sprintf("entity %d", e)
}

// Entity returns the entity that a row is about, and brings it to life if need be.
func (im *Import) Entity(ref Ref) (schema.EntityID, error) {
	e, known := im.resolve(im.file, ref, false)
	var holder schema.EntityID
	if ref.ID == 0 && !im.options.Append {
		holder = e
	} else if ref.Name != "" {
		holder, _ = im.tx.Lookup(ref.Name)
	}
	if !known || e == 0 || !im.tx.Alive(e) {
		var err error
		if e, err = im.create(ref.ID); err != nil {
			return 0, err
		}
	}
	if ref.Name != "" && im.options.Append {
		im.file.names[ref.Name] = e
	}
	if ref.Name == "" || holder == e {
		return e, im.tx.Err()
	}
	return e, im.name(e, ref.Name, holder)
}

func (im *Import) create(id schema.EntityID) (schema.EntityID, error) {
	e := id
	switch {
	case im.options.Append:
		e = im.tx.Spawn()
		if id != 0 {
			im.file.ids[id] = e
		}
	case id != 0:
		im.tx.Create(id)
	default:
		if err := im.setAsideIDs(); err != nil {
			return 0, err
		}
		e = im.tx.Spawn()
	}
	im.file.created.Add(e)
	im.report.Created++
	if im.options.Created != nil {
		im.options.Created(e)
	}
	return e, im.tx.Err()
}

// setAsideIDs keeps a new entity from taking an id that a later row gives to another.
// It costs a pass over the files, which those that give every id are spared.
func (im *Import) setAsideIDs() error {
	for ; len(im.unseen) > 0; im.unseen = im.unseen[1:] {
		highest, err := im.unseen[0].Highest()
		if err != nil {
			return err
		}
		im.tx.SkipTo(highest + 1)
	}
	return nil
}

// name gives e a name that is now holder's, or no one's if that is 0.
func (im *Import) name(e schema.EntityID, name string, holder schema.EntityID) error {
	taken := holder != 0
	if renames := im.tx.Name(e) != ""; taken || renames || im.file.guards(e) {
		yields, err := im.yields(func() string {
			switch {
			case taken:
				return fmt.Sprintf("the name %s already belongs to entity %d", fault.Brief(name), holder)
			case renames:
				return fmt.Sprintf("the file gives %s the name %s", im.describe(e), fault.Brief(name))
			}
			return im.alters(e, "name it "+fault.Brief(name))
		})
		if !yields {
			return err
		}
	}
	if taken {
		im.tx.SetName(holder, "")
	}
	im.tx.SetName(e, strings.Clone(name)) // or it would keep all the text around it in memory
	im.indexed()
	if !im.file.created.Has(e) {
		im.report.Renamed++
	}
	return im.tx.Err()
}

// resolve returns what a file's reference means. An id is taken at its word, whether or not it is alive.
// In an append a name means the file's own entity, and only if the file has ended without one the world's.
func (im *Import) resolve(f *file, ref Ref, ended bool) (e schema.EntityID, ok bool) {
	switch {
	case ref.ID != 0 && im.options.Append:
		e, ok = f.ids[ref.ID]
		return e, ok
	case ref.ID != 0 || ref.Name == "":
		return ref.ID, true
	case im.options.Append:
		e, ok = f.names[ref.Name]
		if ok || !ended {
			return e, ok
		}
	}
	return im.tx.Lookup(ref.Name)
}

func (im *Import) missing(ref Ref) error {
	if ref.ID != 0 && im.options.Append {
		return fault.New(fault.ErrNoEntity, "the file has no entity %v, and when it is appended an id can only mean "+
			"one of its own; refer to an entity of the world by name", ref)
	}
	return fault.New(fault.ErrNoEntity, "there is no entity %v, in the world or in the import", ref)
}
