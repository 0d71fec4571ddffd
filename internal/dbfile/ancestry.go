package dbfile

import (
	"math/rand/v2"

	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
)

// The log of changes says what has changed since a version, but only in a file that has grown out of that version.
// The shell's .restore puts an earlier copy in its place, and later edits can then raise the version to where it was.
// The two are told apart, in three steps:
//
//  1. A restore always raises SQLite's schema cookie. While that stays the same, the log can be trusted.
//  2. CREATE INDEX and VACUUM raise it too. So programs number their commits, and the file keeps the last number of
//     each program. A file that lacks the last commit that this world saw has been restored.
//  3. The shell's edits have no numbers, so a file that has that commit may still have lost those that followed it.
//     Package world remembers their ranges, as unconfirmed. When the cookie changes those are read again, with every
//     range that the file has logged since the commit. Going back to such a copy is then one more outside edit.

// A CommitID names a commit that a program made.
type CommitID struct {
	Number  int64 // among the commits of all programs
	Writer  int64 // the id of a writerID
	Version int64 // the file's [Version.Number] after it
}

// A writerID is a random name under which a world numbers its commits. The world takes a new one whenever the schema
// cookie has changed, and so after any restore. A file that has one commit of a writerID therefore has all its earlier
// ones.
type writerID struct{ id, cookie int64 }

// NumberCommit numbers the commit that the write transaction is about to make. It returns h with that commit's id.
func (f *File) NumberCommit(h Header) (Header, error) {
	if f.writer.id == 0 || f.writer.cookie != h.Version.Cookie {
		f.writer = writerID{id: rand.Int64() | 1, cookie: h.Version.Cookie}
		// Only the newest 1000 writers are kept. A world whose last known writer has been forgotten will mistake the
		// next change of the cookie for a restore.
		const forgetOldest = `DELETE FROM ecs_writers
			WHERE commits < (SELECT commits FROM ecs_writers ORDER BY commits DESC LIMIT 1 OFFSET 1000)`
		if err := f.conn.Exec(forgetOldest); err != nil {
			return h, err
		}
	}
	if h.Version.Commit.Writer != f.writer.id {
		if err := f.conn.Exec("REPLACE INTO ecs_writers SELECT writer, commits FROM ecs_world"); err != nil {
			return h, err
		}
	}
	h.Version.Commit = CommitID{Number: h.Version.Commit.Number + 1, Writer: f.writer.id, Version: h.Version.Number}
	const count = "UPDATE ecs_world SET commits = commits + 1, writer = ?, committed = version"
	return h, f.conn.Exec(count, value.Int(f.writer.id))
}

// DescendsFrom reports whether the file that conn shows, whose header is h, has grown out of an earlier version. If so,
// the log of changes says which ranges to read again. If not, the file has been restored or repaired, and nothing that
// was read from it can be trusted.
func (f *File) DescendsFrom(conn *sqlite.Conn, h Header, earlier Version) (bool, error) {
	switch {
	case h.Version.Lineage != earlier.Lineage || h.Version.Number < earlier.Number:
		return false, nil
	case h.Version.Cookie == earlier.Cookie:
		return true, nil
	case h.Format == 1 || earlier.Commit == CommitID{}:
		return false, nil
	case h.Version.Commit.Writer == earlier.Commit.Writer:
		return h.Version.Commit.Number >= earlier.Commit.Number, nil
	}
	found, err := conn.Int("SELECT count(*) FROM ecs_writers WHERE id = ? AND commits >= ?",
		value.Int(earlier.Commit.Writer), value.Int(earlier.Commit.Number))
	return found > 0, err
}
