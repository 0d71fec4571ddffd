package fault

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longestHinted bounds the cost of a hint, which is quadratic in the length of the name.
const longestHinted = 256

// Hint returns `; did you mean "x"?` for the known name nearest to a misspelt one, or nothing if none is near.
func Hint(name string, known []string) string {
	if len(name) > longestHinted {
		return ""
	}
	name = strings.ToLower(name)
	best := ""
	least := max(2, len(name)/2) + 1
	for _, k := range known {
		if d := levenshtein.ComputeDistance(name, strings.ToLower(k)); d < least {
			best = k
			least = d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// Brief quotes a user's text for an error, cut short if it is long.
func Brief(text string) string {
	const most = 60
	if len(text) > most {
		return fmt.Sprintf("%q…", strings.ToValidUTF8(text[:most], ""))
	}
	return fmt.Sprintf("%q", text)
}
