// Package world is the open world behind store: its states, its transactions and their commit.
//
// A state is an immutable version of the whole world, made of [column.Tree]s. A View reads one; an Update copies
// one, changes it and publishes it. The world also knows the state that the file has, so a commit is the difference
// between two states, whether it is written at once, behind the program's back, or to a scratch database.
//
// Every transaction begins by reading the file's version. If another writer has raised it, the pages that it logged go
// cold (outside_refresh.go), or, where memory has changes of its own, its edits are replayed over them
// (outside_diff.go).
//
// Locks are taken in the order writerLock, file, committing, mu.
package world
