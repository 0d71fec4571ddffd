package ark

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/names"
)

// A Rule says where the values under a key go. It is the flag --field or --ignore.
type Rule struct {
	Key   string // the keys from a type's value inwards, joined by dots; the type's name may come first
	Type  string // the type that the rule is for, or "" for any
	Field string // or "" to pass over the key
}

// rules applies a list of rules, and remembers which of them have applied.
type rules struct {
	list []Rule
	used map[Rule]bool
}

// keysIn returns the spellings of a rule's Key that a path of one type could have, or none if the rule is for another.
func (r Rule) keysIn(t *goType) []string {
	if r.Type != "" && !names.Equal(r.Type, t.Name) {
		return nil
	}
	keys := []string{r.Key}
	if first, rest, ok := strings.Cut(r.Key, "."); ok && names.Equal(first, t.Name) {
		keys = append(keys, rest)
	}
	return keys
}

// find returns the field that a rule gives the values at a path, or "". ignored says that a rule passes over them.
func (r *rules) find(t *goType, path []string) (field string, ignored bool) {
	for _, rule := range r.list {
		if len(path) > 0 && slices.Contains(rule.keysIn(t), strings.Join(path, ".")) {
			r.used[rule] = true
			return rule.Field, rule.Field == ""
		}
	}
	return "", false
}

// reachInto reports whether some rule is about a member of the object at a path.
func (r *rules) reachInto(t *goType, path []string) bool {
	h := &t.shape
	for _, key := range path {
		h = h.members[key]
	}
	for _, key := range h.keys {
		inner := strings.Join(append(slices.Clone(path), key), ".") + "."
		within := func(ruleKey string) bool { return strings.HasPrefix(ruleKey+".", inner) }
		if slices.ContainsFunc(r.list, func(rule Rule) bool { return slices.ContainsFunc(rule.keysIn(t), within) }) {
			return true
		}
	}
	return false
}

// unused returns a note for each rule that has applied to nothing. That is no error, since one command must serve for
// every save of a program, and a key with omitempty may be missing from some.
func (r *rules) unused() (notes []string) {
	for _, rule := range r.list {
		if !r.used[rule] {
			notes = append(notes, fmt.Sprintf("no value has the key %s, so the flag about that does not apply",
				fault.Brief(rule.Key)))
		}
	}
	return notes
}
