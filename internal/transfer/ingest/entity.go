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

// A Ref is how a file refers to an entity: by its id in the file, or by its name. In the entity's own row a Ref may
// have both, or neither.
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

// Entity returns the entity that a row is about. It creates and names the entity if necessary.
func (im *Import) Entity(ref Ref) (schema.EntityID, error) {
	e, known := im.resolve(im.file, ref, false)
	var holder schema.EntityID // the entity that has the name now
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
	return e, im.setName(e, ref.Name, holder)
}

// create makes the entity that has the given id in the file, where 0 means that the file gives none.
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
		if err := im.reserveIDs(); err != nil {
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

// reserveIDs keeps an entity without an id from taking one that a later row gives to another entity. It costs an extra
// pass over the files, so it runs only when the first such entity is met.
func (im *Import) reserveIDs() error {
	for ; len(im.unscanned) > 0; im.unscanned = im.unscanned[1:] {
		highest, err := im.unscanned[0].Highest()
		if err != nil {
			return err
		}
		im.tx.SkipTo(highest + 1)
	}
	return nil
}

// setName gives e a name. holder is the entity that has the name now, or 0.
func (im *Import) setName(e schema.EntityID, name string, holder schema.EntityID) error {
	taken := holder != 0
	renames := im.tx.Name(e) != ""
	if taken || renames || im.file.protects(e) {
		allowed, err := im.mayOverwrite(func() string {
			switch {
			case taken:
				return fmt.Sprintf("the name %s already belongs to entity %d", fault.Brief(name), holder)
			case renames:
				return fmt.Sprintf("the file gives %s the name %s", im.describe(e), fault.Brief(name))
			}
			return im.describeProtected(e, "name it "+fault.Brief(name))
		})
		if !allowed {
			return err
		}
	}
	if taken {
		im.tx.SetName(holder, "")
	}
	im.tx.SetName(e, strings.Clone(name)) // a substring would keep the file's text around it in memory
	im.afterIndexWrite()
	if !im.file.created.Has(e) {
		im.report.Renamed++
	}
	return im.tx.Err()
}

// resolve returns the entity that a file's reference means. It does not check that an id is alive.
//
// In an append, a name means the file's own entity of that name, which may be on a later line. So the world's names are
// consulted only when ended says that every file has been read.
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

// unresolved returns the error for a reference that no file has satisfied.
func (im *Import) unresolved(ref Ref) error {
	if ref.ID != 0 && im.options.Append {
		return fault.New(fault.ErrNoEntity, "the file has no entity %v, and when it is appended an id can only mean "+
			"one of its own; refer to an entity of the world by name", ref)
	}
	return fault.New(fault.ErrNoEntity, "there is no entity %v, in the world or in the import", ref)
}
