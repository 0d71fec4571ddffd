package jsonwalk_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/sqlecs/sqlecs/internal/transfer/jsonwalk"
)

// decode builds what encoding/json would, with numbers as their text.
func decode(v jsonwalk.Value) (any, error) {
	switch {
	case v.IsObject():
		object := map[string]any{}
		return object, v.Members(func(key string, v jsonwalk.Value) (err error) {
			object[key], err = decode(v)
			return err
		})
	case v[0] == '[':
		array := []any{}
		err := v.Elements(func(v jsonwalk.Value) error {
			element, err := decode(v)
			array = append(array, element)
			return err
		})
		return array, err
	case v.IsString():
		return v.Text()
	case v.IsNumber():
		return json.Number(v), nil
	case v == jsonwalk.Null:
		return nil, nil
	}
	return v.Bool()
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		`{"a":1,"\u0061":2}`:       `the key "a" appears twice`,
		`["\ud83d"]`:               `\ud83d is half of a surrogate pair`,
		`"\ude00\ud83d"`:           `\ude00 is half`,
		`{"é":1,}`:                 "column 8: not valid JSON",
		strings.Repeat("[", 20000): "exceeded max depth",
	} {
		v, err := jsonwalk.Parse(text)
		if err == nil {
			_, err = decode(v)
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.30s: got %v, want %s", text, err, want)
		}
	}
}

func FuzzAgreesWithEncodingJSON(f *testing.F) {
	f.Add(` { "a" : [ 1 , -2e3,true, null,{}, [] ] , "b\"}" : "\ud83d\ude00\\ud800" } `)
	f.Fuzz(func(t *testing.T, text string) {
		v, err := jsonwalk.Parse(text)
		if err != nil || !utf8.ValidString(text) {
			return
		}
		got, err := decode(v)
		if err != nil && (strings.Contains(err.Error(), "twice") || strings.Contains(err.Error(), "surrogate")) {
			return
		}
		var want any
		d := json.NewDecoder(strings.NewReader(text))
		d.UseNumber()
		if d.Decode(&want) != nil || err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	})
}
