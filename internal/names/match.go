package names

import (
	"fmt"
	"slices"
)

// Absent is what [Match] returns for a type or a field that the file does not have.
const Absent = -1

// A Claim is the name of a type or a field in the program, and its former names, latest first.
type Claim struct {
	Name string
	Was  []string
}

// Match returns, for each claim, the index of the stored name whose data it gets, or Absent.
//
// A former name counts only while the present name is not stored, so matching a second time renames nothing. A former
// name may take a stored name away from another claim, which then tries its own former names. That is how renaming a
// to b and b to c works in one go.
//
// An error's text lacks a subject: the caller puts "the types" or "the fields" before it.
func Match(stored []string, claims []Claim) ([]int, error) {
	if err := refuseSwap(claims); err != nil {
		return nil, err
	}
	indexOf := make(map[string]int, len(stored))
	for at, name := range stored {
		indexOf[Fold(name)] = at
	}
	origins := make([]int, len(claims))
	var unmatched []int
	for i, c := range claims {
		var ok bool
		origins[i], ok = indexOf[Fold(c.Name)]
		if !ok {
			origins[i] = Absent
			unmatched = append(unmatched, i)
		}
	}
	for ; len(unmatched) > 0; unmatched = unmatched[1:] {
		c := claims[unmatched[0]]
		for _, former := range c.Was {
			at, ok := indexOf[Fold(former)]
			if !ok || Equal(former, c.Name) {
				continue
			}
			if holder := slices.Index(origins, at); holder >= 0 {
				if !Equal(claims[holder].Name, former) {
					return nil, fmt.Errorf("%q and %q both say that they were %q; keep that on one of them",
						claims[holder].Name, c.Name, former)
				}
				origins[holder] = Absent
				unmatched = append(unmatched, holder)
			}
			origins[unmatched[0]] = at
			break
		}
	}
	return origins, nil
}

// refuseSwap refuses names that were each other. A file looks the same before such a swap as after it.
func refuseSwap(claims []Claim) error {
	formers := map[string][]string{}
	for _, c := range claims {
		for _, former := range c.Was {
			if key := Fold(c.Name); !Equal(former, c.Name) {
				formers[key] = append(formers[key], Fold(former))
			}
		}
	}
	for _, c := range claims {
		start := Fold(c.Name)
		seen := map[string]bool{}
		for queue := []string{start}; len(queue) > 0; queue = queue[1:] {
			for _, former := range formers[queue[0]] {
				if former == start {
					return fmt.Errorf("%q and %q swap names, and the world cannot tell whether that is done; "+
						"rename them in a Migration step instead", c.Name, queue[0])
				}
				if !seen[former] {
					seen[former] = true
					queue = append(queue, former)
				}
			}
		}
	}
	return nil
}
