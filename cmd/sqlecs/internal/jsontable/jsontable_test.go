package jsontable_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/jsontable"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet/sheettest"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
)

func open(t *testing.T, text string, o jsontable.Options) (*sheet.Sheet, error) {
	f, err := input.Read(t.Context(), "t.json", strings.NewReader(text), input.Options{Format: input.JSON})
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { testkit.Must(t, f.Close()) })
	return jsontable.Open(f, o)
}

func TestLayouts(t *testing.T) {
	const rows = `hp:int64 | 3 | 4`
	const keyed = `_name:string hp:int64 | "rat" 3 | "bat" 4`
	for _, c := range []struct{ text, path, want string }{
		{`[{"hp":3},{"hp":4}]`, "", rows},
		{"\ufeff[\r\nnull,\r\n{\"hp\":3},\r\n{\"hp\":4}\r\n]\r\n", "", rows},
		{"{\"hp\":3}\n\n\ufeff{\"hp\":4}\n", "", rows},
		{`{"rat":{"hp":3},"gap":null,"bat":{"hp":4}}`, "", keyed},
		{`{"$schema":"x","rat":{"hp":3},"bat":{"hp":4}}`, "", keyed + "\nt.json: the keys that hold no object, such as \"$schema\""},
		{`{"v":1,"meta":{"by":"x"},"all":[{"hp":3},{"hp":4}]}`, "", rows + "\nt.json: the table is the one under \"all\", and the keys"},
		{`{"v":1,"data":{"rat":{"hp":3},"bat":{"hp":4}}}`, "", keyed + "\nt.json: the table is the one under \"data\""},
		{`{"a":{"b":{}},"c":{"b":{}}}`, "", `_name:string b:json | "a" {} | "c" {}` + "\nt.json: \"a\" was read as one row"},
		{`{"a":{"b.c":[{"hp":3},{"hp":4}]},"d":[{}]}`, "a.b.c", rows},
		{`{"hp":3,"at":{"x":1},"to":{"x":2}}`, "", `hp:int64 at:json to:json | 3 {"x":1} {"x":2}`},
		{`{"hp":3,"drops":[{"id":1}]}`, ".", `hp:int64 drops:json | 3 [{"id":1}]`},

		{`{"a":[{}],"b c":[{}]}`, "", `t.json: it holds several tables; choose one with --sheet a, --sheet 'b c'`},
		{`{"a":[{}]}`, "b", `t.json:1: --sheet names the key "b", but the keys are ["a"]`},
		{"[{},\n[1,2]]", "", `t.json:2: want an object, not "[1,2]"`},
		{"[{\"a\":\"x\ny\"}]", "", `t.json:1: not valid JSON: a string has the control character '\n'`},
		{`[{"a":NaN}]`, "", `t.json:1: not valid JSON: want a value, not "NaN}]"; write "NaN", "+Inf" or "-Inf" in quotes`},
		{`7`, "", `t.json:1: want a table`},
		{`[null]`, "", `t.json: the table has no rows`},
		{"[{}]\n]", "", `t.json:2: not valid JSON: more follows`},
		{"[{},\n// x\n{}]", "", `t.json:2: not valid JSON: it has a comment; --comment // or`},
		{`[{"a":1},{"a":1,"a":2}]`, "", `t.json:1: row 2: column 1 ("a"): the key "a" appears twice`},
		{`[{"a":"\ud800"}]`, "", `t.json:1: column 1 ("a"): \ud800 is half of a surrogate pair`},
	} {
		if got := sheettest.Report(open(t, c.text, jsontable.Options{Path: c.path})); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s:\n got %s\nwant %s", c.text, got, c.want)
		}
	}
}

func TestTypes(t *testing.T) {
	for values, want := range map[string]string{
		`1 -9223372036854775808`: `a:int64 | 1 | -9223372036854775808`,
		`1 1.250 1e3`:            `a:float64 | 1 | 1.25 | 1000`,
		`1.5 "-Inf"`:             `a:float64 | 1.5 | "-Inf"`,
		`true null`:              `a:bool? | true | null`,
		`"12" "1.10"`:            `a:string | "12" | "1.10"`,
		`"no" "yes" ""`:          `a:string | "no" | "yes" | ""`,
		`"'=x" "\t" "" null`:     `a:string? | "'=x" | "\t" | "" | null`,
		`"01/02/2024"`:           `a:string | "01/02/2024"`,
		`"2024-03-18" "2024-03-18T10:00:00+02:00"`: `a:time | "2024-03-18T00:00:00Z" | "2024-03-18T08:00:00Z"`,
		`[1.10] {"b":1e999} "x" 2`:                 `a:json | [1.10] | {"b":1e999} | "x" | 2`,
		`1 "1"`: `a:json | 1 | "1"` + "\n" + `t.json:2: column "a" is json, because "1" is another kind of value than those ` +
			`before it; --type a=TYPE chooses a type, and --null TEXT reads a value as null`,
		`1 18446744073709551615`: `a:string | "1" | "18446744073709551615"` + "\n" + `t.json: column "a" is text, because no ` +
			`int64 or float64 holds all its numbers exactly; --type a=TYPE chooses a type`,
	} {
		var text strings.Builder
		for v := range strings.FieldsSeq(values) {
			fmt.Fprintf(&text, "{\"a\":%s}\n", v)
		}
		if got := sheettest.Report(open(t, text.String(), jsontable.Options{})); got != want {
			t.Errorf("%s:\n got %s\nwant %s", values, got, want)
		}
	}
}

func TestOptions(t *testing.T) {
	const text = `[ // monsters
		{"id": "#off", "hp": "x"},
		{"id": "types", "hp": "int", "stray": 1},
		{"hp": 1.5, "id": "rat", "drops": [1, // a comment
			2,]}, /* another
		*/ {"id": "bat", "hp": "NA",}, {},
	]`
	o := sheet.Options{Comment: "//", Null: []string{"NA"}, Decimal: sheet.Comma, SkipLines: []sheet.LineRange{{First: 2, Last: 3}}}
	const want = `hp:float64? id:string? drops:json? | 1.5 "rat" [1,2] | null "bat" null | null null null`
	if got := sheettest.Report(open(t, text, jsontable.Options{Options: o})); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAllowingCommentsDropsNoRow(t *testing.T) {
	o := jsontable.Options{Options: sheet.Options{Comment: "//"}}
	for text, want := range map[string]string{
		`[{"url":"//cdn"},{"url":"x"}] // all`: `url:string | "//cdn" | "x"`,
		`[{"url":"//cdn"},{"url":"x"},]`:       `url:string | "//cdn" | "x"`,
		`[{"url":"// old"},{"url":"x"}]`:       `url:string | "x"`,
	} {
		if got := sheettest.Report(open(t, text, o)); got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func TestTooManyKeys(t *testing.T) {
	var text strings.Builder
	for i := range sheet.MaxCells + 1 {
		fmt.Fprintf(&text, `,"k%d":0`, i)
	}
	_, err := open(t, "[{"+text.String()[1:]+"}]", jsontable.Options{})
	if !strings.Contains(fmt.Sprint(err), "limit of 16384 different keys") {
		t.Errorf("got %v", err)
	}
}

func FuzzTable(f *testing.F) {
	f.Add(`[null,{"a":1,"b":"2024-03-18","c":[{}]},{"a":"NaN","d":true,"b":""}]`, "")
	f.Add(`{"$v":1,"data":{"x":{"a":1.10},"y":{"a":1e400,"A":null}}}`, "")
	f.Add("{\"a\":{\"b\":[{\"c\":\"\\u00e9\"}]}} // x\n{}", "a.b")
	f.Fuzz(func(t *testing.T, text, path string) {
		s, err := open(t, text, jsontable.Options{Path: path, Options: sheet.Options{Comment: "//"}})
		if err == nil {
			err = sheettest.Infer(s)
		}
		if err == nil {
			_, err = sheettest.Values(s)
		}
		if err != nil && !strings.HasPrefix(err.Error(), "t.json:") {
			t.Errorf("the error has no place: %v", err)
		}
		if errors.Is(err, sheettest.ErrCell) || errors.Is(err, input.ErrChanged) {
			t.Errorf("a later pass disagrees with an earlier one: %v", err)
		}
	})
}
