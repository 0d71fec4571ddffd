package input_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
)

func gzipped(text string) string {
	var out bytes.Buffer
	z := gzip.NewWriter(&out)
	_, _ = io.WriteString(z, text)
	_ = z.Close()
	return out.String()
}

func encoded(e encoding.Encoding, text string) string {
	s, _ := e.NewEncoder().String(text)
	return s
}

// describe returns a file's format and numbered lines, or its error.
func describe(t *testing.T, stored string, o input.Options) string {
	f, err := input.Read(t.Context(), "f", strings.NewReader(stored), o)
	if err != nil {
		return err.Error()
	}
	defer f.Close()
	got := string(f.Format)
	err = f.Lines(func(at input.Position, line string) error {
		got += fmt.Sprintf(" %d:%s", at.Line, line)
		return nil
	})
	if err != nil {
		return err.Error()
	}
	return got
}

func TestContentDecides(t *testing.T) {
	const text, want = "a,b\r\n\rGröße,€ “ação”\n", "csv 1:a,b 3:Größe,€ “ação”"
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	for _, c := range []struct{ stored, want string }{
		{text, want},
		{"\ufeff" + text, want},
		{gzipped(encoded(utf16, text)), want},
		{encoded(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), text), want},
		{encoded(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), text), want},
		{encoded(charmap.Windows1252, text), want},
		{"", "jsonl"},
		{"\n {}\n", "jsonl 2:{}"},
		{"{\n\"World\" : {", "ark"},
		{"[id],x\n", "csv"},
		{"Saving, please wait\n{\"sqlecs\":1}\n", "jsonl"},
		{"a\n\"x\n{\"\"name\"\":1}\"\n", "csv"},
		{"\x7fELF\x02\x00\x00\n", "it is not text"},
		{strings.Repeat("\n", 5<<20) + "é", "5242881:é"},
		{encoded(charmap.Windows1251, "a\nПривет"), "f:2: "},
		{encoded(charmap.Windows1250, "a\nWrocław"), "--encoding"},
		{encoded(japanese.ShiftJIS, "a\n日本語のテキスト"), "--encoding"},
		{"a\né\n\xe9", `f:3: "\xe9" is not valid UTF-8`},
		{"{}\n{\"name\":\"\xe9\"}", "f:2: "},
		{encoded(utf16, "a\nb") + "\x00\xd8", "f:2: "},
		{gzipped(text)[:30], "f: the gzip data is damaged or cut short"},
		{encoded(utf16, "a\n\ufffd"), "csv 1:a 2:\ufffd"},
		{encoded(utf16, "a\n\ufffd") + "\x00\xd8", "f:2: "},
		{"a\n" + strings.Repeat("語", 1<<16) + "\n\xe9", "f:3: "},
		{"PK\x03\x04", "xlsx"},
		{gzipped("PK\x03\x04"), "xlsx"},
		{"\xd0\xcf\x11\xe0", "save it as a plain .xlsx"},
	} {
		if got := describe(t, c.stored, input.Options{}); !strings.Contains(got, c.want) {
			t.Errorf("%.40q: got %s, want %s", c.stored, got, c.want)
		}
	}
	told := input.Options{Encoding: charmap.Windows1251}
	if got := describe(t, encoded(charmap.Windows1251, "Привет"), told); got != "csv 1:Привет" {
		t.Errorf("with the encoding given, got %s", got)
	}
}

func TestATableOrAWorld(t *testing.T) {
	for format, texts := range map[input.Format][]string{
		input.JSON: {
			`[{"a":1}]`, "[\nnull,\n{}]", "[]", "// items\n[{}]", `{"rat":{"hp":3},"entity":{"hp":4}}`,
			`{"version":2,"items":[{}]}`, "{\n\"name\": \"x\",\n\"gravity\": 9.8\n}", "{\n// items\n}",
			`{"rat":{"story":"` + strings.Repeat("x", 1<<17) + `"}}`,
		},
		input.JSONL: {
			`{"nam":"x"}`, `{"name":"x","componets":{"a":{}}}`, `{"entity":1,"extra":{}}`, "{\"a\":{}}\n{\"a\":{}}",
			"{\n\"name\": \"x\",\n\"components\": {}\n}", "{\"name\":\"x\"\n{\"name\":\"y\"}", `[{"sqlecs":1}]`,
		},
	} {
		for _, text := range texts {
			f, err := input.Read(t.Context(), "f", strings.NewReader(text), input.Options{})
			testkit.Must(t, err)
			if f.Format != format {
				t.Errorf("%.60q was taken for %s", text, f.Format)
			}
		}
	}
}

func TestANameDecidesOnlyForOneColumn(t *testing.T) {
	for _, c := range []struct {
		name, text string
		want       input.Format
	}{
		{"w.jsonl", "Not Found\n", input.JSONL}, {"W.JSON.gz", "null", input.JSONL},
		{"w.jsonl", "a,b\n1,2\n", input.CSV}, {"w.txt", "a\n1\n", input.CSV},
	} {
		f, err := input.Read(t.Context(), c.name, strings.NewReader(c.text), input.Options{})
		testkit.Must(t, err)
		if f.Format != c.want {
			t.Errorf("%s with %q was taken for %s", c.name, c.text, f.Format)
		}
	}
}

func TestLimits(t *testing.T) {
	megabyte := gzipped(strings.Repeat("x", 1<<20))
	for members, want := range map[int]string{65: "f:1: the line is longer than the limit", 10000: "unpack it first"} {
		if got := describe(t, strings.Repeat(megabyte, members), input.Options{}); !strings.Contains(got, want) {
			t.Errorf("%d MiB: got %.100s, want %s", members, got, want)
		}
	}
}

func TestCancellationEndsReading(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	f, err := input.Read(ctx, "f", strings.NewReader("text"), input.Options{})
	testkit.Must(t, err)
	cancel()
	if _, err := io.ReadAll(f.Text()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
