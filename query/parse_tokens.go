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

// An Error is a mistake in the text of a query, with its position.
type Error struct {
	Offset int // in bytes, from 0
	Line   int // from 1
	Column int // in runes, from 1
	Err    error
}

// Error returns the position and the cause.
func (e *Error) Error() string {
	return fmt.Sprintf("query: line %d, column %d: %v", e.Line, e.Column, e.Err)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// A tokenizer takes the tokens of a query's text. After the first mistake it takes none, so its callers need not check.
type tokenizer struct {
	text string
	at   int // past any white space
	err  *Error
}

func newTokenizer(text string) tokenizer {
	t := tokenizer{text: text}
	if len(text) > maxText {
		t.fail(len(strings.ToValidUTF8(text[:maxText], "")), errTooLong)
		return t
	}
	for i, c := range text {
		if c == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)) {
			t.fail(i, fmt.Errorf("the byte %#x is not valid UTF-8", text[i]))
			return t
		}
	}
	t.advance(0)
	return t
}

// fail keeps the first mistake. A nil cause is none.
func (t *tokenizer) fail(offset int, cause error) {
	if t.err != nil || cause == nil {
		return
	}
	before := t.text[:offset]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	t.err = &Error{offset, strings.Count(before, "\n") + 1, utf8.RuneCountInString(line) + 1, cause}
	t.at = len(t.text)
}

// expected fails at the next token.
func (t *tokenizer) expected(what string) {
	found := "the end"
	if _, size := utf8.DecodeRuneInString(t.rest()); size > 0 {
		found = fault.Brief(t.rest()[:max(size, len(t.peek(names.Continues)))])
	}
	t.fail(t.at, fmt.Errorf("expected %s, but found %s", what, found))
}

func (t *tokenizer) rest() string { return t.text[t.at:] }

func (t *tokenizer) advance(n int) {
	t.at = len(t.text) - len(strings.TrimLeftFunc(t.text[t.at+n:], unicode.IsSpace))
}

// take takes the next token if it is that sign.
func (t *tokenizer) take(sign string) bool {
	found := strings.HasPrefix(t.rest(), sign)
	if found {
		t.advance(len(sign))
	}
	return found
}

// peek returns the longest run of runes of a class that comes next.
func (t *tokenizer) peek(class func(rune) bool) string {
	return strings.TrimSuffix(t.rest(), strings.TrimLeftFunc(t.rest(), class))
}

// run takes what peek returns.
func (t *tokenizer) run(class func(rune) bool) string {
	token := t.peek(class)
	t.advance(len(token))
	return token
}

// keyword takes the next token if it is that word, in any case.
func (t *tokenizer) keyword(word string) bool {
	next := t.peek(names.Continues)
	return len(next) <= utf8.UTFMax*len(word) && names.Equal(next, word) && t.take(next)
}

// name takes the name of a type or a field.
func (t *tokenizer) name(what string) string {
	if first, _ := utf8.DecodeRuneInString(t.rest()); !names.Starts(first) {
		t.expected(what)
	}
	return t.run(names.Continues)
}

// quoted takes a JSON string, if one comes next.
func (t *tokenizer) quoted() (s string, ok bool) {
	if !strings.HasPrefix(t.rest(), `"`) {
		return "", false
	}
	decoder := json.NewDecoder(strings.NewReader(t.rest()))
	if decoder.Decode(&s) != nil {
		const advice = "close it, and escape any backslash or line break"
		t.fail(t.at, fmt.Errorf("%s is not a valid JSON string; %s", fault.Brief(t.rest()), advice))
		return "", true
	}
	t.advance(int(decoder.InputOffset()))
	return s, true
}
