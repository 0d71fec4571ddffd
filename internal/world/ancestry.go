package world

import (
	"math/rand/v2"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
)

// The log of changes says what has changed since a version, but only in a file that has grown out of that version.
// The shell's .restore puts an earlier copy in its place, and later edits can then raise the version to where it was.
// This file tells the two apart, in three steps:
//
//  1. A restore always raises SQLite's schema cookie. While that stays the same, the log can be trusted.
//  2. CREATE INDEX and VACUUM raise it too. So programs number their commits, and the file keeps the last number of
//     each program. A file that lacks the last commit that this world saw has been restored.
//  3. The shell's edits have no numbers, so a file that has that commit may still have lost those that followed it.
//     A state remembers their ranges, as unconfirmed. When the cookie changes those are read again, with every range
//     that the file has logged since the commit. Going back to such a copy is then one more outside edit.

// A commitMark names a commit that a program made.
type commitMark struct {
	number  int64 // among the commits of all programs
	writer  int64 // the id of a writerID
	version int64 // of the file after it
}

// A writerID is the name under which a world commits. It is drawn again whenever the schema cookie has changed,
// so a file that has one commit of a writer has all its earlier ones.
type writerID struct{ id, cookie int64 }

var errRestored = fault.New(fault.ErrSchemaChanged,
	"the world's file was restored from a backup, or rebuilt by a repair; open it again")

// markCommit numbers the commit that the world's connection is about to make. It returns h with that mark.
func (w *World) markCommit(h head) (head, error) {
	if w.writer.id == 0 || w.writer.cookie != h.cookie {
		w.writer = writerID{id: rand.Int64() | 1, cookie: h.cookie}
		// A world that sleeps through this many writers takes the next change of the cookie for a restore.
		const forgetOldest = `DELETE FROM ecs_writers
			WHERE commits < (SELECT commits FROM ecs_writers ORDER BY commits DESC LIMIT 1 OFFSET 1000)`
		if err := w.conn.Exec(forgetOldest); err != nil {
			return h, err
		}
	}
	if h.commit.writer != w.writer.id {
		if err := w.conn.Exec("REPLACE INTO ecs_writers SELECT writer, commits FROM ecs_world"); err != nil {
			return h, err
		}
	}
	h.commit = commitMark{number: h.commit.number + 1, writer: w.writer.id, version: h.version}
	const mark = "UPDATE ecs_world SET commits = commits + 1, writer = ?, committed = version"
	return h, w.conn.Exec(mark, value.Int(w.writer.id))
}

// follows reports whether the file that p has can be reached from an earlier edition by reading some ranges again.
// If not, it has been restored or repaired, and nothing that was read from it still holds.
func (w *World) follows(p *readTx, earlier edition) (bool, error) {
	h := p.header
	switch {
	case h.lineage != earlier.lineage || h.version < earlier.version:
		return false, nil
	case h.cookie == earlier.cookie:
		return true, nil
	case w.options.ReadOnly: // it has nothing to lose by starting afresh, and so keeps no unconfirmed ranges
		return false, nil
	case h.format == 1 || earlier.commit == commitMark{}:
		return false, nil
	case h.commit.writer == earlier.commit.writer:
		return h.commit.number >= earlier.commit.number, nil
	}
	found, err := p.conn.Int("SELECT count(*) FROM ecs_writers WHERE id = ? AND commits >= ?",
		value.Int(earlier.commit.writer), value.Int(earlier.commit.number))
	return found > 0, err
}

// mustFollow is follows for a world that writes behind, which cannot start afresh.
func (w *World) mustFollow(p *readTx, earlier edition) error {
	follows, err := w.follows(p, earlier)
	if err == nil && !follows {
		return errRestored
	}
	return err
}

// outsideTouches returns, in order, the ranges that may differ between the edition known and the file that p has,
// which follows it. The transaction's unconfirmed ranges become those of p.
func (tx *Tx) outsideTouches(known edition, p *readTx) ([]touch, error) {
	since := known.version
	var doubtful []touch
	if p.header.cookie != known.cookie && known.commit.version < known.version {
		since = known.commit.version
		doubtful = tx.unconfirmed
	}
	touches, err := tx.world.readTouches(p.conn, p.header, since)
	if err != nil {
		return nil, err
	}
	tx.unconfirmed, err = tx.world.readUnconfirmed(p.conn, p.header)
	return mergeTouches(append(touches, doubtful...)), err
}

// readUnconfirmed returns the ranges that have changed since the last commit that has a number.
func (w *World) readUnconfirmed(conn *sqlite.Conn, h head) ([]touch, error) {
	if w.options.ReadOnly || h.format == 1 || h.commit.version == h.version {
		return nil, nil
	}
	return w.readTouches(conn, h, h.commit.version)
}
