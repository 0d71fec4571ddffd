package faulttest_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/pressly/goose/v3"

	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/store"
)

// crashedFormat1 returns a copy of format1 as the first release left it, when it died while writing behind.
// The name of entity 3 and a lease are in the WAL alone. Like format1, the files are never made again.
func crashedFormat1(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	must(t, os.CopyFS(folder, os.DirFS(filepath.Join(testkit.Root(), "testdata", "format1-crashed"))))
	return filepath.Join(folder, "world.db")
}

// formatOf returns a file's format, by goose's table and by the columns that the first release reads.
func formatOf(t *testing.T, path string) string {
	t.Helper()
	return shell(t, path, `SELECT max(version_id), 2 - (SELECT count(*) FROM pragma_table_info('ecs_world')
		WHERE name = 'pruned') FROM goose_db_version`)
}

const isFormat1, isFormat2 = "1|1", "2|2"

func nameOf(t *testing.T, w *store.World, e store.Entity) (name string) {
	t.Helper()
	view(t, w, func(tx *store.Tx) { name = tx.Name(e) })
	return name
}

func TestACrashedWorldOfTheFirstFormatOpensWhole(t *testing.T) {
	want := export(t, open(t, crashedFormat1(t), nil, store.ReadOnly()))
	same(t, "the world without the WAL's edit", strings.Replace(rows(want), `,"name":"in the log"`, "", 1),
		rows(export(t, open(t, copyOf(t, format1), nil, store.ReadOnly()))))
	inEachMode(t, func(t *testing.T, mode store.Option) {
		path := crashedFormat1(t)
		w := open(t, path, everything, store.Migration(7, pay), mode)
		same(t, "the edit in the WAL", nameOf(t, w, 3), "in the log")
		same(t, "the world", rows(export(t, w)), rows(want))
		same(t, "the format", formatOf(t, path), isFormat2)
		update(t, w, func(tx *store.Tx) {
			same(t, "the next id is past the dead lease", tx.Spawn() > 1<<20, true)
			tx.Cursor("reader")
		})
		update(t, w, func(tx *store.Tx) { same(t, "removed", marked.Removed(tx, tx.Cursor("reader")), "[]") })
		must(t, w.Check(t.Context()))
	})
}

func TestReadingLeavesTheFirstFormat(t *testing.T) {
	for _, path := range []string{copyOf(t, format1), crashedFormat1(t)} {
		w, backup := open(t, path, everything, store.Migration(7, pay), store.ReadOnly()), newPath(t)
		view(t, w, func(tx *store.Tx) { same(t, "removed", marked.Removed(tx, 1), []store.Entity{5}) })
		must(t, errors.Join(w.Check(t.Context()), w.Backup(t.Context(), backup), w.Close()))
		same(t, "the formats", []string{formatOf(t, path), formatOf(t, backup)}, []string{isFormat1, isFormat1})
	}
}

func TestAnUpgradeIsAllOrNothing(t *testing.T) {
	path, failure := copyOf(t, format1), errors.New("planned")
	shell(t, path, "CREATE VIEW broken AS SELECT * FROM nowhere")
	before := shell(t, path, ".dump")
	for _, at := range []string{"CREATE TABLE ecs_world", "INSERT INTO ecs_pruned", "COMMIT"} {
		stop := intercept(t, path, func(_ *sqlite.Conn, sql string) error {
			if strings.Contains(sql, at) {
				return failure
			}
			return nil
		})
		wantError(t, openAndClose(t.Context(), path, nil), failure)
		stop()
		same(t, "the file after a failure at "+at, shell(t, path, ".dump"), before)
	}
	stop := intercept(t, path, func(_ *sqlite.Conn, sql string) error {
		if strings.Contains(sql, "sample") || strings.Contains(sql, "REINDEX") {
			return fmt.Errorf("the upgrade works on a table of rows: %s", sql)
		}
		return nil
	})
	defer stop()
	must(t, openAndClose(t.Context(), path, nil))
	same(t, "the format", formatOf(t, path), isFormat2)
}

func TestTheFirstReleaseCannotGoOnAfterAnUpgrade(t *testing.T) {
	path := copyOf(t, format1)
	old := sqlx.MustOpen("sqlite", path)
	defer old.Close()
	begin := func() error { // as each of its transactions does
		_, err := old.ExecContext(t.Context(), "SELECT version, catalog, lineage, tick, pruned FROM ecs_world")
		return err
	}
	must(t, begin())
	open(t, path, nil)
	wantError(t, begin(), nil, "no such column")
}

func TestALiveLeaseHoldsOffTheUpgrade(t *testing.T) {
	path := copyOf(t, format1)
	shell(t, path, "INSERT INTO ecs_leases VALUES (1, 'elsewhere', 77, unixepoch(), 6, 100, 3)")
	wantError(t, refused(t, path, nil), store.ErrBusy, "process 77 on elsewhere")
	must(t, openAndClose(t.Context(), path, nil, store.ReadOnly()))
	shell(t, path, "UPDATE ecs_leases SET renewed = renewed - 3600")
	must(t, openAndClose(t.Context(), path, nil))
	same(t, "leases", shell(t, path, "SELECT count(*) FROM ecs_leases"), 0)
}

func TestAReaderGoesOnThroughAnUpgrade(t *testing.T) {
	path := copyOf(t, format1)
	reader := open(t, path, nil, store.ReadOnly())
	view(t, reader, func(held *store.Tx) {
		update(t, open(t, path, nil), func(tx *store.Tx) { tx.SetName(1, "new") })
		same(t, "a later View", nameOf(t, reader, 1), "new")
		same(t, "the View that was open", held.Name(1), "root")
	})
}

func TestARunningProgramRefusesALaterFormat(t *testing.T) {
	path := newBank(t)
	w := open(t, path, bank)
	shell(t, path, "UPDATE ecs_world SET format = 3")
	wantError(t, w.Update(t.Context(), pay), store.ErrNewer, "format 3")
	wantError(t, openAndClose(t.Context(), path, bank), store.ErrNewer, "format 3")
}

func TestABackupOfTheFirstFormatIsRestoredOverARunningWorld(t *testing.T) {
	for name, restore := range map[string]func(t *testing.T, backup, path string){
		"command": func(t *testing.T, backup, path string) { must(t, world.Restore(t.Context(), backup, path, true)) },
		"shell":   func(t *testing.T, backup, path string) { shell(t, path, ".restore '"+backup+"'") },
	} {
		t.Run(name, func(t *testing.T) {
			path := copyOf(t, format1)
			durable, behind := open(t, path, nil), open(t, path, nil, store.WriteBehind(time.Hour))
			update(t, durable, func(tx *store.Tx) { tx.SetName(1, "lost") })
			restore(t, copyOf(t, format1), path)
			same(t, "the restored name", nameOf(t, durable, 1), "root")
			wantError(t, behind.Update(t.Context(), func(*store.Tx) error { return nil }), store.ErrSchemaChanged)
			update(t, durable, func(tx *store.Tx) { tx.SetName(2, "kept") })
			same(t, "the names", shell(t, path, "SELECT group_concat(name) FROM entities WHERE id < 3"), "root,kept")
			same(t, "the format", formatOf(t, path), isFormat2)
			must(t, durable.Check(t.Context()))
		})
	}
}

// migrateOwnTables runs n goose migrations of a user's, each of which makes a table.
func migrateOwnTables(t *testing.T, path string, n int, options ...goose.ProviderOption) {
	t.Helper()
	files := fstest.MapFS{}
	for i := 1; i <= n; i++ {
		files[fmt.Sprintf("%05d_own.sql", i)] = &fstest.MapFile{
			Data: fmt.Appendf(nil, "-- +goose Up\nCREATE TABLE own%d (x);\n", i),
		}
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, sqlx.MustOpen("sqlite", path).DB, files, options...)
	must(t, err)
	_, err = provider.Up(t.Context())
	must(t, errors.Join(err, provider.Close()))
}

func TestAUsersGooseMigrationsAreNoFormats(t *testing.T) {
	path := copyOf(t, format1)
	migrateOwnTables(t, path, 2)
	must(t, openAndClose(t.Context(), path, nil, store.ReadOnly()))
	same(t, "the format", formatOf(t, path), "2|1")
	checkSample(t, path)
	same(t, "the format", formatOf(t, path), isFormat2)

	migrateOwnTables(t, path, 3)
	wantError(t, refused(t, path, nil), store.ErrNewer, "goose migration of your own", "WithTableName")
	shell(t, path, "DELETE FROM goose_db_version WHERE version_id >= 2") // one too many
	must(t, openAndClose(t.Context(), path, nil))
	same(t, "the format", formatOf(t, path), isFormat2)

	path = newBank(t)
	migrateOwnTables(t, path, 3, goose.WithTableName("my_versions"))
	same(t, "their tables", shell(t, path, "SELECT count(*) FROM sqlite_schema WHERE name LIKE 'own_'"), 3)
	must(t, open(t, path, bank).Check(t.Context()))
}
