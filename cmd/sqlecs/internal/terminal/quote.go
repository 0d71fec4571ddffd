package terminal

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

const plainInShell = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:,+@="

// ShellQuote returns s as one word of a POSIX shell. What a terminal would obey is left for printf to produce, so the
// word is safe to print.
func ShellQuote(s string) string {
	if s != "" && strings.Trim(s, plainInShell) == "" {
		return s
	}
	word := []byte{'\''}
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == '\'':
			word = append(word, `'\''`...)
		case r != '\n' && Obeys(r), r == utf8.RuneError: // $(...) would drop a newline
			word = append(word, `'"$(printf '`...)
			for _, b := range []byte(s[:size]) {
				word = fmt.Appendf(word, `\%03o`, b)
			}
			word = append(word, `')"'`...)
		default:
			word = append(word, s[:size]...)
		}
		s = s[size:]
	}
	return string(word) + "'"
}
