package query

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/names"
)

// An Error is a mistake in the text of a query, with its place.
type Error struct {
	Offset int // in bytes, from 0
	Line   int // from 1
	Column int // in runes, from 1
	Err    error
}

// Error returns the place and the cause.
func (e *Error) Error() string {
	return fmt.Sprintf("query: line %d, column %d: %v", e.Line, e.Column, e.Err)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// A reader takes the tokens of a query's text. After the first mistake it takes none, so its callers need not check.
type reader struct {
	text string
	at   int // past any white space
	err  *Error
}

func newReader(text string) reader {
	r := reader{text: text}
	if len(text) > maxText {
		r.fail(len(strings.ToValidUTF8(text[:maxText], "")), errTooLong)
		return r
	}
	for i, c := range text {
		if c == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)) {
			r.fail(i, fmt.Errorf("the byte %#x is not valid UTF-8", text[i]))
			return r
		}
	}
	r.advance(0)
	return r
}

// fail keeps the first mistake. A nil cause is none.
func (r *reader) fail(offset int, cause error) {
	if r.err != nil || cause == nil {
		return
	}
	before := r.text[:offset]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	r.err = &Error{offset, strings.Count(before, "\n") + 1, utf8.RuneCountInString(line) + 1, cause}
	r.at = len(r.text)
}

// expected fails at the next token.
func (r *reader) expected(what string) {
	found := "the end"
	if _, size := utf8.DecodeRuneInString(r.rest()); size > 0 {
		found = fault.Brief(r.rest()[:max(size, len(r.peek(names.Continues)))])
	}
	r.fail(r.at, fmt.Errorf("expected %s, but found %s", what, found))
}

func (r *reader) rest() string { return r.text[r.at:] }

func (r *reader) advance(n int) {
	r.at = len(r.text) - len(strings.TrimLeftFunc(r.text[r.at+n:], unicode.IsSpace))
}

// take takes the next token if it is that sign.
func (r *reader) take(sign string) bool {
	found := strings.HasPrefix(r.rest(), sign)
	if found {
		r.advance(len(sign))
	}
	return found
}

// peek returns the longest run of runes of a class that comes next.
func (r *reader) peek(class func(rune) bool) string {
	return strings.TrimSuffix(r.rest(), strings.TrimLeftFunc(r.rest(), class))
}

// run takes what peek returns.
func (r *reader) run(class func(rune) bool) string {
	token := r.peek(class)
	r.advance(len(token))
	return token
}

// keyword takes the next token if it is that word, in any case.
func (r *reader) keyword(word string) bool {
	next := r.peek(names.Continues)
	return len(next) <= utf8.UTFMax*len(word) && names.Equal(next, word) && r.take(next)
}

// name takes the name of a type or a field.
func (r *reader) name(what string) string {
	if first, _ := utf8.DecodeRuneInString(r.rest()); !names.Starts(first) {
		r.expected(what)
	}
	return r.run(names.Continues)
}

// quoted takes a JSON string, if one comes next.
func (r *reader) quoted() (s string, ok bool) {
	if !strings.HasPrefix(r.rest(), `"`) {
		return "", false
	}
	decoder := json.NewDecoder(strings.NewReader(r.rest()))
	if decoder.Decode(&s) != nil {
		const advice = "close it, and escape any backslash or line break"
		r.fail(r.at, fmt.Errorf("%s is no JSON string; %s", fault.Brief(r.rest()), advice))
		return "", true
	}
	r.advance(int(decoder.InputOffset()))
	return s, true
}
