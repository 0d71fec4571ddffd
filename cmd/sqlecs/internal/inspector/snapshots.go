package inspector

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/history"
	"github.com/sqlecs/sqlecs/internal/world"
)

// isPast reports whether a request is about a snapshot. Its transaction must then run no SQL, which would first copy
// the whole world.
func isPast(params url.Values) bool { return params.Get("at") != "" }

// findSnapshot returns the snapshot of that name, or an error that suggests the nearest.
func findSnapshot(saved []history.Info, name string) (history.Info, error) {
	var known []string
	for _, info := range saved {
		if info.Name == name {
			return info, nil
		}
		known = append(known, info.Name)
	}
	return history.Info{}, statusErrorf(http.StatusNotFound,
		"there is no snapshot named %s%s", fault.Brief(name), fault.Hint(name, known))
}

// A snapshotCache keeps open the snapshots that have been looked at, so that later requests find their rows loaded.
// The world's limit on its cache bounds their memory, and they close with the world.
type snapshotCache struct {
	world *world.World

	mu   sync.Mutex
	open map[snapshotKey]*world.Snapshot
}

// A snapshotKey identifies a snapshot. A name can be used again, and so can an id after a restore.
type snapshotKey struct{ id, unixNano int64 }

func keyOf(info history.Info) snapshotKey { return snapshotKey{info.ID, info.Time.UnixNano()} }

// get returns a snapshot by its name. The transaction only lists the snapshots, so it may be on any of them.
func (c *snapshotCache) get(tx *world.Tx, name string) (*world.Snapshot, error) {
	saved := tx.SavedSnapshots()
	if err := tx.Err(); err != nil {
		return nil, err
	}
	info, err := findSnapshot(saved, name)
	if err != nil {
		return nil, err
	}
	return c.load(tx.Context(), info)
}

func (c *snapshotCache) load(ctx context.Context, info history.Info) (*world.Snapshot, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := c.open[keyOf(info)]; s != nil {
		return s, nil
	}
	s, err := c.world.LoadSnapshot(ctx, info.Name)
	if err != nil {
		return nil, err
	}
	c.open[keyOf(info)] = s
	return s, nil
}

// closeDropped closes the snapshots that a list lacks. Those newer than all of it stay: another request may have seen
// a later version of the file.
func (c *snapshotCache) closeDropped(saved []history.Info) {
	listed := map[snapshotKey]bool{}
	for _, info := range saved {
		listed[keyOf(info)] = true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, s := range c.open {
		if !listed[key] && len(saved) > 0 && key.id <= saved[len(saved)-1].ID {
			_ = s.Close() // it never fails
			delete(c.open, key)
		}
	}
}

// view runs f on the snapshot of that name or, if the name is empty, on the present itself.
func (c *snapshotCache) view(present *world.Tx, name string, f func(*world.Tx) error) error {
	if name == "" {
		return f(present)
	}
	s, err := c.get(present, name)
	if err != nil {
		return err
	}
	return s.View(present.Context(), f)
}

// A snapshot is a stored snapshot as the timeline shows it.
type snapshot struct {
	Name string    `json:"name"`
	Time time.Time `json:"time"`
}

// readSnapshots lists the snapshots, oldest first. The page polls it, so it also tidies the cache.
func (in *Inspector) readSnapshots(tx *world.Tx, _ url.Values) ([]snapshot, error) {
	saved := tx.SavedSnapshots()
	in.snapshots.closeDropped(saved)
	list := make([]snapshot, len(saved))
	for i, info := range saved {
		list[i] = snapshot{info.Name, info.Time}
	}
	return list, nil
}

// snapshotTag returns the part of an ETag that stands for the snapshot of that name, or for there being none.
func snapshotTag(saved []history.Info, name string) string {
	i := slices.IndexFunc(saved, func(info history.Info) bool { return info.Name == name })
	if i < 0 {
		return "none"
	}
	key := keyOf(saved[i])
	return fmt.Sprintf("%d-%d", key.id, key.unixNano)
}

// A save asks for a new snapshot.
type save struct {
	Name string `json:"name"`
}

func (in *Inspector) saveSnapshot(ctx context.Context, s save) (any, error) {
	if len(s.Name) > briefText {
		return nil, badRequestf("the name is over %d bytes long", briefText)
	}
	return nil, in.world.Update(ctx, func(tx *world.Tx) error {
		tx.SaveSnapshot(s.Name)
		return nil
	})
}
