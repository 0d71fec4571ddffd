package ark

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
	"github.com/sqlecs/sqlecs/internal/transfer/jsonwalk"
)

// A stream reads a JSON document that may be larger than memory, a value at a time.
type stream struct {
	at input.Position // where the last value began, or the fault lies

	decoder *json.Decoder
	text    io.Reader
	ahead   bytes.Buffer // what the decoder has read and not yet parsed
	parsed  int64
	line    int
}

func newStream(f *input.File) *stream {
	r := &stream{at: f.At(1), text: f.Text(), line: 1}
	r.decoder = json.NewDecoder(r)
	return r
}

// Read feeds the decoder, and so can bound the size of one value and count lines.
func (r *stream) Read(p []byte) (int, error) {
	if r.ahead.Len() > input.MaxLine {
		return 0, fmt.Errorf("a value is longer than the limit of %d MiB", input.MaxLine>>20)
	}
	n, err := io.ReadFull(r.text, p[:min(len(p), input.MaxLine/4)]) // the decoder scans spaces anew after each read
	r.ahead.Write(p[:n])
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return n, err
}

// advance must follow each call of the decoder. It counts the lines that were consumed, and rewords the decoder's
// error.
func (r *stream) advance(err error) error {
	r.line += bytes.Count(r.ahead.Next(int(r.decoder.InputOffset()-r.parsed)), []byte("\n"))
	r.parsed = r.decoder.InputOffset()
	r.at.Line = r.line
	if _, bad := errors.AsType[*json.SyntaxError](err); bad {
		return fmt.Errorf("not valid JSON, in the value that starts here: %w", err)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the save is cut short")
	}
	return err
}

func (r *stream) token() (json.Token, error) {
	token, err := r.decoder.Token()
	return token, r.advance(err)
}

func (r *stream) value(visit func(jsonwalk.Value) error) error {
	var raw json.RawMessage
	if err := r.advance(r.decoder.Decode(&raw)); err != nil {
		return err
	}
	r.at.Line -= bytes.Count(raw, []byte("\n"))
	return visit(jsonwalk.Value(raw))
}

// group reads an object or an array, with item reading each thing in it. Null is an empty one, as Go writes nil.
func (r *stream) group(opening json.Delim, item func() error) error {
	token, err := r.token()
	if err != nil || token == nil {
		return err
	}
	if token != opening {
		return fmt.Errorf("an Ark save has %q here, not %s", opening, fault.Brief(fmt.Sprint(token)))
	}
	for r.decoder.More() {
		if err := item(); err != nil {
			return err
		}
	}
	_, err = r.token()
	return err
}

func (r *stream) array(visit func(jsonwalk.Value) error) error {
	return r.group('[', func() error { return r.value(visit) })
}

// object calls member to read the value of each key.
func (r *stream) object(keys []string, member func(key string) error) error {
	var seen []string
	return r.group('{', func() error {
		token, err := r.token()
		key, _ := token.(string)
		switch {
		case err != nil:
			return err
		case !slices.Contains(keys, key):
			return fmt.Errorf("an Ark save has no key %s here%s", fault.Brief(key), fault.Hint(key, keys))
		case slices.Contains(seen, key):
			return fmt.Errorf("the key %q appears twice", key)
		}
		seen = append(seen, key)
		return member(key)
	})
}

func (r *stream) end() error {
	_, err := r.decoder.Token()
	if errors.Is(err, io.EOF) {
		return nil
	}
	if err = r.advance(err); err != nil {
		return err
	}
	return errors.New("more follows the end of the save")
}
