package jsonstream

import "strings"

// measureSpace returns the length of the spaces that s starts with, and the number of line ends among them.
func measureSpace(s string) (n, lines int) {
	for ; n < len(s); n++ {
		switch s[n] {
		case ' ', '\t':
		case '\r':
			lines++
		case '\n':
			if n == 0 || s[n-1] != '\r' {
				lines++
			}
		default:
			return n, lines
		}
	}
	return n, lines
}

// measureScalar returns the length of the string, number, true, false or null that s starts with. If that is not valid,
// n is how far it was read, which is len(s) if more text could make it valid.
func measureScalar(s string) (n int, valid bool) {
	if strings.HasPrefix(s, `"`) {
		return measureString(s)
	}
	for n < len(s) && inWord(s[n]) {
		n++
	}
	word := s[:n]
	return n, isNumber(word) || word == "true" || word == "false" || word == "null"
}

// inWord reports whether a byte can be part of a number, true, false or null.
func inWord(b byte) bool { return isDigit(b) || b|0x20-'a' < 26 || b == '.' || b == '-' || b == '+' }

func isDigit(b byte) bool { return b-'0' <= 9 }

// plainLength returns the length of the text that s starts with and that a string holds without escapes.
func plainLength(s string) int {
	for i := range len(s) {
		if b := s[i]; b == '"' || b == '\\' || b < ' ' {
			return i
		}
	}
	return len(s)
}

// measureString is measureScalar for text that starts with a quote.
func measureString(s string) (n int, valid bool) {
	const longestEscape = len(`\u0000`)
	for n = 1; ; n += 2 { // each turn ends at an escape, whose digits the next takes for plain text
		n += plainLength(s[n:])
		switch {
		case n == len(s), s[n] < ' ':
			return n, false
		case s[n] == '"':
			return n + 1, true
		case n+1 < len(s) && strings.IndexByte(`"\/bfnrt`, s[n+1]) >= 0:
		case n+longestEscape > len(s):
			return len(s), false
		case s[n+1] != 'u' || strings.Trim(s[n+2:n+longestEscape], "0123456789abcdefABCDEF") != "":
			return n, false
		}
	}
}

// isNumber reports whether s is a number as JSON spells it.
func isNumber(s string) bool {
	s = strings.TrimPrefix(s, "-")
	rest, ok := cutDigits(s)
	if !ok || s[0] == '0' && len(s)-len(rest) > 1 {
		return false
	}
	if fraction, found := strings.CutPrefix(rest, "."); found {
		rest, ok = cutDigits(fraction)
	}
	if ok && rest != "" && rest[0]|0x20 == 'e' {
		rest = rest[1:]
		if rest != "" && (rest[0] == '+' || rest[0] == '-') {
			rest = rest[1:]
		}
		rest, ok = cutDigits(rest)
	}
	return ok && rest == ""
}

// cutDigits returns s without the digits that it starts with, and reports whether there were any.
func cutDigits(s string) (rest string, found bool) {
	n := 0
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return s[n:], n > 0
}
