// Package jsonstream reads a JSON document that may be larger than memory, and knows which line it has reached.
//
// The caller of a [Reader] steps into the outer arrays and objects with [Reader.Array] and [Reader.Object], and takes
// the values inside them whole with [Reader.Value]. It is several times as fast as encoding/json's Decoder, because
// keys and values are substrings of the text that was read.
package jsonstream

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
	"github.com/sqlecs/sqlecs/internal/transfer/jsonwalk"
)

// End is what [Reader.Peek] returns at the end of the text.
const End = -1

var (
	// ErrCutShort reports text that ends inside a value.
	ErrCutShort = errors.New("not valid JSON: the file is cut short")
	// ErrComment reports a comment, which only [Reader.Comment] allows.
	ErrComment = errors.New("not valid JSON: it has a comment")
	// ErrComma reports a trailing comma, which only [Reader.Comment] allows.
	ErrComma = errors.New("not valid JSON: a comma follows the last item")
	// ErrLong reports a value that is longer than [input.MaxLine].
	ErrLong = fmt.Errorf("a value is longer than the limit of %d MiB", input.MaxLine>>20)
)

// A Reader moves through the JSON in a file.
type Reader struct {
	// Line is the line that it has reached, or after an error the line of the fault.
	Line int
	// Comment, if set, starts a comment that runs to the end of its line, wherever JSON allows a space. As in other JSON
	// with comments, /* … */ is then a comment too, and a comma may follow the last item of an array or an object.
	Comment string
	// Lenient says that it has passed over a comment or a trailing comma.
	Lenient bool

	window *input.Window
	filled int64 // bytes that have entered the window
}

// New returns a Reader at the start of a file.
func New(f *input.File) *Reader { return &Reader{Line: 1, window: f.Window()} }

// Offset returns how many bytes have been consumed.
func (r *Reader) Offset() int64 { return r.filled - int64(len(r.window.Rest)) }

// grow reads more of the file into the window.
func (r *Reader) grow() error {
	before := len(r.window.Rest)
	err := r.window.Grow()
	r.filled += int64(len(r.window.Rest) - before)
	if errors.Is(err, input.ErrLong) {
		return ErrLong
	}
	return err
}

// Peek passes over spaces, and returns the byte that follows them without consuming it, or [End].
func (r *Reader) Peek() (int, error) {
	if rest := r.window.Rest; rest != "" && startsToken[rest[0]] && r.Comment == "" {
		return int(rest[0]), nil
	}
	return r.skipSpace()
}

// startsToken says which bytes can only be the start of a value or a mark of punctuation.
var startsToken = func() (set [256]bool) {
	for _, b := range `"{}[],:-0123456789tfn` {
		set[b] = true
	}
	return set
}()

// take consumes a mark of punctuation if that comes next, with no space before it.
func (r *Reader) take(mark byte) bool {
	rest := r.window.Rest
	if rest == "" || rest[0] != mark {
		return false
	}
	r.window.Rest = rest[1:]
	return true
}

// byteOrderMark counts as a space, since files that were joined end to end have one at each seam.
const byteOrderMark = "\ufeff"

func (r *Reader) skipSpace() (int, error) {
	w := r.window
	for {
		n, lines := measureSpace(w.Rest)
		if len(w.Rest)-n < max(len(byteOrderMark), len(r.Comment)) && !w.Last {
			// What follows may be cut. A CR stays in the window too, since it may be half of a CRLF.
			n, lines = measureSpace(strings.TrimSuffix(w.Rest[:n], "\r"))
			w.Rest = w.Rest[n:]
			r.Line += lines
			if err := r.grow(); err != nil {
				return End, err
			}
			continue
		}
		w.Rest = w.Rest[n:]
		r.Line += lines
		switch {
		case w.Rest == "":
			return End, nil
		case strings.HasPrefix(w.Rest, byteOrderMark):
			w.Rest = w.Rest[len(byteOrderMark):]
		case r.Comment != "" && strings.HasPrefix(w.Rest, r.Comment):
			if err := r.skipComment(); err != nil {
				return End, err
			}
		case r.Comment != "" && strings.HasPrefix(w.Rest, "/*"):
			if err := r.skipBlockComment(); err != nil {
				return End, err
			}
		default:
			return int(w.Rest[0]), nil
		}
	}
}

// skipComment moves to the end of the line.
func (r *Reader) skipComment() error {
	r.Lenient = true
	w := r.window
	for {
		if i := strings.IndexAny(w.Rest, "\r\n"); i >= 0 {
			w.Rest = w.Rest[i:]
			return nil
		}
		w.Rest = ""
		if w.Last {
			return nil
		}
		if err := r.grow(); err != nil {
			return err
		}
	}
}

// skipBlockComment moves past the /* … */ that comes next.
func (r *Reader) skipBlockComment() error {
	r.Lenient = true
	w := r.window
	for {
		if comment, rest, closed := strings.Cut(w.Rest[len("/*"):], "*/"); closed {
			r.Line += input.CountLines(comment)
			w.Rest = rest
			return nil
		}
		if w.Last {
			return ErrCutShort
		}
		if err := r.grow(); err != nil {
			return err
		}
	}
}

// Array reads an array. It calls element to consume each value in it.
func (r *Reader) Array(element func() error) error { return r.list('[', ']', element) }

// Object reads an object. It calls member to consume the value of each key, and leaves it to notice a repeated key.
func (r *Reader) Object(member func(key string) error) error {
	return r.list('{', '}', func() error {
		if key, ok := r.plainKey(); ok {
			return member(key)
		}
		quoted, err := r.key()
		if err != nil {
			return err
		}
		key, err := quoted.Text()
		if err != nil {
			return err
		}
		return member(key)
	})
}

// plainKey is the fast path for a key that has no escapes and is followed at once by its colon. It consumes both, and a
// space after them, or else nothing.
func (r *Reader) plainKey() (key string, ok bool) {
	rest := r.window.Rest
	if rest == "" || rest[0] != '"' {
		return "", false
	}
	end := 1 + plainLength(rest[1:])
	if !strings.HasPrefix(rest[end:], `":`) {
		return "", false
	}
	r.window.Rest = strings.TrimPrefix(rest[end+len(`":`):], " ")
	return rest[1:end], true
}

// key reads a key, and the colon after it.
func (r *Reader) key() (jsonwalk.Value, error) {
	next, err := r.Peek()
	if err != nil {
		return "", err
	}
	if next != '"' {
		return "", r.unexpected("a key in double quotes")
	}
	quoted, err := r.Value()
	if err != nil {
		return "", err
	}
	return quoted, r.expect(':')
}

// list reads what lies between two brackets. It calls item to consume each thing between the commas.
func (r *Reader) list(opening, closing byte, item func() error) error {
	if err := r.expect(opening); err != nil {
		return err
	}
	for afterComma := false; ; afterComma = true {
		next, err := r.Peek()
		switch {
		case err != nil:
			return err
		case next == int(closing) && afterComma && r.Comment == "":
			return ErrComma
		case next == int(closing):
			r.Lenient = r.Lenient || afterComma
			return r.expect(closing)
		}
		if err := item(); err != nil {
			return err
		}
		if r.take(',') {
			continue
		}
		if _, err := r.Peek(); err != nil || r.take(closing) {
			return err
		}
		if !r.take(',') {
			return r.unexpected(fmt.Sprintf("',' or %q", closing))
		}
	}
}

// expect consumes a mark of punctuation.
func (r *Reader) expect(mark byte) error {
	if _, err := r.Peek(); err != nil || r.take(mark) {
		return err
	}
	return r.unexpected(fmt.Sprintf("%q", mark))
}

// unexpected returns the error for the text that comes next, where something else was wanted.
func (r *Reader) unexpected(wanted string) error {
	const most = 30
	rest := r.window.Rest
	switch {
	case rest == "":
		return ErrCutShort
	case strings.HasPrefix(rest, "//"), strings.HasPrefix(rest, "/*"), strings.HasPrefix(rest, "#"):
		return ErrComment
	}
	shown := rest[:min(len(rest), most)]
	shown = shown[:strings.IndexAny(shown+"\n", "\r\n")]
	return fmt.Errorf("not valid JSON: want %s, not %s", wanted, fault.Brief(strings.ToValidUTF8(shown, "")))
}

// Value reads the value that comes next, and checks that it is valid.
func (r *Reader) Value() (jsonwalk.Value, error) {
	next, err := r.Peek()
	if err != nil {
		return "", err
	}
	if next == '{' || next == '[' {
		return r.nested()
	}
	w := r.window
	n, valid := measureScalar(w.Rest)
	for n == len(w.Rest) && !w.Last { // it may go on past the window
		if err := r.grow(); err != nil {
			return "", err
		}
		n, valid = measureScalar(w.Rest)
	}
	switch {
	case valid:
		v := jsonwalk.Value(w.Rest[:n])
		w.Rest = w.Rest[n:]
		return v, nil
	case slices.Contains([]string{"NaN", "Infinity", "-Infinity"}, w.Rest[:n]): // as Python writes them
		return "", fmt.Errorf(`%w; write "NaN", "+Inf" or "-Inf" in quotes`, r.unexpected("a value"))
	case next != '"':
		return "", r.unexpected("a value")
	case n == len(w.Rest):
		return "", ErrCutShort
	case w.Rest[n] < ' ':
		return "", fmt.Errorf("not valid JSON: a string has the control character %q; escape it, or close the string", w.Rest[n])
	}
	w.Rest = w.Rest[n:]
	return "", r.unexpected("the rest of a string, with its backslashes doubled")
}
