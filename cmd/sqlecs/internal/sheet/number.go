package sheet

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// A numeral is what scanning a cell as a number found.
type numeral struct {
	ok     bool
	whole  bool // no fraction or exponent
	padded bool // a zero or a plus leads where a quantity would have none, as in a postcode or a phone number
	digits int  // before the fraction
}

// scanNumber reads s with the given decimal mark. Thousands may be set off by the other mark, a space or an apostrophe.
// It appends the number to plain in Go's spelling.
func scanNumber(plain []byte, s string, decimal byte) ([]byte, numeral) {
	n := numeral{whole: true}
	plus := strings.HasPrefix(s, "+")
	if rest, minus := cutMinus(s); minus {
		s = rest
		plain = append(plain, '-')
	} else if plus {
		s = s[1:]
	}

	// The digits before the fraction, in groups of three if there is a thousands mark.
	group := countDigits(s)
	zero := group > 0 && s[0] == '0'
	plain = append(plain, s[:group]...)
	n.digits = group
	s = s[group:]
	if mark := groupMark(s, decimal); mark != "" && !zero && 1 <= group && group <= 3 {
		for strings.HasPrefix(s, mark) && countDigits(s[len(mark):]) == 3 {
			plain = append(plain, s[len(mark):][:3]...)
			n.digits += 3
			s = s[len(mark)+3:]
		}
	}
	n.padded = zero && group > 1 || plus && n.digits > 6
	n.ok = n.digits > 0

	// The fraction and the exponent.
	if s != "" && s[0] == decimal {
		fraction := countDigits(s[1:])
		plain = append(append(plain, '.'), s[1:][:fraction]...)
		s = s[1+fraction:]
		n.whole = false
		n.ok = fraction > 0
	}
	if len(s) > 1 && s[0]|0x20 == 'e' {
		if _, err := strconv.ParseInt(s[1:], 10, 16); err == nil {
			plain = append(plain, s...)
			s = ""
			n.whole = false
			_, err = strconv.ParseFloat(string(plain), 64)
			n.ok = n.ok && err == nil
		}
	}
	n.ok = n.ok && s == ""
	return plain, n
}

func cutMinus(s string) (string, bool) {
	if rest, ok := strings.CutPrefix(s, "-"); ok {
		return rest, true
	}
	return strings.CutPrefix(s, "−")
}

func countDigits(s string) int {
	n := 0
	for n < len(s) && s[n]-'0' <= 9 {
		n++
	}
	return n
}

// spaceMarks set off thousands whichever the decimal mark is.
const spaceMarks = "'’ \u00a0\u202f\u2009"

// groupMark returns the mark between thousands that s starts with, if any.
func groupMark(s string, decimal byte) string {
	r, size := utf8.DecodeRuneInString(s)
	if s != "" && r != rune(decimal) && strings.ContainsRune(".,"+spaceMarks, r) {
		return s[:size]
	}
	return ""
}

// scanPlainNumber is the fast path for what most cells are: up to 15 digits, with an optional minus and decimal point.
// It returns how many digits come before and after the point, and all of them as one number.
func scanPlainNumber(s string) (before, after int, digits int64, ok bool) {
	minus := s[0] == '-'
	if minus {
		s = s[1:]
	}
	before = len(s)
	for i := range len(s) {
		switch d := s[i] - '0'; {
		case d <= 9:
			digits = digits*10 + int64(d)
		case s[i] == '.' && before == len(s) && i < len(s)-1:
			before = i
			after = len(s) - 1 - i
		default:
			return 0, 0, 0, false
		}
	}
	if minus {
		digits = -digits
	}
	return before, after, digits, before > 0 && before+after <= 15 && (before == 1 || s[0] != '0')
}

// numberReadings returns the ways in which s is a number.
func numberReadings(s string) Reading {
	switch before, after, digits, ok := scanPlainNumber(s); {
	case !ok:
	case after == 0:
		return number | whole
	case after == 3 && before <= 3 && (digits >= 1000 || digits <= -1000): // the point may set off thousands
		return number | wholeComma
	default:
		return Point
	}
	var ways Reading
	for _, way := range []struct {
		mark            byte
		number, integer Reading
	}{{'.', Point, wholePoint}, {',', Comma, wholeComma}} {
		var buffer [32]byte
		plain, n := scanNumber(buffer[:0], s, way.mark)
		switch {
		case !n.ok:
		case n.padded || n.digits > 308:
			ways |= way.number | identifier
		case !n.whole:
			ways |= way.number
		default:
			ways |= way.number | wholeReadings(string(plain), way.integer)
		}
	}
	return ways
}

// exactNumberReadings returns the readings of a cell that the file says is a number. It is the same number whichever
// decimal mark the column's other cells use, and so is no evidence for either.
func exactNumberReadings(s string) Reading {
	ways := numberReadings(s)
	switch {
	case ways&Point == 0:
		return 0
	case ways&wholePoint != 0:
		return ways | number | whole
	}
	return number | ways&qualifiers
}

// wholeReadings returns the readings of a whole number, given in Go's spelling. One too large for an int64 is an
// identifier.
func wholeReadings(plain string, integer Reading) Reading {
	n, err := strconv.ParseInt(plain, 10, 64)
	switch {
	case err != nil:
		return identifier
	case n > 1<<53 || n < -(1<<53):
		if strconv.FormatFloat(float64(n), 'f', -1, 64) != plain {
			return integer | tooPrecise
		}
	}
	return integer
}

// isNaNOrInf reports whether s is a spelling of NaN or an infinity.
func isNaNOrInf(s string) bool {
	word := strings.TrimLeft(s, "+-")
	return strings.EqualFold(s, "nan") ||
		len(s)-len(word) <= 1 && (strings.EqualFold(word, "inf") || strings.EqualFold(word, "infinity"))
}
