// Package jsonwalk takes JSON apart in the order in which it is written. It refuses what encoding/json would silently
// change: a key that appears twice, and half a surrogate pair.
//
// [Parse] validates text once and returns a [Value]. The methods of Value rely on that, and cut it into substrings
// without checking the syntax again.
package jsonwalk

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// A Value is the text of one valid JSON value, with no space around it.
type Value string

// Null is JSON's null.
const Null Value = "null"

// Parse checks that text, which is UTF-8, is one JSON value.
func Parse(text string) (Value, error) {
	raw := []byte(text)
	if json.Valid(raw) {
		return Value(strings.TrimSpace(text)), nil
	}
	err := json.Unmarshal(raw, new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return "", fmt.Errorf("column %d: not valid JSON: %w", utf8.RuneCount(raw[:syntax.Offset]), err)
	}
	return "", err
}

// IsObject reports whether v is an object.
func (v Value) IsObject() bool { return v[0] == '{' }

// IsString reports whether v is a string.
func (v Value) IsString() bool { return v[0] == '"' }

// IsNumber reports whether v is a number.
func (v Value) IsNumber() bool { return v[0] == '-' || v[0]-'0' <= 9 }

// Want returns the error for a value of the wrong kind.
func (v Value) Want(kind string) error {
	shown := fault.Brief(string(v))
	switch {
	case v.IsString():
		shown = "the string " + fault.Brief(string(v[1:len(v)-1]))
	case v[0] != '{' && v[0] != '[':
		shown = strings.ReplaceAll(shown, `"`, "") // or 0 would look like a string
	}
	return fault.New(fault.ErrValue, "want %s, not %s", kind, shown)
}

// Members calls visit with each key and value of an object.
func (v Value) Members(visit func(key string, v Value) error) error {
	if !v.IsObject() {
		return v.Want("an object")
	}
	// The keys seen so far. Most objects are small, and need no map.
	few := make([]string, 0, 16)
	var many map[string]bool
	for rest := skipSeparators(v[1:]); rest[0] != '}'; {
		var quoted, member Value
		quoted, rest = cutValue(rest)
		member, rest = cutValue(rest)
		key, err := quoted.Text()
		switch {
		case err != nil:
			return err
		case slices.Contains(few, key) || many[key]:
			return fmt.Errorf("the key %s appears twice", fault.Brief(key))
		case len(few) < cap(few):
			few = append(few, key)
		case many == nil:
			many = map[string]bool{key: true}
		default:
			many[key] = true
		}
		if err := visit(key, member); err != nil {
			return err
		}
	}
	return nil
}

// Elements calls visit with each value of an array.
func (v Value) Elements(visit func(Value) error) error {
	if v[0] != '[' {
		return v.Want("an array")
	}
	for rest, n := skipSeparators(v[1:]), 0; rest[0] != ']'; n++ {
		if n == input.MaxItems {
			return fmt.Errorf("the array has more than the limit of %d items", input.MaxItems)
		}
		var element Value
		element, rest = cutValue(rest)
		if err := visit(element); err != nil {
			return err
		}
	}
	return nil
}

// skipSeparators passes over what lies between two values.
func skipSeparators(s Value) Value {
	for s[0] <= ' ' || s[0] == ',' || s[0] == ':' {
		s = s[1:]
	}
	return s
}

// cutValue splits off the value that s starts with. s is the rest of an object or an array, so at least a closing
// bracket follows the value.
func cutValue(s Value) (first, rest Value) {
	for i, depth := 0, 0; ; i++ {
		switch s[i] {
		case '"':
			for i++; s[i] != '"'; i++ {
				if s[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		default:
			if next := s[i+1]; next > ' ' && next != ',' && next != '}' && next != ']' {
				continue
			}
		}
		if depth == 0 {
			return s[:i+1], skipSeparators(s[i+1:])
		}
	}
}

// Text returns the content of a string.
func (v Value) Text() (string, error) {
	if !v.IsString() {
		return "", v.Want("a string")
	}
	inner := string(v[1 : len(v)-1])
	if !strings.Contains(inner, `\`) {
		return inner, nil
	}
	for rest := inner; strings.Contains(rest, `\`); {
		rest = rest[strings.IndexByte(rest, '\\'):]
		if r := escaped(rest); !utf16.IsSurrogate(r) {
			rest = rest[2:]
		} else if utf16.DecodeRune(r, escaped(rest[6:])) != utf8.RuneError {
			rest = rest[12:]
		} else {
			return "", fault.New(fault.ErrValue, "%s is half of a surrogate pair, and so no character", rest[:6])
		}
	}
	var text string
	err := json.Unmarshal([]byte(v), &text)
	return text, err
}

// escaped returns the code of the \u escape that s starts with, or 0.
func escaped(s string) rune {
	if !strings.HasPrefix(s, `\u`) {
		return 0
	}
	code, _ := strconv.ParseUint(s[2:6], 16, 16) // valid JSON has four digits here
	return rune(code)
}

// Bool returns the truth of true or false.
func (v Value) Bool() (bool, error) {
	if v != "true" && v != "false" {
		return false, v.Want("true or false")
	}
	return v == "true", nil
}

// Int returns a whole number from least to most.
func (v Value) Int(least, most int64) (int64, error) {
	n, err := v.As(&schema.Field{Type: schema.Int64})
	if err != nil || n.Int() < least || n.Int() > most {
		return 0, v.Want(fmt.Sprintf("a whole number from %d to %d", least, most))
	}
	return n.Int(), nil
}

// As returns v as the value of a field. It does what [value.FromJSON] does, without validating the JSON again.
func (v Value) As(f *schema.Field) (value.Value, error) {
	switch {
	case v.IsNumber() && value.IsNumber(f.Type):
		return value.Parse(f, string(v))
	case v.IsString() && f.Type == schema.String:
		text, err := v.Text()
		return value.Text(text), err
	case v.IsString() && (value.IsNumber(f.Type) || f.Type == schema.Bool):
		if odd, err := value.FromJSON(f, []byte(v)); err == nil {
			return odd, nil
		}
		return value.Null, v.Want(string(f.Type))
	}
	return value.FromJSON(f, []byte(v))
}
