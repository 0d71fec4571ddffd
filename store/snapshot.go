package store

import (
	"context"
	"iter"
	"time"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/world"
)

// A Snapshot is the world as it was at one moment. It stays exact whatever is written later, by your program or from
// outside, and is safe for concurrent use. Get one from [World.Snapshot] or [World.LoadSnapshot].
//
// It is an error to use a snapshot after it or its world has been closed, or in a transaction of another world.
type Snapshot world.Snapshot

func (s *Snapshot) inner() *world.Snapshot { return (*world.Snapshot)(s) }

// Snapshot returns the world as the last Update left it, in the same short time for any size of world.
// The snapshot holds on to the memory that later writes replace, within the [CacheLimit], so close it when you are done.
//
// If the file is restored from a backup, the snapshot fails with [ErrSchemaChanged] from then on.
func (w *World) Snapshot(ctx context.Context) (*Snapshot, error) {
	s, err := w.inner().Snapshot(ctx)
	return (*Snapshot)(s), err
}

// View runs f on the world as the snapshot has it. It is like [World.View], but [Tx.SQL] has to copy the world first.
func (s *Snapshot) View(ctx context.Context, f func(*Tx) error) error {
	return s.inner().View(ctx, inner(f))
}

// Fork makes a separate world of the snapshot, in a new file or, with the path "", in memory. It never overwrites,
// and leaves no file if it fails.
//
// The fork has the schema and the [Migration] steps of the snapshot's world, so the same handles work in it. Its other
// options are those given here. It hands out the ids that the original would have handed out next, and has no stored
// snapshots.
func (s *Snapshot) Fork(ctx context.Context, path string, options ...Option) (*World, error) {
	w, err := s.inner().Fork(ctx, path, applyOptions(options))
	return (*World)(w), err
}

// Close lets go of the snapshot's memory. It does not drop a stored snapshot. Closing twice does nothing.
func (s *Snapshot) Close() error { return s.inner().Close() }

// A Change is the old and the new value of one row. Old is nil if the row was added, and New is nil if it was removed.
// Do not write through the pointers. They are valid only until the loop moves on.
type Change[T any] struct{ Old, New *T }

// Changes yields the entities whose component differs between a snapshot and tx, in the order of their ids. A value
// that changed and changed back does not count. Nor does a change to a field that is not stored, or that T lacks. The
// component need not be tracked. The cost depends on how much has changed, not on the size of the world. The loop may
// write, and does not see those writes.
func (c Component[T]) Changes(tx *Tx, since *Snapshot) iter.Seq2[Entity, Change[T]] {
	return func(yield func(Entity, Change[T]) bool) {
		world.Changes(tx.inner(), catalog.RefIn(c.handle), since.inner(), func(k world.Key, old, now *T) bool {
			return yield(k.From, Change[T]{Old: old, New: now})
		})
	}
}

// Revert restores every entity, name, component, edge and resource to what it was in a snapshot. Despawned entities
// come back under their own ids, and new entities still get ids that were never used. Cursors and stored snapshots
// stay. Transient types go back too, unless the snapshot is a stored one.
//
// It is an ordinary write: it obeys today's rules, rolls back with the Update, and counts as a change of each row that
// it puts back. A stored snapshot from before a [Migration] step is refused with [ErrMigration].
func (tx *Tx) Revert(to *Snapshot) { tx.inner().Revert(to.inner()) }

// RevertEntities is [Tx.Revert] for some entities: it restores whether they are alive, their names and components, the
// edges that lead from them, and their symmetric edges. An entity that did not exist in the snapshot is despawned. One
// that is brought back to life also regains the edges that led to it, except from a child that has another parent by
// now. An edge whose other end is now dead is left out.
func (tx *Tx) RevertEntities(to *Snapshot, entities ...Entity) {
	tx.inner().RevertEntities(to.inner(), entities)
}

// SaveSnapshot stores the world, as this Update leaves it, in the file under a name. That copies nothing: the file grows
// only by the rows that change afterwards. The Update is saved before it returns, even under [WriteBehind].
//
// A name that is in use is [ErrUnique]. One that is blank, has a NUL, begins with "auto-", or reads as a duration or an
// RFC 3339 time is [ErrValue].
func (tx *Tx) SaveSnapshot(name string) { tx.inner().SaveSnapshot(name) }

// DropSnapshot drops a stored snapshot, and reports whether there was one. The other snapshots are not affected. If any
// process has loaded the dropped one, using it there is an error from then on.
func (tx *Tx) DropSnapshot(name string) bool { return tx.inner().DropSnapshot(name) }

// A SnapshotInfo describes a stored snapshot.
type SnapshotInfo struct {
	Name string
	Time time.Time // when it was saved, in UTC
	Tick Tick      // the last tick that the world had used
}

// SavedSnapshots lists the stored snapshots, oldest first.
func (tx *Tx) SavedSnapshots() []SnapshotInfo {
	var list []SnapshotInfo
	for _, info := range tx.inner().SavedSnapshots() {
		list = append(list, SnapshotInfo{Name: info.Name, Time: info.Time, Tick: Tick(info.Tick)})
	}
	return list
}

// LoadSnapshot returns a stored snapshot, whose rows are read as they are needed. An unknown name is [ErrValue].
//
// The snapshot is read with the world's present types. A renamed type or field has its new name, a new field has its
// default, and a new or transient type is empty. Reading an old value that no longer fits its field is [ErrMigration].
func (w *World) LoadSnapshot(ctx context.Context, name string) (*Snapshot, error) {
	s, err := w.inner().LoadSnapshot(ctx, name)
	return (*Snapshot)(s), err
}
