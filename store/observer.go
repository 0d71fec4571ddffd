package store

import (
	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/world"
)

// An Observer is a function that the world calls with what an Update has changed. Make one with [Component.OnAdd] or a
// method like it, of a component, a relation or a query, and pass it to [Observe].
//
// Observers run inside the Update, once its function has returned nil, and whenever it calls [Tx.RunObservers]. They
// run in the order given. Each is told of the net change since it last ran, in the order of ids, whichever call made
// that change. An outside edit arrives in the next Update. What the world held when it was opened is not a change.
//
// An observer may write, and sees its own writes in the next round. Rounds go on until no observer has anything new;
// after 100 rounds the Update fails. If the Update or the Try fails, the observers' writes are undone, and so is their
// record of what they have seen. So anything that reaches outside the world belongs in [Tx.OnCommit] or [Tx.OnSaved].
type Observer world.Observer

// Observe gives the world some observers. It may be passed more than once. If one of them has a mistake, Open returns
// it. If several processes share a file, register an observer that writes in only one of them, since each process sees
// the others' writes.
func Observe(observers ...Observer) Option {
	var inner []world.Observer
	for _, o := range observers {
		inner = append(inner, world.Observer(o))
	}
	return Option{func(o *world.Options) { o.Observers = append(o.Observers, inner...) }}
}

// RunObservers runs the observers now, so that the rest of the Update sees what they write.
// In an observer or a [Migration] step it does nothing.
func (tx *Tx) RunObservers() { tx.inner().RunObservers() }

// OnAdd returns an observer of the entities that gain the component.
//
//go:noinline
func (c Component[T]) OnAdd(f func(tx *Tx, e Entity, v T)) Observer {
	call := func(report *world.RowReport, k world.Key, _, now raw.Ptr) {
		f((*Tx)(report.Tx), k.From, world.ValueOf[T](report, now))
	}
	return Observer(world.ObserveRows(catalog.RefIn(c.handle), world.RowAdded, world.NilFunction(f == nil), call))
}

// OnChange returns an observer of the entities whose value of the component changes.
//
//go:noinline
func (c Component[T]) OnChange(f func(tx *Tx, e Entity, old, v T)) Observer {
	call := func(report *world.RowReport, k world.Key, old, now raw.Ptr) {
		f((*Tx)(report.Tx), k.From, world.ValueOf[T](report, old), world.ValueOf[T](report, now))
	}
	return Observer(world.ObserveRows(catalog.RefIn(c.handle), world.RowChanged, world.NilFunction(f == nil), call))
}

// OnRemove returns an observer of the entities that lose the component, including those that are despawned, so the
// entity may be dead. The function gets the value that the observer last saw.
//
//go:noinline
func (c Component[T]) OnRemove(f func(tx *Tx, e Entity, old T)) Observer {
	call := func(report *world.RowReport, k world.Key, old, _ raw.Ptr) {
		f((*Tx)(report.Tx), k.From, world.ValueOf[T](report, old))
	}
	return Observer(world.ObserveRows(catalog.RefIn(c.handle), world.RowRemoved, world.NilFunction(f == nil), call))
}
