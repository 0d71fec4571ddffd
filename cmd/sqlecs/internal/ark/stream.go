package ark

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/jsonstream"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
	"github.com/sqlecs/sqlecs/internal/transfer/jsonwalk"
)

// A stream reads the parts of a save, which may be larger than memory.
type stream struct {
	json *jsonstream.Reader
	file *input.File
}

// value reads a value whole, and calls visit with it and the place where it begins.
func (r *stream) value(visit func(input.Position, jsonwalk.Value) error) error {
	if _, err := r.json.Peek(); err != nil {
		return err
	}
	at := r.file.At(r.json.Line)
	v, err := r.json.Value()
	if err != nil {
		return err
	}
	return at.Wrap(visit(at, v))
}

// unlessNull calls read, unless null comes next, which is how Go writes an empty slice or map.
func (r *stream) unlessNull(read func() error) error {
	next, err := r.json.Peek()
	switch {
	case err != nil:
		return err
	case next == 'n':
		return r.json.Skip()
	}
	return read()
}

func (r *stream) array(visit func(input.Position, jsonwalk.Value) error) error {
	return r.unlessNull(func() error {
		return r.json.Array(func() error { return r.value(visit) })
	})
}

// object calls member to read the value of each key, which must be one of keys.
func (r *stream) object(keys []string, member func(key string) error) error {
	var seen []string
	return r.unlessNull(func() error {
		return r.json.Object(func(key string) error {
			switch {
			case !slices.Contains(keys, key):
				return fmt.Errorf("an Ark save has no key %s here%s", fault.Brief(key), fault.Hint(key, keys))
			case slices.Contains(seen, key):
				return fmt.Errorf("the key %q appears twice", key)
			}
			seen = append(seen, key)
			return member(key)
		})
	})
}

func (r *stream) end() error {
	next, err := r.json.Peek()
	if err != nil || next == jsonstream.End {
		return err
	}
	return errors.New("more follows the end of the save")
}
