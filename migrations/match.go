package migrations

import (
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/internal/names"
)

// absent is the place of a type or a field that the file does not have.
const absent = -1

// A claim is the name of a type or a field in the program, and its former names, latest first.
type claim struct {
	name string
	was  []string
}

// match returns, for each claim, the place of the stored name whose data it gets, or absent.
//
// A former name counts only while the present one is not stored, so matching a second time renames nothing. It may
// take a name from under another claim, which then looks to its own former names: a to b and b to c works at once.
// An error is the end of a sentence.
func match(stored []string, claims []claim) ([]int, error) {
	if err := refuseSwap(claims); err != nil {
		return nil, err
	}
	places := make(map[string]int, len(stored))
	for at, name := range stored {
		places[names.Fold(name)] = at
	}
	origins := make([]int, len(claims))
	var homeless []int
	for i, c := range claims {
		var ok bool
		if origins[i], ok = places[names.Fold(c.name)]; !ok {
			origins[i], homeless = absent, append(homeless, i)
		}
	}
	for ; len(homeless) > 0; homeless = homeless[1:] {
		c := claims[homeless[0]]
		for _, former := range c.was {
			at, ok := places[names.Fold(former)]
			if !ok || names.Equal(former, c.name) {
				continue
			}
			if holder := slices.Index(origins, at); holder >= 0 {
				if !names.Equal(claims[holder].name, former) {
					return nil, fmt.Errorf("%q and %q both say that they were %q; keep that on one of them",
						claims[holder].name, c.name, former)
				}
				origins[holder], homeless = absent, append(homeless, holder)
			}
			origins[homeless[0]] = at
			break
		}
	}
	return origins, nil
}

// refuseSwap refuses names that were each other. A file looks the same before such a swap as after it.
func refuseSwap(claims []claim) error {
	formers := map[string][]string{}
	for _, c := range claims {
		for _, former := range c.was {
			if key := names.Fold(c.name); !names.Equal(former, c.name) {
				formers[key] = append(formers[key], names.Fold(former))
			}
		}
	}
	for _, c := range claims {
		start, seen := names.Fold(c.name), map[string]bool{}
		for queue := []string{start}; len(queue) > 0; queue = queue[1:] {
			for _, former := range formers[queue[0]] {
				if former == start {
					return fmt.Errorf("%q and %q swap names, and the world cannot tell whether that is done; "+
						"rename them in a Migration step instead", c.name, queue[0])
				}
				if !seen[former] {
					seen[former], queue = true, append(queue, former)
				}
			}
		}
	}
	return nil
}
