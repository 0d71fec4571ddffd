// Package batch makes bulk changes to whatever a query matches. A [Batch] is a query and a list of changes, and its
// [Mode] says what to do about a value that is already there, or is missing.
//
//   - To start a batch, use [For]; to change another target than 0, [Batch.Target].
//   - To add components or edges, use [Batch.Add]; to take components away, [Batch.Remove].
//   - To cut edges, use [Batch.Unrelate] or [Batch.UnrelateAll].
//   - To despawn the entities, use [Batch.Despawn].
//   - To add where the value may be there already, pass [Preserve] or [Replace] to [Batch.OnAdd];
//     to remove where it may not be, pass [Allow] to [Batch.OnRemove].
//   - To run it, use [Batch.Submit].
//
// The match is taken once, before any change, and a batch obeys every rule that a single write does. If any of it
// fails, so does the transaction. Inside a loop it acts at once, and the loop's rows stay as they were.
package batch

import (
	"errors"
	"slices"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/structs"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

// A Query is any query of package query, with or without arguments. It is not for other packages to implement.
type Query interface {
	Err() error
	Terms() query.Terms
	EntitiesAt(tx *store.Tx, target int) []store.Entity
}

// A Mode says what a batch does about a value that may, or may not, be there.
// The modes are checked against the query's terms and not the data, so a mistake shows even when nothing matches.
type Mode uint8

// The modes.
const (
	// Disallow, the default, needs the query to exclude what is added, and to require what is removed.
	Disallow Mode = iota
	// Preserve adds where the value is missing. In a tree, a present parent stays.
	Preserve
	// Replace adds where the value is missing, and overwrites it elsewhere.
	Replace
	// Allow removes where the value is present.
	Allow
)

var (
	// ErrAddConflict is a batch that adds, under Disallow, what its query does not exclude.
	ErrAddConflict = errors.New("the query does not exclude what the batch adds")
	// ErrRemoveConflict is a batch that removes, under Disallow, what its query does not require.
	ErrRemoveConflict = errors.New("the query does not require what the batch removes")
	// ErrInvalid is any other mistake in a batch, such as naming one component twice.
	ErrInvalid = errors.New("the batch is not valid")
)

// A Batch is a query and a list of changes. It is an immutable value: each method returns a new one,
// which may be submitted any number of times.
type Batch struct {
	query           Query
	target          int
	onAdd, onRemove Mode
	changes         []change
}

type verb string

const (
	add         verb = "add"
	remove      verb = "remove"
	relate      verb = "relate"
	unrelate    verb = "unrelate"
	unrelateAll verb = "unrelate all"
	despawn     verb = "despawn"
)

type change struct {
	verb verb
	world.Part
}

// adds reports whether the change adds a component or an edge.
func (c change) adds() bool { return c.verb == add || c.verb == relate }

// For returns a batch, with no changes yet, on the entities that q matches.
func For(q Query) Batch {
	if structs.IsNil(q) {
		return Batch{} // Submit reports that it has no query
	}
	return Batch{query: q}
}

func (b Batch) with(v verb, p world.Part) Batch {
	b.changes = append(slices.Clip(b.changes), change{v, p})
	return b
}

// Target chooses the target of the query whose entities change. The default is 0.
func (b Batch) Target(target int) Batch {
	b.target = target
	return b
}

// OnAdd sets the mode for adding components and edges: Disallow, Preserve or Replace.
func (b Batch) OnAdd(m Mode) Batch {
	b.onAdd = m
	return b
}

// OnRemove sets the mode for removing components and edges: Disallow or Allow.
func (b Batch) OnRemove(m Mode) Batch {
	b.onRemove = m
	return b
}

// Add gives each entity the parts: components from a component's Of, and edges from a relation's To.
func (b Batch) Add(parts ...store.Part) Batch {
	for _, sealed := range parts {
		if p := (*world.OpaquePart)(&sealed).Open(); p.Ref != nil && isRelation(p.Ref) {
			b = b.with(relate, *p)
		} else {
			b = b.with(add, *p)
		}
	}
	return b
}

// Remove takes the components from each entity.
func (b Batch) Remove(components ...query.Handle) Batch {
	for _, c := range components {
		b = b.with(remove, world.Part{Ref: catalog.RefOf(c)})
	}
	return b
}

// Unrelate removes the edge from each entity to one target.
func (b Batch) Unrelate(relation query.Handle, to store.Entity) Batch {
	return b.with(unrelate, world.Part{Ref: catalog.RefOf(relation), To: to})
}

// UnrelateAll removes every edge of a relation that leads from each entity.
func (b Batch) UnrelateAll(relation query.Handle) Batch {
	return b.with(unrelateAll, world.Part{Ref: catalog.RefOf(relation)})
}

// Despawn despawns each entity. It must be the batch's only change.
func (b Batch) Despawn() Batch { return b.with(despawn, world.Part{}) }
