package faulttest_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"modernc.org/sqlite"

	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// hookedName is the name of the files on which the test program's connection hook acts.
const hookedName = "hooked.db"

const hookScript = `PRAGMA foreign_keys = ON; PRAGMA busy_timeout = 3000; PRAGMA trusted_schema = ON;
	PRAGMA synchronous = OFF; PRAGMA recursive_triggers = ON; PRAGMA reverse_unordered_selects = ON;
	PRAGMA ignore_check_constraints = ON; PRAGMA case_sensitive_like = ON; PRAGMA secure_delete = ON;
	CREATE TEMP TABLE left_by_the_hook (x)`

var secretCalls atomic.Int64

// The driver's registrations are global, and cannot be made while connections are being opened.
func init() {
	sqlite.RegisterConnectionHook(func(conn sqlite.ExecQuerierContext, dsn string) error {
		if !strings.Contains(dsn, hookedName) {
			return nil
		}
		_, err := conn.ExecContext(context.Background(), hookScript, nil)
		return err
	})
	sqlite.MustRegisterDeterministicScalarFunction("secret", 1,
		func(*sqlite.FunctionContext, []driver.Value) (driver.Value, error) {
			secretCalls.Add(1)
			return int64(42), nil
		})
	sqlite.MustRegisterCollationUtf8("backwards", func(a, b string) int { return strings.Compare(b, a) })
}

// ask returns the one value that a query gives.
func ask(t *testing.T, tx *store.Tx, query string) (answer string) {
	t.Helper()
	must(t, tx.SQL().GetContext(t.Context(), &answer, query))
	return answer
}

func TestAConnectionHookCostsNoRowOfTheUsers(t *testing.T) {
	path := filepath.Join(t.TempDir(), hookedName)
	before := schema.New()
	level := store.Define[int32](before, "level")
	play(t, path, before, func(tx *store.Tx) { tx.Spawn(level.Of(3)) })
	shell(t, path, "CREATE TABLE notes (entity REFERENCES level ON DELETE CASCADE); INSERT INTO notes VALUES (1)")

	after := schema.New()
	store.Define[float64](after, "level")
	must(t, openAndClose(t.Context(), path, after))
	same(t, "the notes", shell(t, path, "SELECT count(*) FROM notes"), "1")
}

func TestAConnectionHookChangesNoSetting(t *testing.T) {
	settings := func(path string) (list []string) {
		read := func(tx *store.Tx) {
			for _, pragma := range []string{
				"foreign_keys", "busy_timeout", "trusted_schema", "synchronous", "recursive_triggers",
				"reverse_unordered_selects", "ignore_check_constraints", "secure_delete",
			} {
				list = append(list, pragma+"="+ask(t, tx, "PRAGMA "+pragma))
			}
			list = append(list, ask(t, tx, "SELECT 'a' LIKE 'A'"), ask(t, tx, "SELECT count(*) FROM temp.sqlite_schema"))
		}
		w := open(t, path, bank)
		update(t, w, read)
		view(t, w, read)
		return list
	}
	path := filepath.Join(t.TempDir(), hookedName)
	same(t, "the settings", strings.Join(settings(path), " "), strings.Join(settings(newPath(t)), " "))

	// The hook still serves the program's own connections.
	db, err := sql.Open("sqlite", path)
	must(t, err)
	defer db.Close()
	var timeout int
	must(t, db.QueryRowContext(t.Context(), "PRAGMA busy_timeout").Scan(&timeout))
	same(t, "the program's own timeout", timeout, 3000)
}

func TestRegisteredFunctionsServeTheProgramAndNotTheFile(t *testing.T) {
	path := newBank(t)
	w := open(t, path, bank)
	view(t, w, func(tx *store.Tx) {
		same(t, "the function's result", ask(t, tx, "SELECT secret(1)"), "42")
		same(t, "the collation's order", ask(t, tx, "SELECT 'b' < 'a' COLLATE backwards"), "1")
	})
	must(t, w.Close())

	for name, planted := range map[string]string{
		"a view": "CREATE VIEW report AS SELECT secret(1)",
		"an index": `CREATE VIEW report AS SELECT 1; CREATE INDEX planted ON entities (abs(id)); PRAGMA writable_schema = ON;
			UPDATE sqlite_schema SET sql = replace(sql, 'abs', 'secret') WHERE name = 'planted'`,
	} {
		t.Run(name, func(t *testing.T) {
			path := copyOf(t, path)
			shell(t, path, planted)
			calls := secretCalls.Load()
			w, err := store.Open(t.Context(), path, bank)
			if err == nil {
				defer w.Close()
				err = w.Update(t.Context(), func(tx *store.Tx) error {
					tx.Spawn()
					return tx.SQL().GetContext(t.Context(), new(int), "SELECT * FROM report")
				})
			}
			wantError(t, err, nil, "unsafe use of secret()")
			same(t, "whether it advises a restore", strings.Contains(err.Error(), "backup"), false)
			same(t, "the calls", secretCalls.Load(), calls)
		})
	}
}
