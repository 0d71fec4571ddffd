package ingest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
)

// A pruning is one file's request to despawn the entities whose names start with prefix and that no file lists.
type pruning struct {
	at     input.Position
	prefix string
	listed *column.Set
}

// Prune arranges to despawn, once every file is read, the entities whose names start with prefix and that no
// pruning file lists. The caller goes on filling listed.
func (im *Import) Prune(prefix string, listed *column.Set) {
	im.prunings = append(im.prunings, pruning{input.Position{File: im.At.File}, prefix, listed})
}

// prune despawns the unlisted entities. It fails if that cascades to an entity that a file lists.
func (im *Import) prune() error {
	if len(im.prunings) == 0 {
		return nil
	}
	im.At = im.prunings[0].at
	before := im.tx.Freeze()
	if before == nil {
		return im.tx.Err()
	}
	defer before.Release()
	unwanted, err := im.unlisted(before)
	if err != nil || len(unwanted) == 0 {
		return err
	}
	im.tx.DespawnAll(unwanted)
	entities := before.Entities()
	names := before.Names()
	for e := range entities.Entities() {
		if im.tx.Err() != nil {
			break
		}
		if im.tx.Alive(e) {
			continue
		}
		im.report.Despawned++
		if im.listed(e) {
			return fmt.Errorf("pruning would cascade to %q, which the file still has; give it another link first",
				*raw.As[string](names.Row(e)))
		}
	}
	return im.tx.Err()
}

// unlisted returns the entities to prune, in order of id.
func (im *Import) unlisted(s *world.Frozen) (entities []schema.EntityID, err error) {
	names := s.Names()
	for name := range names.Records() {
		e := name.From
		if !im.hasPrunedPrefix(*raw.As[string](name.Value)) || im.listed(e) {
			continue
		}
		if at, ok := im.linked[e]; ok {
			return nil, at.Errorf("the row links to %s, which the file no longer has", im.describe(e))
		}
		entities = append(entities, e)
	}
	return entities, s.Err()
}

func (im *Import) hasPrunedPrefix(name string) bool {
	return slices.ContainsFunc(im.prunings, func(p pruning) bool { return strings.HasPrefix(name, p.prefix) })
}

func (im *Import) listed(e schema.EntityID) bool {
	return slices.ContainsFunc(im.prunings, func(p pruning) bool { return p.listed.Has(e) })
}

// noteLink remembers an edge to an entity that may yet be pruned.
func (im *Import) noteLink(w *write) {
	if len(im.prunings) > 0 && w.to != 0 && !im.listed(w.to) {
		im.linked[w.to] = w.at
	}
}
