package world

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/dbfile"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/schema"
)

// Open opens the world at path, or a new one in memory if that is empty. The program's schema may be nil.
func Open(ctx context.Context, path string, program *schema.Schema, options Options) (*World, error) {
	w, err := newWorld(path, program, options)
	if err == nil {
		err = w.open(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", cmp.Or(path, "a world in memory"), err)
	}
	return w, nil
}

// newWorld checks all that can be checked before the file is touched.
func newWorld(path string, program *schema.Schema, options Options) (*World, error) {
	err := errors.Join(options.Err, program.Err(), checkSteps(options.Steps), checkObservers(options.Observers, program))
	if err != nil {
		return nil, err
	}
	for _, def := range program.Types() {
		t, err := catalog.New(0, def)
		if err == nil {
			_, err = newTable(0, t, def)
		}
		if err != nil {
			return nil, err
		}
	}
	if options.Logger == nil {
		options.Logger = slog.New(slog.DiscardHandler)
	}
	if options.ReadOnly || path == "" {
		options.WriteBehind = 0
	}
	if path != "" {
		path, err = filepath.Abs(path) // later connections must find it whatever the working directory is
		if err != nil {
			return nil, err
		}
	}
	w := &World{
		path: path,
		file: dbfile.New(path, dbfile.Options{
			ReadOnly:  options.ReadOnly,
			MustExist: options.MustExist,
			FullSync:  options.FullSync,
			Temporary: options.temporary,
			Logger:    options.Logger,
		}),
		options:    options,
		program:    program,
		updateLock: dbfile.NewMutex(),
		readTxs:    map[*readTx]struct{}{},
		retained:   retainedStates{byGen: map[column.Gen]retention{}},
	}
	w.file.OnBaseReadInTheWay(func(ctx context.Context) {
		_ = w.moveBaseRead(ctx) // after a failure the old base read stays, and is still right
	})
	w.logEntries.Store(recentEntries) // the log's length is unknown, so the first commit tries to fold it
	w.cache.SetLimit(options.CacheLimit, w.reloadableGen)
	return w, nil
}

func (w *World) open(ctx context.Context) (err error) {
	if ctx == nil {
		return ErrNoContext
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	interval := w.options.WriteBehind
	w.options.WriteBehind = 0 // migration steps are durable
	var found inspection
	err = w.file.Open(ctx, w.inspector(&found))
	if err != nil {
		return err
	}
	opened := false
	defer func() { // a migration step may panic
		if !opened {
			_ = w.shutDown()
		}
	}()
	if err := w.file.Configure(); err != nil {
		return err
	}
	if err := w.upgrade(ctx, found); err != nil {
		return err
	}
	if err := w.file.NoteIdentities(ctx); err != nil {
		return err
	}
	w.options.WriteBehind = interval
	if w.writesBehind() {
		if err := w.takeLease(ctx); err != nil {
			return err
		}
	}
	if err := w.beginObserving(ctx); err != nil {
		return err
	}
	opened = true
	w.beginHistory()
	w.startTasks()
	return nil
}

// load returns the state that a connection has, with every leaf cold.
func (w *World) load(ctx context.Context, conn *sqlite.Conn, h dbfile.Header) (*state, error) {
	types, err := catalog.Read(ctx, conn)
	if err != nil {
		return nil, err
	}
	return w.stateOf(conn, h, types)
}

func (w *World) stateOf(conn *sqlite.Conn, h dbfile.Header, types catalog.Catalog) (s *state, err error) {
	content := coldEntry
	if w.inMemory() {
		content = func(t *Table) entry { return emptyEntry(t, 0) }
	}
	s = &state{tables: []entry{content(aliveTable), content(nameTable)}, nextID: h.LastID + 1, tick: h.Tick}
	s.removals.pruned = h.Pruned
	if s.cursors, err = readCursors(conn); err != nil {
		return nil, err
	}
	if s.unconfirmed, err = w.readUnconfirmed(conn, h); err != nil {
		return nil, err
	}
	declared := map[string]*schema.Type{}
	for _, def := range w.declared {
		declared[names.Fold(def.Name)] = def
	}
	for _, t := range types {
		table, err := bestTable(len(s.tables), t, declared[names.Fold(t.Name)])
		if err != nil {
			return nil, err
		}
		s.tables = append(s.tables, content(table))
		delete(declared, names.Fold(t.Name))
	}
	// The file lacks the transient types. A read-only world cannot add a stored type, so it treats that as transient.
	for _, def := range w.declared {
		inFile := declared[names.Fold(def.Name)] == nil
		memoryOnly := def.Is(schema.Transient) || w.options.ReadOnly
		if inFile || !memoryOnly {
			continue
		}
		t, err := catalog.New(0, def)
		if err != nil {
			return nil, err
		}
		t.Rules |= schema.Transient
		if _, err := s.addTable(t, def, content); err != nil {
			return nil, err
		}
	}
	lastID, err := readLastTypeID(conn)
	s.indexTypes(lastID)
	return s, err
}

// readLastTypeID returns the highest id that the file has given to a type, even one that has been dropped.
func readLastTypeID(conn *sqlite.Conn) (int64, error) {
	return conn.Int("SELECT seq FROM sqlite_sequence WHERE name = 'ecs_types'")
}
