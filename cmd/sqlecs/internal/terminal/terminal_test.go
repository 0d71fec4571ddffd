package terminal_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/rivo/uniseg"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/terminal"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
)

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{
		`plain "é" \ 灯`:    `plain "é" \ 灯`,
		"a\x1b[2J\r\n\x7f": `a\x1b[2J\r\n\x7f`,
		"\x9b\u009b\u202e": `\x9b\u009b\u202e`,
	} {
		if got := terminal.Escape(text); got != want {
			t.Errorf("Escape(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestCaretStandsUnderThePlace(t *testing.T) {
	for before, want := range map[string]string{
		"a,\n\t灯,":              "  \\t灯,bad\n       ^",
		strings.Repeat("x", 99): "  …" + strings.Repeat("x", 36) + "bad\n" + strings.Repeat(" ", 39) + "^",
	} {
		if got := terminal.Caret(before+"bad\nrest", len(before)); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestTableFitsAnyTerminal(t *testing.T) {
	for maxWidth := 8; maxWidth < 130; maxWidth++ {
		var out strings.Builder
		table := terminal.NewTable(&out, maxWidth)
		table.AddColumn("id", true)
		table.AddColumn("name", false)
		table.AddColumn("weight", true)
		testkit.Must(t, table.AddRow("1", strings.Repeat("灯e\u0301", 30), "123456789.25"))
		testkit.Must(t, table.Flush())
		for line := range strings.Lines(out.String()) {
			if uniseg.StringWidth(line) > maxWidth {
				t.Errorf("%q is wider than %d", line, maxWidth)
			}
		}
		shown := strings.Contains(out.String(), "123456789.25")
		if shown != (table.Hidden() == 0) || shown != (maxWidth >= 30) {
			t.Errorf("%d columns are hidden in a room of %d:\n%s", table.Hidden(), maxWidth, out.String())
		}
	}
}

func TestTableStreamsAndCutsNothingForAPipe(t *testing.T) {
	var out strings.Builder
	table := terminal.NewTable(&out, 0)
	long := strings.Repeat("x", 500)
	table.AddColumn("id", true)
	table.AddColumn("text", false)
	for i := range 2500 {
		testkit.Must(t, table.AddRow(strconv.Itoa(i), long))
	}
	if out.Len() == 0 {
		t.Error("nothing is written before Flush")
	}
	testkit.Must(t, table.Flush())
	lines := strings.Count(out.String(), "\n")
	whole := strings.Count(out.String(), long)
	if lines != 2501 || whole != 2500 {
		t.Errorf("got %d lines, %d of them whole rows", lines, whole)
	}
}
