package jsonstream

import (
	"fmt"
	"strings"

	"github.com/sqlecs/sqlecs/internal/transfer/input"
	"github.com/sqlecs/sqlecs/internal/transfer/jsonwalk"
)

// maxDepth is how deep the arrays and objects in a value may nest, as in encoding/json.
const maxDepth = 10_000

// Skip passes over the value that comes next, and checks that it is valid. The value may be of any size.
func (r *Reader) Skip() error { return r.walk(0, nil) }

// nested reads an array or an object whole. It returns it without spaces or comments.
func (r *Reader) nested() (jsonwalk.Value, error) {
	var text strings.Builder
	if err := r.walk(0, &text); err != nil {
		return "", err
	}
	return jsonwalk.Value(text.String()), nil
}

// walk consumes a value that lies depth levels down, and copies it to text unless that is nil.
func (r *Reader) walk(depth int, text *strings.Builder) error {
	next, err := r.Peek()
	switch {
	case err != nil:
		return err
	case next != '[' && next != '{':
		v, err := r.Value()
		if err != nil {
			return err
		}
		return write(text, string(v))
	case depth == maxDepth:
		return fmt.Errorf("the JSON nests deeper than the limit of %d levels", maxDepth)
	}
	brackets := "[]"
	if next == '{' {
		brackets = "{}"
	}
	if err := write(text, brackets[:1]); err != nil {
		return err
	}
	separator := ""
	err = r.list(brackets[0], brackets[1], func() error {
		if err := write(text, separator); err != nil {
			return err
		}
		separator = ","
		if next == '{' {
			if err := r.copyKey(text); err != nil {
				return err
			}
		}
		return r.walk(depth+1, text)
	})
	if err != nil {
		return err
	}
	return write(text, brackets[1:])
}

// copyKey consumes a key and its colon, and copies them to text unless that is nil.
func (r *Reader) copyKey(text *strings.Builder) error {
	if key, ok := r.plainKey(); ok {
		return write(text, `"`, key, `":`)
	}
	quoted, err := r.key()
	if err != nil {
		return err
	}
	return write(text, string(quoted), ":")
}

// write appends to text unless that is nil, and refuses to let it grow past the limit.
func write(text *strings.Builder, pieces ...string) error {
	if text == nil {
		return nil
	}
	for _, piece := range pieces {
		text.WriteString(piece)
	}
	if text.Len() > input.MaxLine {
		return ErrLong
	}
	return nil
}
