// Package ingest merges what files say into a world. Every format goes through its one set of rules: which entity a
// row means, what a reference points to, and what is a conflict. The rules of the world itself are the engine's.
package ingest

import (
	"errors"
	"fmt"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
)

// ErrConflict is documented where jsonl exports it.
var ErrConflict = errors.New("the import conflicts with the world")

// A Policy says what a conflict does.
type Policy int

// The policies.
const (
	Refuse Policy = iota
	Keep
	Replace
)

// Options apply to every file of an import.
type Options struct {
	OnConflict Policy
	Append     bool
	Advice     string                // how the user chooses another policy
	Created    func(schema.EntityID) // if set, it is told of each new entity
}

// A Report says what an import did. A row is a component, an edge or a resource.
type Report struct {
	Added, Changed, Removed, Left int // rows
	Kept                          int // conflicts that the world won
	Created, Renamed, Despawned   int // entities
	Inferred                      []*schema.Type
	Notes                         []string
}

// A Source is a file in some format.
type Source interface {
	// Highest returns the greatest id that the file uses or declares used, or 0.
	Highest() (schema.EntityID, error)
	// Load hands the file's content to the import, after calling [Import.Begin].
	Load(*Import) error
}

// An Import is one run over some files.
type Import struct {
	At input.Place // what is being read, as its source says

	tx       *world.Tx
	declared []*schema.Type // the program's types, which know their former names
	options  Options
	report   Report
	unseen   []Source // those whose ids are yet to be set aside
	file     *file
	tables   map[string]*Table
	pending  []*write
	stuck    int // how many stayed pending when they were last tried
	mutuals  []*mutual
	prunings []pruning
	linked   map[schema.EntityID]input.Place // where an edge leads to an entity that may be pruned
	version  int64

	clashes    []input.Place // where each of the transaction's clashes arose, from firstClash on
	firstClash int
	unsynced   int
}

// A file is what the rules remember of one source.
type file struct {
	whole   bool
	created column.Set
	parents map[*Table]*column.Set

	typeNames    []string // those that it has announced
	renamedTypes renaming

	// In an append, what the file's ids and names have become.
	ids   map[schema.EntityID]schema.EntityID
	names map[string]schema.EntityID
}

// Run imports the sources, or fails and leaves it to the caller to roll back.
func Run(tx *world.Tx, o Options, sources ...Source) (Report, error) {
	if !tx.Writable() {
		return Report{}, tx.Err()
	}
	im := &Import{
		tx: tx, declared: tx.Declared(), options: o, unseen: sources, firstClash: tx.Clashes(),
		tables: map[string]*Table{}, linked: map[schema.EntityID]input.Place{},
	}
	for _, s := range sources {
		if err := s.Load(im); err != nil {
			return Report{}, err
		}
	}
	if err := im.finish(); err != nil {
		return Report{}, im.At.Wrap(err)
	}
	return im.report, nil
}

// Begin starts a file. A whole one is a world's export, whose ids may mean other entities here,
// so that to alter a living entity at all is a conflict.
func (im *Import) Begin(whole bool) {
	im.file = &file{whole: whole, parents: map[*Table]*column.Set{}}
	for _, t := range im.tables {
		t.renamedFields = nil
	}
	if im.options.Append {
		im.file.ids = map[schema.EntityID]schema.EntityID{}
		im.file.names = map[string]schema.EntityID{}
	}
}

// Note adds to what the user is told.
func (im *Import) Note(notes ...string) { im.report.Notes = append(im.report.Notes, notes...) }

// yields reports whether the world gives way in a conflict, which describe puts into words if it is refused.
func (im *Import) yields(describe func() string) (bool, error) {
	switch im.options.OnConflict {
	case Replace:
		return true, nil
	case Keep:
		im.report.Kept++
		return false, nil
	}
	return false, fault.New(ErrConflict, "conflict: %s; %s", describe(), im.options.Advice)
}

// guards reports whether a file may not alter e.
func (f *file) guards(e schema.EntityID) bool { return f.whole && !f.created.Has(e) }

func (im *Import) alters(e schema.EntityID, how string) string {
	return fmt.Sprintf("%s is already in the world, and may be another than the file means, which would %s",
		im.describe(e), how)
}

// SetNext keeps the ids below next from being handed out.
func (im *Import) SetNext(next schema.EntityID) error {
	if !im.options.Append {
		im.tx.SkipTo(next)
	}
	return im.tx.Err()
}
