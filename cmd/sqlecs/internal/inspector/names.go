package inspector

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/operand"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

const (
	maxOffered  = 20      // names in one completion
	maxCompared = 200_000 // names that a misspelt one is compared with
)

// allNames yields the names of the entities, in the order of ids.
func allNames(tx *world.Tx) iter.Seq[string] {
	return func(yield func(string) bool) {
		state := tx.Freeze()
		if state == nil {
			return
		}
		defer state.Release()
		rows := state.Names()
		for record := range rows.Records() {
			if !yield(*raw.As[string](record.Value)) {
				return
			}
		}
	}
}

// readNames completes a name. It gives those that begin with the text, and then those that contain it, in any case.
func readNames(tx *world.Tx, params url.Values) ([]string, error) {
	text := strings.ToLower(params.Get("text"))
	beginning := []string{}
	var containing []string
	for name := range allNames(tx) {
		switch at := strings.Index(strings.ToLower(name), text); {
		case len(name) > briefText:
		case at == 0:
			beginning = append(beginning, name)
		case at > 0 && len(containing) < maxOffered:
			containing = append(containing, name)
		}
		if len(beginning) == maxOffered {
			break
		}
	}
	slices.Sort(beginning)
	slices.Sort(containing)
	offers := slices.Concat(beginning, containing)
	return offers[:min(len(offers), maxOffered)], nil
}

// parseEntity reads an id or a name as the command line does. If the name is unknown, the error suggests the nearest.
func parseEntity(tx *world.Tx, text string) (world.Entity, error) {
	e, err := operand.Entity((*store.Tx)(tx), text)
	isID := strings.Trim(text, "#0123456789") == ""
	if !errors.Is(err, fault.ErrNoEntity) || isID {
		return e, err
	}
	var known []string
	for name := range allNames(tx) {
		if len(known) == maxCompared {
			break
		}
		if len(name) <= briefText {
			known = append(known, name)
		}
	}
	return 0, fmt.Errorf("%w%s", err, fault.Hint(strings.Trim(text, `@"`), known))
}

// findEntity is parseEntity for an entity that must be alive.
func findEntity(tx *world.Tx, text string) (world.Entity, error) {
	e, err := parseEntity(tx, text)
	if err == nil && !tx.Alive(e) {
		err = cmp.Or(tx.Err(), fault.New(fault.ErrNoEntity, "entity %d is not alive", e))
	}
	return e, err
}

// nameOrString matches @sol and @"any name", with the name as its group. It also matches any other string, so that
// nothing inside one is taken for a name.
var nameOrString = regexp.MustCompile(`@\s*("(?:[^"\\]|\\.)*"|[\pL\pM\pN_]+)|"(?:[^"\\]|\\.)*"`)

// checkNames finds the first unknown name in the text of a query that has been parsed. Running the query would fail on
// it too, but could not say where it is.
func checkNames(tx *world.Tx, text string) error {
	for _, match := range nameOrString.FindAllStringSubmatchIndex(text, -1) {
		if match[2] < 0 {
			continue
		}
		if _, err := parseEntity(tx, "@"+text[match[2]:match[3]]); err != nil {
			return &query.Error{Offset: match[0], Err: err}
		}
	}
	return nil
}
