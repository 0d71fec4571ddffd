package world

import (
	"github.com/sqlecs/sqlecs/internal/dbfile"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
)

// A world can tell that its file has been restored, except in one case: the backup has every commit that a program
// made, and lacks only later edits from the shell. So a state lists the ranges of those later edits, as unconfirmed, and
// reads them again whenever a restore may have happened. dbfile/ancestry.go explains the whole scheme.

var errRestored = fault.New(fault.ErrSchemaChanged,
	"the world's file was restored from a backup, or rebuilt by a repair; open it again")

// checkNotRestored fails if the file has been restored. It is for a world that writes behind, which cannot start afresh.
func (w *World) checkNotRestored(rd *readTx, earlier dbfile.Version) error {
	follows, err := w.file.DescendsFrom(rd.conn, rd.header, earlier)
	if err == nil && !follows {
		return errRestored
	}
	return err
}

// outsideTouches returns, in order, the ranges that may differ between the version known and the file that rd has,
// which follows it. The transaction's unconfirmed ranges become those of rd.
func (tx *Tx) outsideTouches(known dbfile.Version, rd *readTx) ([]touch, error) {
	since := known.Number
	var doubtful []touch
	if rd.header.Version.Cookie != known.Cookie && known.Commit.Version < known.Number {
		since = known.Commit.Version
		doubtful = tx.unconfirmed
	}
	touches, err := tx.world.readTouches(rd.conn, rd.header, since)
	if err != nil {
		return nil, err
	}
	tx.unconfirmed, err = tx.world.readUnconfirmed(rd.conn, rd.header)
	return mergeTouches(append(touches, doubtful...)), err
}

// readUnconfirmed returns the ranges that have changed since the last commit that has a number.
func (w *World) readUnconfirmed(conn *sqlite.Conn, h dbfile.Header) ([]touch, error) {
	if h.Format == 1 || h.Version.Commit.Version == h.Version.Number {
		return nil, nil
	}
	return w.readTouches(conn, h, h.Version.Commit.Version)
}
