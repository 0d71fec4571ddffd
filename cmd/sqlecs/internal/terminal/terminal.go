// Package terminal prints stored text safely and legibly. [Is] and [Width] describe the output, [Escape] spells out the
// characters that a terminal would act on, a [Table] aligns columns, and [Caret] points at a mistake in a line.
package terminal

import (
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// Is reports whether w is a terminal.
func Is(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// Width returns the number of columns of a terminal, or 0 if w is none.
func Width(w io.Writer) int {
	if f, ok := w.(*os.File); ok {
		if width, _, err := term.GetSize(int(f.Fd())); err == nil {
			return width
		}
	}
	return 0
}

// Obeys reports whether a terminal would act on r: move the cursor, begin an escape or reorder the line.
func Obeys(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Escape spells out what a terminal would obey, and bytes that are not UTF-8, as Go does: \n, \x1b, \u202e.
func Escape(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, Obeys) {
		return s
	}
	var b strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if Obeys(r) || r == utf8.RuneError {
			b.WriteString(strings.Trim(strconv.Quote(s[:size]), `"`))
		} else {
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return b.String()
}

// EscapeLines is [Escape] for text of several lines, which stay lines.
func EscapeLines(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = Escape(line)
	}
	return strings.Join(lines, "\n")
}
