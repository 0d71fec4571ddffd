package world

import (
	"context"
	"errors"
	"slices"

	"github.com/sqlecs/sqlecs/internal/dbfile"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/migrations"
	"github.com/sqlecs/sqlecs/schema"
)

// Backup writes the snapshot to a new file, as a world with no stored snapshots. The file appears whole or not at all.
func (s *Snapshot) Backup(ctx context.Context, path string) error {
	return s.View(ctx, func(tx *Tx) error { return tx.backUpPast(path) })
}

// backUpPast writes the state of a snapshot's View to a new file.
func (tx *Tx) backUpPast(path string) error {
	fill := func(copied string) error {
		conn, err := sqlite.Open(tx.ctx, copied, sqlite.ReadWrite)
		if err != nil {
			return err
		}
		return errors.Join(tx.writePast(conn), conn.Close())
	}
	return dbfile.Backup(path, func(near string, use func(copied string) error) error {
		return dbfile.WithCopy(tx.ctx, near, dbfile.CopyMode(tx.world.path), fill, use)
	})
}

// writePast makes a world of an empty database.
func (tx *Tx) writePast(conn *sqlite.Conn) error {
	whole, err := tx.wholeState()
	if err != nil {
		return err
	}
	if err := conn.Exec("BEGIN"); err != nil {
		return err
	}
	if err := migrations.Format(tx.ctx, conn); err != nil {
		return err
	}
	if step := tx.Version(); step > 0 {
		if err := migrations.Step(tx.ctx, conn, step, nil); err != nil {
			return err
		}
	}
	if err := tx.write(conn, emptyState(), whole); err != nil {
		return err
	}
	return conn.Exec("COMMIT")
}

// wholeState returns the state of a snapshot's View, completed with two things that a state normally leaves in the
// file: the saved part of the log of removals, and the ids that other writers have used.
func (tx *Tx) wholeState() (*state, error) {
	s := *tx.base
	s.nextID = tx.NextID()
	if tx.readTx == nil {
		return &s, nil
	}
	last := tx.lastRemovalInFile()
	var inFile, discarded []removal
	err := (*owner)(tx).Read(func(c *sqlite.Conn) error {
		for _, en := range s.tables {
			if en.Table == nil || !en.Is(schema.Tracked) {
				continue
			}
			newest, err := tx.newestDiscardedInFile(c, en.Table)
			if err != nil {
				return err
			}
			discarded = append(discarded, removal{typeID: en.ID, tick: min(newest, s.tick)})
		}
		const sql = "SELECT type_id, tick, source, target FROM ecs_removed WHERE tick <= ? ORDER BY tick"
		return c.Each(sql, []value.Value{integer(last)}, func(row *sqlite.Stmt) error {
			inFile = append(inFile, removal{row.Int(0), Tick(row.Int(1)), Key{Entity(row.Int(2)), Entity(row.Int(3))}})
			return nil
		})
	})
	s.removals.stored = slices.Concat(inFile, removalsAfter(s.removals.stored, last))
	s.removals.noteDiscarded(discarded)
	return &s, err
}
