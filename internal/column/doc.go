// Package column is the cache. A column is one type's rows, in the order of their entities' ids. It is loaded from the
// file on first use, and copied on write.
//
// # The tree
//
// A [Tree] is one version of a column. Each of its nodes covers a span of ids: 2^k of them, starting at a multiple of
// 2^k. A [Leaf] holds all the rows of its span, which are at most [MaxRows], or fewer if they are large. A full leaf is
// halved, and two thin neighbours are merged. So a span is narrow where ids lie close together and wide where few are
// left, and the cost of a column follows its rows and not its ids. Spans have three further uses:
//
//   - A branch finds the child for an id with a subtraction and a shift.
//   - Columns that have the same entities tend to split at the same ids, and then a loop needs no join.
//   - Two spans are either apart or one inside the other, so any two versions are easy to compare.
//
// # Versions
//
// A Tree is a value. A copy of it stays as it is once the writer has called [Access.Freeze], because from then on the
// writer copies whatever it changes. That one mechanism gives a loop its fixed rows, a View its world, a failed Update
// its rollback, and a commit its list of changes.
//
// # Cold nodes
//
// A node is cold until it has been loaded. Versions share cold nodes, and whichever needs one first loads it for all.
// That is safe because of one rule: the file has the same rows in a cold node's span for every version that shares the
// node. Our own writes keep the rule, since a node is loaded before it is replaced. When someone else has written to
// the file, [Tree.Invalidate] keeps it, by giving the newer version cold nodes of its own.
//
// # Readers and the writer
//
// Every transaction has an [Access]. A [Reader] finds rows in a version that does not change, a [Block] at a time.
// The methods of Tree that write are for the one transaction that owns the version.
//
// # Words
//
//   - The writer owns a node or an array that it has made since its last freeze. It may change only those in place.
//   - A slot is the position of a row in a leaf, or of a child in a branch.
//   - A leaf is packed if it has no holes, which are the slots of removed rows. It is sound if it has no [Damage].
//   - To stamp a row is to give it the writer's tick.
//   - A sweep evicts leaves to keep the cache within its limit. It drops those that the file has, and spills the
//     others to a temporary file (limit.go).
package column
