// Package query finds entities by what they have and how they are linked, and loops over them.
//
// A query is a list of terms, which are conditions on numbered targets. A target stands for an entity, as a variable
// does. In "position(0), child_of(0, 1)", target 0 is an entity with a position, and target 1 is its parent. A row
// gives each target an entity, such that every term holds. Make a query once, and run it in any transaction.
//
//   - To loop over components, use [New1] to [New4] with [Read], [Mut] and [Opt], and range over All.
//   - To loop fastest, range over Chunks, which hands out slices.
//   - To loop on every core, use Parallel.
//   - To loop over a component that has no Go type, use [Field]; for any number of arguments, [NewList].
//   - To filter, pass terms to Where: [With], [Without], [Compare], [AnyOf].
//   - To join entities, use [Related], [Unrelated] and [Path], and give arguments their targets with [Arg.At].
//   - To take an edge that may be absent, use [OptionalEdge]; to keep two targets apart, [CompareTargets].
//   - To ask whether several terms can hold together, use [Exists] and [NotExists].
//   - To find the nearest ancestor that has a component, use [Term.Nearest].
//   - To find entities by their distance, use a [Space].
//   - To sort the rows by a field, use [Ascending] and [Descending].
//   - To meet parents before their children, use [Term.Down].
//   - To see only what has changed, use [Added] or [Changed], and Since.
//   - To ask about one entity, use Pin or Matches; to visit some in an order of your own, In.
//   - To build a query while the program runs, use [Parse] or the term functions with [New], and read [Row.Record].
//   - To count the rows or list their entities, use Count or Entities.
//   - To see a query as SQL, use SQL; to choose the engine, Using.
//
// The main types are [Term], which is one condition; [Query], which is a list of them; and [Query1] to [Query4], which
// also have an [Arg] for each value that their loops hand out.
//
// # Loops
//
// A loop's rows, their order and its Read values are fixed when it begins. Its body may spawn, despawn, set, remove,
// relate and run other loops. These act at once on the live world, and neither add a row to the loop nor take one
// from it.
//
// [Mut] hands out a copy of the live value as the loop reaches the row, and stores it, if it differs, when the loop
// moves on or breaks. If a query has Mut(health), every health argument shows the current value: when two rows damage
// the same entity, the second sees the first's damage. If the value has been removed by the time the loop reaches its
// row, the body gets the old value, and an edit to it is dropped. If the body changes the copy and also changes the
// stored value, as with Set, the transaction fails with store.ErrConflict.
//
// Pointers, slices and rows expire when the loop moves on.
package query
