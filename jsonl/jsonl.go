// Package jsonl reads and writes a world as JSON Lines: for prefabs, fixtures, mods, and a world in version control.
// The format is that of the sqlecs command, and docs/import.md describes it.
//
//   - To write a world as text, use [Export]; for a part of it, pass [Only].
//   - To load a fixture or an export, use [Import].
//   - To stamp out a prefab as often as you like, pass [Append]; to learn the ids that it gave, [NewIDs].
//   - To lay a mod over a world, pass [Replace]; to fill in only what is missing, [Keep].
//   - To try an import out, return an error from the Update that runs it.
package jsonl

import (
	"io"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/structs"
	"github.com/sqlecs/sqlecs/internal/transfer/ingest"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
	"github.com/sqlecs/sqlecs/internal/transfer/lines"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/store"
)

// ErrConflict means that an import would overwrite a stored value with a different one. If the text has a header, as an
// export does, any change to a living entity is a conflict.
var ErrConflict = ingest.ErrConflict

// An ImportOption adjusts an [Import].
type ImportOption func(*ingest.Options)

// Keep resolves a conflict in favour of the world.
func Keep() ImportOption { return func(o *ingest.Options) { o.OnConflict = ingest.Keep } }

// Replace resolves a conflict in favour of the text.
func Replace() ImportOption { return func(o *ingest.Options) { o.OnConflict = ingest.Replace } }

// Append gives every entity of the text a new id, and makes the references among them follow.
// A reference by id to any other entity is then an error.
func Append() ImportOption { return func(o *ingest.Options) { o.Append = true } }

// NewIDs has a successful import set *ids to a map from each id in the text to the id that [Append] gave that entity.
// Without Append no id changes, and the map is nil.
func NewIDs(ids *map[store.Entity]store.Entity) ImportOption {
	return func(o *ingest.Options) { o.NewIDs = ids }
}

// A Result says what an [Import] did.
type Result struct {
	Added, Changed, Left int            // rows: components, edges and resources
	Created              []store.Entity // in the order of their lines
}

// Import merges JSON Lines, gzipped or not, into the world. If it fails, it changes nothing, the error names the line,
// and the transaction can go on. Text of more than a few megabytes passes through a temporary file.
//
// A type or a field may have a name that the program's schema gives as a former one.
func Import(tx *store.Tx, r io.Reader, options ...ImportOption) (Result, error) {
	if structs.IsNil(r) {
		return Result{}, fault.New(fault.ErrValue, "the reader is nil")
	}
	var result Result
	o := ingest.Options{
		Advice:  "pass jsonl.Keep or jsonl.Replace, or jsonl.Append for new entities",
		Created: func(e store.Entity) { result.Created = append(result.Created, e) },
	}
	for _, option := range options {
		if option != nil {
			option(&o)
		}
	}
	inner := (*world.Tx)(tx).OrEnded()
	err := inner.TryPrivately(func() error {
		f, err := input.Read(inner.Context(), "", r, input.Options{Format: input.JSONL})
		if err != nil {
			return err
		}
		defer f.Close()
		report, err := ingest.Run(inner, o, lines.Source{File: f})
		result.Added = report.Added
		result.Changed = report.Changed
		result.Left = report.Left
		return err
	})
	if err != nil {
		return Result{}, err
	}
	return result, nil
}

// An ExportOption adjusts an [Export].
type ExportOption func(*export)

type export struct{ chosen func(store.Entity) bool }

// Only limits an export to some entities, such as a query's, and the edges among them. Resources are left out.
func Only(entities ...store.Entity) ExportOption {
	return func(e *export) {
		var set column.Set
		for _, id := range entities {
			set.Add(id)
		}
		e.chosen = set.Has
	}
}

// Export writes the world as the transaction sees it, without its transient types. The text is canonical: it does not
// depend on the order in which the world was built, and a new world that imports it exports the same bytes.
func Export(tx *store.Tx, w io.Writer, options ...ExportOption) error {
	if structs.IsNil(w) {
		return fault.New(fault.ErrValue, "the writer is nil")
	}
	var e export
	for _, option := range options {
		if option != nil {
			option(&e)
		}
	}
	return lines.Write((*world.Tx)(tx), w, e.chosen)
}
