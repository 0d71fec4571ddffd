// Package lines reads and writes the JSON Lines format of a world: a header, then a line for each type and for each
// entity. [Source] imports a file, and [Write] exports one. docs/import.md describes the format.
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

// ErrNotALine matches the errors for JSON that is not a line of a world, and so may be a table of plain objects.
var ErrNotALine = errors.New("not a line of a world")

// A Source is a JSON Lines file to import.
type Source struct{ *input.File }

// Highest implements [ingest.Source]. What is wrong with a line is left for Load to say.
func (s Source) Highest() (highest schema.EntityID, err error) {
	err = s.Lines(func(_ input.Position, text string) error {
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
	switch line, err := parseLine(text); {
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
	err := s.Lines(r.readLine)
	// Type lines that still wait come before the line of any error, and so their own error goes first.
	return cmp.Or(r.defineWaiting(), err)
}

// readLine handles one line. Consecutive type lines are collected and defined together, because former names are
// matched among all of them.
func (r *reader) readLine(at input.Position, text string) error {
	line, err := parseLine(text)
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

func parseLine(text string) (object, error) {
	v, err := jsonwalk.Parse(text)
	switch {
	case text[0] == '[':
		return object{}, fault.New(ErrNotALine,
			"this is a JSON array, but JSON Lines has one object per line; jq -c '.[]' converts it")
	case text == "{":
		return object{}, fault.New(ErrNotALine,
			"the object goes on past its line, but JSON Lines needs it on one; jq -c . converts it")
	case err != nil:
		return object{}, err
	}
	line, err := readObject(v, lineKeys)
	if err != nil && v.IsObject() {
		err = fault.New(ErrNotALine, "%w", err)
	}
	return line, err
}

// A reader hands the lines of one file to an import.
type reader struct {
	im      *ingest.Import
	patch   ingest.Patch
	waiting []typeLine // consecutive type lines that have not been defined yet
}

// header starts a file, even in the middle of a stream, where exports were joined end to end.
func (r *reader) header(line *object) error {
	if err := line.allowOnly(headerKeys); err != nil {
		return err
	}
	if n, err := line.get("sqlecs").Int(1, math.MaxInt32); err != nil {
		return inKey("sqlecs", err)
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
			return inKey("version", err)
		}
	}
	if v := line.get("next"); v != "" {
		next, err := v.Int(1, value.MaxEntity+1)
		if err != nil {
			return inKey("next", err)
		}
		return r.im.SetNext(schema.EntityID(next))
	}
	return nil
}

func (r *reader) entity(line *object) error {
	ref, err := entityRef(line)
	if err != nil {
		return err
	}
	e, err := r.im.Entity(ref)
	if err != nil {
		return err
	}
	err = r.eachType(line, "components", schema.Component, func(t *ingest.Table, v jsonwalk.Value) error {
		if err := r.fillPatch(t, v); err != nil {
			return err
		}
		return r.im.Put(e, &r.patch)
	})
	if err != nil {
		return err
	}
	return r.eachType(line, "relations", schema.Relation, func(t *ingest.Table, edges jsonwalk.Value) error {
		if edges[0] != '[' {
			return fmt.Errorf("%v: %w", t, edges.Want(`an array of edges such as [{"to":1}]`))
		}
		return edges.Elements(func(v jsonwalk.Value) error { return r.edge(t, e, v) })
	})
}

// entityRef returns the id and the name on an entity's line.
func entityRef(line *object) (ref ingest.Ref, err error) {
	if err := line.allowOnly(entityKeys); err != nil {
		return ref, err
	}
	if v := line.get("entity"); v != "" {
		id, err := v.Int(1, value.MaxEntity)
		ref.ID = schema.EntityID(id)
		if err != nil {
			return ref, inKey("entity", err)
		}
	}
	if v := line.get("name"); v != "" {
		ref.Name, err = v.Text()
		if err == nil && ref.Name == "" {
			err = errors.New("a name cannot be empty; leave the key out")
		}
	}
	return ref, inKey("name", err)
}

// eachType calls visit with every type under a key of an entity's line.
func (r *reader) eachType(
	line *object, key string, kind schema.Kind, visit func(*ingest.Table, jsonwalk.Value) error,
) error {
	all := line.get(key)
	if all == "" {
		return nil
	}
	if !all.IsObject() {
		return inKey(key, all.Want("an object"))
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
		return fmt.Errorf("%v: %w", t, inKey("to", err))
	}
	if err := r.fillPatch(t, edge.get("value")); err != nil {
		return err
	}
	return r.im.Relate(from, to, &r.patch)
}

// fillPatch puts the fields of an object into the patch. The object may be absent.
func (r *reader) fillPatch(t *ingest.Table, fields jsonwalk.Value) error {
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
