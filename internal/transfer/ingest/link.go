package ingest

import (
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/internal/transfer/input"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
)

// A mutual holds the links of a symmetric relation. Either end's row may give an edge,
// so what is left over shows only at the end.
type mutual struct {
	table *Table
	links []link
}

type link struct {
	at      input.Place
	file    *file
	from    schema.EntityID
	targets []Ref
}

// Link makes the edges to targets an entity's only ones of a relation. Any other is a conflict.
func (im *Import) Link(t *Table, from schema.EntityID, targets []Ref) error {
	moved := false
	if t.Is(schema.Symmetric) {
		m := im.mutualOf(t)
		m.links = append(m.links, link{im.At, im.file, from, slices.Clone(targets)})
	} else if others := im.targets(t, from); len(others) > 0 {
		for _, ref := range targets {
			if to, ok := im.resolve(im.file, ref, false); ok {
				others = slices.DeleteFunc(others, func(e schema.EntityID) bool { return e == to })
			}
		}
		var err error
		moved, err = im.unlink(t, from, others, len(targets) > 0)
		if len(others) > 0 && !moved {
			return err
		}
	}
	for _, ref := range targets {
		if err := im.submit(&write{Patch: Patch{table: t}, from: from, ends: [2]Ref{1: ref}, moved: moved}); err != nil {
			return err
		}
	}
	return nil
}

// unlink removes the edges that a row does not have, if the policy allows. A successor is counted in their place.
func (im *Import) unlink(t *Table, from schema.EntityID, others []schema.EntityID, successor bool) (bool, error) {
	if len(others) == 0 {
		return false, nil
	}
	if yields, err := im.yields(func() string { return im.otherEdge(t, from, others[0]) }); !yields {
		im.report.Left++
		return false, err
	}
	for _, to := range others {
		im.tx.Remove(t.handle, world.Key{From: from, To: to})
	}
	im.report.Removed += len(others)
	if successor {
		im.report.Removed--
	}
	return true, nil
}

func (im *Import) otherEdge(t *Table, from, to schema.EntityID) string {
	return fmt.Sprintf("%v leads from %s to %s, and in the file it does not", t, im.describe(from), im.describe(to))
}

func (im *Import) checkMutualLinks() error {
	for _, m := range im.mutuals {
		listed := map[[2]schema.EntityID]bool{}
		for _, l := range m.links {
			for _, ref := range l.targets {
				to, _ := im.resolve(l.file, ref, true) // its edge has been written
				listed[[2]schema.EntityID{min(l.from, to), max(l.from, to)}] = true
			}
		}
		for _, l := range m.links {
			im.At = l.at
			others := slices.DeleteFunc(im.targets(m.table, l.from), func(to schema.EntityID) bool {
				return listed[[2]schema.EntityID{min(l.from, to), max(l.from, to)}]
			})
			if _, err := im.unlink(m.table, l.from, others, false); err != nil {
				return err
			}
		}
	}
	return im.tx.Err()
}

func (im *Import) mutualOf(t *Table) *mutual {
	i := slices.IndexFunc(im.mutuals, func(m *mutual) bool { return m.table == t })
	if i < 0 {
		i = len(im.mutuals)
		im.mutuals = append(im.mutuals, &mutual{table: t})
	}
	return im.mutuals[i]
}
