package lines

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/transfer/jsonwalk"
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

// allowOnly refuses the keys that belong to another kind of line.
func (o *object) allowOnly(keys []string) error {
	for i, key := range o.keys {
		if o.values[i] != "" && !slices.Contains(keys, key) {
			return fault.New(ErrNotALine, "the key %q does not belong on this line, whose keys are %s", key, strings.Join(keys, ", "))
		}
	}
	return nil
}

// inKey puts a key in front of an error about its value. It returns nil for nil.
func inKey(key string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%q: %w", key, err)
}

func (o *object) flag(key string) (bool, error) {
	if o.get(key) == "" {
		return false, nil
	}
	set, err := o.get(key).Bool()
	return set, inKey(key, err)
}

func (o *object) text(key string) (string, error) {
	if o.get(key) == "" {
		return "", fmt.Errorf("%q is missing", key)
	}
	text, err := o.get(key).Text()
	return text, inKey(key, err)
}
