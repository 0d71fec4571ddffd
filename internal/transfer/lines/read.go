// Package lines is the JSON Lines format of a world: a header, then a line for each type and for each entity.
package lines

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/transfer/ingest"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
	"github.com/sqlecs/sqlecs/internal/transfer/jsonwalk"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// format is the number in the header.
const format = 1

// The keys of each kind of object.
var (
	headerKeys = []string{"sqlecs", "next", "version"}
	entityKeys = []string{"entity", "name", "components", "relations"}
	edgeKeys   = []string{"to", "value"}
	lineKeys   = slices.Concat(headerKeys, typeKeys, entityKeys)
)

// An object is a JSON object with known keys.
type object struct {
	keys   []string
	values [20]jsonwalk.Value // room for lineKeys
}

func readObject(v jsonwalk.Value, keys []string) (o object, err error) {
	o.keys = keys
	err = v.Members(func(key string, v jsonwalk.Value) error {
		i := slices.Index(keys, key)
		if i < 0 {
			return unknownKey(key, keys)
		}
		o.values[i] = v
		return nil
	})
	return o, err
}

func unknownKey(key string, keys []string) error {
	hint := fault.Hint(key, keys)
	if hint == "" {
		hint = "; the keys here are " + strings.Join(keys, ", ")
	}
	return fmt.Errorf("unknown key %s%s", fault.Brief(key), hint)
}

// get returns a key's value, or "" if it is absent or null.
func (o *object) get(key string) jsonwalk.Value {
	if v := o.values[slices.Index(o.keys, key)]; v != jsonwalk.Null {
		return v
	}
	return ""
}

// only refuses the keys that belong to another kind of line.
func (o *object) only(keys []string) error {
	for i, key := range o.keys {
		if o.values[i] != "" && !slices.Contains(keys, key) {
			return fmt.Errorf("the key %q does not belong on this line, whose keys are %s", key, strings.Join(keys, ", "))
		}
	}
	return nil
}

// under puts a key before the error of its value.
func under(key string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%q: %w", key, err)
}

// A Source is a JSON Lines file to import.
type Source struct{ *input.File }

// Highest implements [ingest.Source]. What is wrong with a line is left for Load to say.
func (s Source) Highest() (highest schema.EntityID, err error) {
	err = s.Lines(func(_ input.Place, text string) error {
		if strings.Contains(text, `"entity"`) || strings.Contains(text, `"next"`) || strings.Contains(text, `\u`) {
			highest = max(highest, lastUsed(text))
		}
		return nil
	})
	return highest, err
}

// lastUsed returns an entity line's id, or the id before a header's next, or else 0.
func lastUsed(text string) schema.EntityID {
	var id int64
	switch line, err := readLine(text); {
	case err != nil:
	case line.get("entity") != "":
		id, _ = line.get("entity").Int(1, value.MaxEntity)
	case line.get("next") != "":
		next, _ := line.get("next").Int(1, value.MaxEntity+1)
		id = max(next-1, 0)
	}
	return schema.EntityID(id)
}

// Load implements [ingest.Source].
func (s Source) Load(im *ingest.Import) error {
	im.Begin(false)
	r := reader{im: im}
	err := s.Lines(r.line)
	// Type lines that still wait come before the line of any error, and so their own error goes first.
	return cmp.Or(r.defineWaiting(), err)
}

// line takes in one line. Type lines wait until their run has ended, since former names are matched among them all.
func (r *reader) line(at input.Place, text string) error {
	line, err := readLine(text)
	if err != nil {
		return err
	}
	isHeader := line.get("sqlecs") != ""
	isType := !isHeader && (line.get("component") != "" || line.get("relation") != "" || line.get("resource") != "")
	if !isType || len(r.waiting) == input.MaxTypes {
		if err := r.defineWaiting(); err != nil {
			return err
		}
	}
	r.im.At = at
	switch {
	case isHeader:
		return r.header(&line)
	case isType:
		return r.definition(&line)
	}
	return r.entity(&line)
}

func readLine(text string) (object, error) {
	v, err := jsonwalk.Parse(text)
	switch {
	case text[0] == '[':
		return object{}, errors.New("this is a JSON array, but JSON Lines has an object a line; jq -c '.[]' converts it")
	case text == "{":
		return object{}, errors.New("the object goes on past its line, but JSON Lines has one on each; jq -c . converts it")
	case err != nil:
		return object{}, err
	}
	return readObject(v, lineKeys)
}

type reader struct {
	im      *ingest.Import
	patch   ingest.Patch
	waiting []typeLine
}

// header starts a file, even in the middle of a stream, where exports were joined end to end.
func (r *reader) header(line *object) error {
	if err := line.only(headerKeys); err != nil {
		return err
	}
	if n, err := line.get("sqlecs").Int(1, math.MaxInt32); err != nil {
		return under("sqlecs", err)
	} else if n != format {
		return fault.New(fault.ErrNewer, "the file has format %d, and this program reads %d; use a newer one", n, format)
	}
	r.im.Begin(true)
	if v := line.get("version"); v != "" {
		version, err := v.Int(0, math.MaxInt64)
		if err == nil {
			err = r.im.SetVersion(version)
		}
		if err != nil {
			return under("version", err)
		}
	}
	if v := line.get("next"); v != "" {
		next, err := v.Int(1, value.MaxEntity+1)
		if err != nil {
			return under("next", err)
		}
		return r.im.SetNext(schema.EntityID(next))
	}
	return nil
}

func (r *reader) entity(line *object) error {
	ref, err := identity(line)
	if err != nil {
		return err
	}
	e, err := r.im.Entity(ref)
	if err != nil {
		return err
	}
	err = r.each(line, "components", schema.Component, func(t *ingest.Table, v jsonwalk.Value) error {
		if err := r.fill(t, v); err != nil {
			return err
		}
		return r.im.Put(e, &r.patch)
	})
	if err != nil {
		return err
	}
	return r.each(line, "relations", schema.Relation, func(t *ingest.Table, edges jsonwalk.Value) error {
		if edges[0] != '[' {
			return fmt.Errorf("%v: %w", t, edges.Want(`an array of edges such as [{"to":1}]`))
		}
		return edges.Elements(func(v jsonwalk.Value) error { return r.edge(t, e, v) })
	})
}

func identity(line *object) (ref ingest.Ref, err error) {
	if err := line.only(entityKeys); err != nil {
		return ref, err
	}
	if v := line.get("entity"); v != "" {
		id, err := v.Int(1, value.MaxEntity)
		ref.ID = schema.EntityID(id)
		if err != nil {
			return ref, under("entity", err)
		}
	}
	if v := line.get("name"); v != "" {
		ref.Name, err = v.Text()
		if err == nil && ref.Name == "" {
			err = errors.New("a name cannot be empty; leave the key out")
		}
	}
	return ref, under("name", err)
}

// each calls visit with every type under a key of an entity's line.
func (r *reader) each(
	line *object, key string, kind schema.Kind, visit func(*ingest.Table, jsonwalk.Value) error,
) error {
	all := line.get(key)
	if all == "" {
		return nil
	}
	if !all.IsObject() {
		return under(key, all.Want("an object"))
	}
	seen := make([]*ingest.Table, 0, 16)
	return all.Members(func(name string, v jsonwalk.Value) error {
		t, err := r.im.Table(name, kind)
		if err != nil {
			return err
		}
		if slices.Contains(seen, t) {
			return fmt.Errorf("%v appears twice", t)
		}
		seen = append(seen, t)
		return visit(t, v)
	})
}

func (r *reader) edge(t *ingest.Table, from schema.EntityID, v jsonwalk.Value) error {
	edge, err := readObject(v, edgeKeys)
	if err != nil {
		return fmt.Errorf("%v: %w", t, err)
	}
	if edge.get("to") == "" {
		return fmt.Errorf(`%v: the edge has no "to"`, t)
	}
	to, err := ingest.RefOf(edge.get("to"))
	if err != nil {
		return fmt.Errorf("%v: %w", t, under("to", err))
	}
	if err := r.fill(t, edge.get("value")); err != nil {
		return err
	}
	return r.im.Relate(from, to, &r.patch)
}

// fill makes the patch hold the fields of an object, which may be absent.
func (r *reader) fill(t *ingest.Table, fields jsonwalk.Value) error {
	r.patch.Reset(t)
	if fields == "" {
		return nil
	}
	err := fields.Members(r.patch.SetJSON)
	if err != nil && !errors.Is(err, fault.ErrUnknownType) { // which names the type already
		return fmt.Errorf("%v: %w", t, err)
	}
	return err
}
