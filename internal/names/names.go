// Package names holds the rules for the names of types and fields. [Check] says which names are valid, [Fold] and
// [Equal] compare them regardless of case, and [Quote] writes them in SQL. [Match] pairs a program's names, each a
// [Claim] with its former names, with those that a file holds.
package names

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// MaxLength is the longest name, in bytes.
const MaxLength = 255

// Fold returns the form under which two names that differ only in case are equal.
func Fold(name string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, name)
}

// Equal reports whether two names are the same but for case.
func Equal(a, b string) bool { return a == b || Fold(a) == Fold(b) }

// Starts reports whether a name may begin with r.
func Starts(r rune) bool { return unicode.IsLetter(r) }

// Continues reports whether a name may hold r after its first letter. Many scripts need marks to spell a word.
func Continues(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

// Check says why name cannot be the name of a type or a field, or returns nil.
func Check(name string) error {
	switch {
	case name == "":
		return errors.New("the name is empty")
	case len(name) > MaxLength:
		return fmt.Errorf("the name is longer than %d bytes", MaxLength)
	}
	for i, r := range name {
		if i == 0 && !Starts(r) || !Continues(r) {
			return fmt.Errorf("the name cannot have %q there; use a letter followed by letters, digits and _", r)
		}
	}
	return nil
}

// Quote returns name as an SQL identifier.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
