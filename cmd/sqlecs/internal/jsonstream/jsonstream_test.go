package jsonstream_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/jsonstream"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
)

// read returns the one value in text, and the line that was reached.
func read(t *testing.T, text, comment string) (string, int, error) {
	f, err := input.Read(t.Context(), "f", strings.NewReader(text), input.Options{Format: input.JSON, Encoding: input.UTF8})
	if err != nil {
		return "", 0, err
	}
	defer f.Close()
	r := jsonstream.New(f)
	r.Comment = comment
	v, err := r.Value()
	if err != nil {
		return "", r.Line, err
	}
	if next, err := r.Peek(); err != nil || next != jsonstream.End {
		return "", r.Line, errors.Join(err, errors.New("more follows"))
	}
	return string(v), r.Line, nil
}

func TestErrorsHaveTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"[1,\r\n2,\r]":              `3: not valid JSON: a comma follows the last item`,
		"{\n'a':1}":                 `2: not valid JSON: want a key in double quotes, not "'a':1}"`,
		"[1\n2]":                    `2: not valid JSON: want ',' or ']', not "2]"`,
		`{"a" 1}`:                   `1: not valid JSON: want ':', not "1}"`,
		"[01]":                      `want a value, not "01]"`,
		"[NaN]":                     `want a value, not "NaN]"`,
		`["C:\games"]`:              `want the rest of a string`,
		"[\n\"abc":                  `2: not valid JSON: the file is cut short`,
		"[\n// one\n1]":             `2: not valid JSON: it has a comment`,
		strings.Repeat("[", 10_001): `limit of 10000 levels`,
	} {
		if _, line, err := read(t, text, ""); !strings.Contains(fmt.Sprintf("%d: %v", line, err), want) {
			t.Errorf("%.20q: got %d: %v, want %s", text, line, err, want)
		}
	}
}

// Elements of a prime length meet the edge of the reader's window at every offset.
func TestValuesAcrossWindows(t *testing.T) {
	const element, compact, count = "{\"é\\u00e9\\\"\" : -1.5e+3} ,\r\n  // a\r\ntrue,", `{"é\u00e9\"":-1.5e+3},true,`, 70_000
	got, line, err := read(t, "["+strings.Repeat(element, count)+"0]", "//")
	testkit.Must(t, err)
	if got != "["+strings.Repeat(compact, count)+"0]" || line != 2*count+1 || len(element) != 41 {
		t.Errorf("got %.80s at line %d, from elements of %d bytes", got, line, len(element))
	}
}

func FuzzAgreesWithEncodingJSON(f *testing.F) {
	f.Add(` { "a" : [ 0 , -2.5e3,true, null,{}, [] ] , "b\"}" : "\ud83d\ude00\\ud800" } `)
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || strings.Contains(text, "\ufeff") { // only the Reader takes that for a space
			return
		}
		got, _, err := read(t, text, "")
		var want bytes.Buffer
		if wantErr := json.Compact(&want, []byte(text)); (err == nil) != (wantErr == nil) || got != want.String() {
			t.Errorf("got %s, %v; want %s, %v", got, err, &want, wantErr)
		}
	})
}
