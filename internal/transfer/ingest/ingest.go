// Package ingest merges files into a world. Every format goes through the same rules, which decide which entity a row
// means, what a reference points to, and what is a conflict. The world's own rules, such as trees and unique values,
// are enforced by the transaction as for any other write.
//
// [Run] imports a list of files in one transaction. Each file is a [Source], which parses its format and calls the
// methods of [Import]:
//
//   - [Import.Begin] starts the file.
//   - [Import.Table], [Import.Define] and [Import.Infer] return the [Table] of a type.
//   - [Import.Entity] finds or creates the entity that a row is about, from a [Ref].
//   - [Import.Put], [Import.Relate] and [Import.Edge] write the fields that were collected in a [Patch].
//
// To add a format, implement Source (package lines is the shortest example), teach package input to recognise the
// format, and choose the new Source in cmd/sqlecs/import.go. A format of rows and columns needs less: see
// docs/architecture.md.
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

// ErrConflict means that a file disagrees with the world under the policy [Refuse]. Package jsonl exports it.
var ErrConflict = errors.New("the import conflicts with the world")

// A Policy says what happens when a file disagrees with the world.
type Policy int

// The policies.
const (
	Refuse  Policy = iota // the import fails
	Keep                  // the world wins
	Replace               // the file wins
)

// Options apply to every file of an import.
type Options struct {
	OnConflict Policy
	Append     bool                  // every entity of a file gets a new id
	Advice     string                // ends a conflict's error, and says how to choose another policy
	Created    func(schema.EntityID) // if set, it is told of each new entity

	// NewIDs, if set, receives the new entity for each id in the last file of an append, once the import has succeeded.
	NewIDs *map[schema.EntityID]schema.EntityID
}

// A Report says what an import did. A row is a component, an edge or a resource.
type Report struct {
	Added, Changed, Removed, Left int            // rows
	Kept                          int            // conflicts that the world won
	Created, Renamed, Despawned   int            // entities
	Inferred                      []*schema.Type // the new types that were worked out from data
	Notes                         []string
}

// A Source is a file in some format.
type Source interface {
	// Highest returns the greatest id that the file uses or declares used, or 0.
	Highest() (schema.EntityID, error)
	// Load hands the file's content to the import, after calling [Import.Begin].
	Load(*Import) error
}

// An Import is the state of one call of [Run].
type Import struct {
	At input.Position // the line being read, which the source keeps up to date

	tx        *world.Tx
	declared  []*schema.Type // the program's types, which know their former names
	options   Options
	report    Report
	unscanned []Source // the sources whose ids have not been reserved yet: see reserveIDs
	file      *file    // the one being read
	tables    map[string]*Table
	version   int64 // the world's migration version, once a file has stated one

	// Writes that wait for an entity: see pending.go.
	pending      []*write
	stillPending int // how many were left after the last retry

	// Work that is done once every file has been read.
	symmetric []*symmetricLinks
	prunings  []pruning
	linked    map[schema.EntityID]input.Position // the line of an edge to each entity that may be pruned

	// Unique values and indexes: see unique.go.
	violations     []input.Position // the line that caused each of the transaction's unique violations
	firstViolation int              // how many the transaction had before the import
	unsynced       int              // index writes since the changes were last sent to SQLite
}

// A file is what the import remembers about one source.
type file struct {
	whole   bool                   // it is the export of a whole world: see [Import.Begin]
	created column.Set             // the entities that it has created
	parents map[*Table]*column.Set // for each tree, the entities that it has given a parent

	typeNames    []string // the types that it has announced
	renamedTypes renaming

	// In an append, the new entity for each of the file's ids and names.
	ids   map[schema.EntityID]schema.EntityID
	names map[string]schema.EntityID
}

// Run imports the sources, or fails and leaves it to the caller to roll back.
func Run(tx *world.Tx, o Options, sources ...Source) (Report, error) {
	if !tx.Writable() {
		return Report{}, tx.Err()
	}
	im := &Import{
		tx: tx, declared: tx.Declared(), options: o, unscanned: sources, firstViolation: tx.UniqueViolations(),
		tables: map[string]*Table{}, linked: map[schema.EntityID]input.Position{},
	}
	for _, s := range sources {
		if err := s.Load(im); err != nil {
			return Report{}, err
		}
	}
	if err := im.finish(); err != nil {
		return Report{}, im.At.Wrap(err)
	}
	if o.NewIDs != nil && im.file != nil {
		*o.NewIDs = im.file.ids
	}
	return im.report, nil
}

// Begin starts a file. Pass whole for the export of a whole world. The ids in such a file may belong to unrelated
// entities in this world, so any change to an entity that was already alive counts as a conflict.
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

// mayOverwrite applies the policy to a conflict, and reports whether the file wins. Under [Refuse] it returns an error,
// whose text comes from describe.
func (im *Import) mayOverwrite(describe func() string) (bool, error) {
	switch im.options.OnConflict {
	case Replace:
		return true, nil
	case Keep:
		im.report.Kept++
		return false, nil
	}
	return false, fault.New(ErrConflict, "conflict: %s; %s", describe(), im.options.Advice)
}

// protects reports whether any change to e by this file is a conflict: see [Import.Begin].
func (f *file) protects(e schema.EntityID) bool { return f.whole && !f.created.Has(e) }

// describeProtected explains a conflict over a protected entity. how is the change, such as "name it ada".
func (im *Import) describeProtected(e schema.EntityID, how string) string {
	return fmt.Sprintf("%s is already in the world, and the file, which may mean a different entity, would %s",
		im.describe(e), how)
}

// SetNext keeps the ids below next from being handed out.
func (im *Import) SetNext(next schema.EntityID) error {
	if !im.options.Append {
		im.tx.SkipTo(next)
	}
	return im.tx.Err()
}
