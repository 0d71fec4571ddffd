package modeltest

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/store"
)

// A backup is a copy that the shell has taken, with what the run knew at the time.
type backup struct {
	path string
	m    *model
	used map[entity]bool
}

// backUpOrRestore takes a copy with the shell, or puts back any that was taken before.
func (r *run) backUpOrRestore() {
	if len(r.backups) > 0 && r.oneIn(2) {
		r.restore(pick(r, r.backups))
		return
	}
	r.note("back up")
	r.must(r.w.Sync(r.Context()))
	b := backup{filepath.Join(r.TempDir(), "backup.db"), r.m.clone(), maps.Clone(r.used)}
	testkit.Shell(r.T, r.path, ".backup '"+b.path+"'")
	r.backups = append(r.backups, b)
}

// restore follows the shell's .restore with edits that bring the file's version up to the one that the world knows.
func (r *run) restore(b backup) {
	r.note("restore")
	r.must(r.w.Update(r.Context(), func(tx *store.Tx) error { // so that there is a commit to lose
		clock.Edit(tx, func(c *pair) { c.A++ })
		return nil
	}))
	r.must(r.w.Sync(r.Context()))
	var version int
	r.must(r.db.GetContext(r.Context(), &version, "SELECT version FROM ecs_world"))
	edits := strings.Repeat(fmt.Sprintf(
		"UPDATE clock SET a = a + 1 WHERE (SELECT version FROM ecs_world) < %d;", version), version)
	testkit.Shell(r.T, r.path, ".restore '"+b.path+"'\nBEGIN IMMEDIATE;"+edits+"COMMIT;")

	r.m = b.m.clone()
	r.m.forgetMemory()
	r.used = maps.Clone(b.used)
	r.must(r.db.GetContext(r.Context(), &r.m.clock[0], "SELECT a FROM clock"))
	if r.interval == 0 {
		r.view(1)
		r.loseSnapshots(store.ErrSchemaChanged)
		return
	}
	if err := r.w.View(r.Context(), func(*store.Tx) error { return nil }); !errors.Is(err, store.ErrSchemaChanged) {
		r.Fatalf("a View after a restore returned %v", err)
	}
	for _, v := range r.views { // their SQL may need a save
		v.end()
	}
	r.views = nil
	r.reopen()
}

// changeSchemaHarmlessly raises SQLite's schema cookie, as a restore does, and must lose nothing.
func (r *run) changeSchemaHarmlessly() {
	script := pick(r, []string{"VACUUM", "CREATE INDEX mine ON position (b); DROP INDEX mine"})
	r.note("%s", script)
	testkit.Shell(r.T, r.path, script)
}
