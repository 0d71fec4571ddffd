// Package world is the open world behind store: its states, its transactions, its rules and their commit.
//
// A state is an immutable version of the whole world, made of [column.Tree]s. A View reads one; an Update copies
// one, changes it and publishes it. The world also knows the state that the file has, so a commit is the difference
// between two states, whether it is written at once, in the background, or to a scratch database.
// The file itself, with its connections and locks, is the job of package dbfile.
//
// The main types are:
//
//   - [World], which holds the current and the saved state, and runs Views and Updates (world.go, update.go, close.go).
//   - [Tx], a transaction. store.Tx is declared over it (tx.go, try.go).
//   - [Table], a type as an open world has it (table.go, define.go).
//   - [Frozen], a state held still inside a transaction, for a loop or an export (frozen.go).
//   - [Draft], the copies that the body of a loop edits (draft.go, loop_edits.go).
//
// Each hard mechanism is explained at the top of its file:
//
//   - readtx.go: how a transaction loads cold leaves as its own state has them.
//   - writebehind.go: how Updates return before the file has them.
//   - ticks.go: how writes are ordered, so that a program can ask what has changed.
//   - outside_refresh.go and outside_diff.go: how the edits of other writers are taken in.
//   - changelog.go: how those edits are found.
//   - begin.go: how a transaction finds the state that goes with the file.
//   - reuse.go: when the memory of a replaced leaf may be used again.
//   - snapshot.go and history_record.go: how snapshots stay exact, in memory and in the file.
//   - observers.go, space_grids.go, hints.go and sql.go: observers, searches by distance, quick despawns and SQL.
//
// The glossary in docs/architecture.md defines the words that these files use.
package world
