package ingest

import (
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/internal/transfer/input"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
)

// A symmetricLinks collects the calls of [Import.Link] for one symmetric relation. The row of either end may list an
// edge, so the edges that no row lists are known only when every file has been read.
type symmetricLinks struct {
	table *Table
	links []link
}

// A link records one call of [Import.Link].
type link struct {
	at      input.Position
	file    *file
	from    schema.EntityID
	targets []Ref
}

// Link relates an entity to each of targets, and to nothing else. Any other edge that the entity has in that relation
// is a conflict.
func (im *Import) Link(t *Table, from schema.EntityID, targets []Ref) error {
	moved := false
	if t.Is(schema.Symmetric) {
		m := im.symmetricLinksOf(t)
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

// unlink removes the edges to others if the policy allows, and reports whether it did. If replaced is set, a new edge
// follows, and one of the removals is counted with it as a single change.
func (im *Import) unlink(t *Table, from schema.EntityID, others []schema.EntityID, replaced bool) (bool, error) {
	if len(others) == 0 {
		return false, nil
	}
	if allowed, err := im.mayOverwrite(func() string { return im.describeExtraEdge(t, from, others[0]) }); !allowed {
		im.report.Left++
		return false, err
	}
	for _, to := range others {
		im.tx.Remove(t.handle, world.Key{From: from, To: to})
	}
	im.report.Removed += len(others)
	if replaced {
		im.report.Removed--
	}
	return true, nil
}

func (im *Import) describeExtraEdge(t *Table, from, to schema.EntityID) string {
	return fmt.Sprintf("%v leads from %s to %s, and in the file it does not", t, im.describe(from), im.describe(to))
}

// unlinkSymmetric treats as conflicts the symmetric edges that the row of neither end lists.
func (im *Import) unlinkSymmetric() error {
	for _, m := range im.symmetric {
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

func (im *Import) symmetricLinksOf(t *Table) *symmetricLinks {
	i := slices.IndexFunc(im.symmetric, func(m *symmetricLinks) bool { return m.table == t })
	if i < 0 {
		i = len(im.symmetric)
		im.symmetric = append(im.symmetric, &symmetricLinks{table: t})
	}
	return im.symmetric[i]
}
