// Package dbfile is a world's SQLite file: its connections, its locks and the bookkeeping that lets several programs
// share it. It knows nothing of rows, states or rules, which belong to package world.
//
// A [File] has one connection that writes and any number that read. Its main types are:
//
//   - [Header], the few numbers that say where the file stands, and within it the [Version] of its content (header.go).
//   - [SharedRead], a read transaction that several of the world's transactions may use at once (readers.go).
//   - [Lease], the ids and ticks that a program which writes behind has reserved (lease.go, liveness.go).
//
// A write is [File.Lock], statements on [File.Conn], [File.NumberCommit], [Commit], [File.Checkpoint] and [File.Unlock].
//
// The other files decide whether a file may be opened (open.go), notice that it was moved (identity.go) or restored
// (ancestry.go), keep its WAL short (checkpoint.go), and make whole copies of it (create.go, backup.go, restore.go).
package dbfile
