package sheet

import (
	"strings"

	"golang.org/x/text/width"
)

// A Reading is a set of ways to read a cell as something other than text. For example, 1,234 is a number with either
// decimal mark, so it has both Point and Comma. A column's type comes from the readings that all its cells share.
type Reading uint16

// The ways that a user can choose between.
const (
	Point      Reading = 1 << iota // 1,234.5
	Comma                          // 1.234,5
	DayFirst                       // 31/01/2024
	MonthFirst                     // 01/31/2024

	wholePoint // an integer, if the decimal mark is a point
	wholeComma // an integer, if it is a comma
	boolean    // a word for true or false

	// These flags qualify the readings above.
	ambiguous  // two of the ways give different values
	identifier // a number in form only, such as 007, which a new field keeps as text
	tooPrecise // a whole number that a float64 would round

	number     = Point | Comma
	whole      = wholePoint | wholeComma
	date       = DayFirst | MonthFirst
	qualifiers = ambiguous | identifier | tooPrecise
)

// boolWords holds the words for true and false, with those that spreadsheets write in other languages.
var boolWords = map[string]bool{
	"true": true, "false": false, "yes": true, "no": false, "y": true, "n": false,
	"wahr": true, "falsch": false, "vrai": true, "faux": false, "verdadero": true, "vero": true, "falso": false,
}

// weakBoolWords holds the words that are truth values only in a field that is known to be a bool.
var weakBoolWords = map[string]bool{"1": true, "0": false, "t": true, "f": false, "on": true, "off": false}

// readingsOf returns the ways in which a cell can be read as something other than text.
func readingsOf(c Cell) Reading { return readingsWithYears(c, false) }

// readingsWithYears is readingsOf, and accepts years of two digits if shortYears is set.
func readingsWithYears(c Cell, shortYears bool) Reading {
	s := narrow(trim(c.Text))
	switch {
	case s == "", c.Kind == Nested, c.Kind == Unreadable:
		return 0
	case c.Kind == Number:
		return exactNumberReadings(s)
	case s[0]-'0' > 9 && isNaNOrInf(s):
		return number
	case c.guarded:
		return 0
	case s[0]|0x20-'a' < 26: // it starts with a letter
		if _, ok := lookUp(boolWords, s); ok {
			return boolean
		}
		if len(s) < 3 || monthOf(s[:3]) == 0 {
			return 0
		}
	default:
		ways := numberReadings(s)
		if ways&number == number && ways&whole != whole && strings.ContainsAny(s, ".,") {
			return ways | ambiguous
		}
		if ways != 0 {
			return ways
		}
	}
	return dateReadings(s, shortYears)
}

// narrow turns full-width characters such as １２ into ASCII, if s starts with one. They all share their first byte.
func narrow(s string) string {
	if s == "" || s[0] != "０"[0] {
		return s
	}
	return width.Narrow.String(s)
}

// lookUp finds an ASCII word in any case, without allocating.
func lookUp(words map[string]bool, s string) (meaning, ok bool) {
	var lower [9]byte
	if len(s) > len(lower) {
		return false, false
	}
	for i := range len(s) {
		lower[i] = s[i]
		if s[i]-'A' < 26 {
			lower[i] += 'a' - 'A'
		}
	}
	meaning, ok = words[string(lower[:len(s)])]
	return meaning, ok
}
