package sqlite_test

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
)

func open(t *testing.T, path, script string) *sqlite.Conn {
	t.Helper()
	c, err := sqlite.Open(t.Context(), path, sqlite.Create)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	if _, err := c.DB.ExecContext(t.Context(), script); err != nil {
		t.Fatal(err)
	}
	return c
}

func TestValuesSurviveAndTriggersAreOff(t *testing.T) {
	c := open(t, filepath.Join(t.TempDir(), "a ?#%41.db"),
		"CREATE TABLE t (v); CREATE TRIGGER no BEFORE INSERT ON t BEGIN SELECT RAISE(ABORT, 'fired'); END")
	for _, want := range []value.Value{value.Null, value.Int(-7), value.Float(0.1), value.Text(""), value.Text("a\x00b"), value.Blob("")} {
		var got value.Value
		err := c.Each("INSERT INTO t VALUES (?) RETURNING v", []value.Value{want}, func(s *sqlite.Stmt) error {
			got = s.Column(0)
			return nil
		})
		if err != nil || got != want {
			t.Errorf("got %#v, %v; want %#v", got, err, want)
		}
	}
	if err := c.Exec(`SELECT "misspelt" FROM t`); err == nil {
		t.Error("a misspelt column was read as a string")
	}
}

func TestUsersOnlyRead(t *testing.T) {
	c := open(t, "", "CREATE TABLE t (v); INSERT INTO t VALUES (1); BEGIN")
	ctx := sqlite.ForUser(t.Context(), t.Context())
	var out []string
	for _, sql := range []string{
		"DELETE FROM t RETURNING v", "SELECT 1; DELETE FROM t", "COMMIT", "DROP TABLE t", "PRAGMA query_only = 1",
		"ATTACH ':memory:' AS x", "SAVEPOINT s", "CREATE TEMP TABLE u (v)",
	} {
		if err := c.DB.SelectContext(ctx, &out, sql); !errors.Is(err, fault.ErrReadOnly) {
			t.Errorf("%s: %v", sql, err)
		}
	}
	for _, sql := range []string{
		"SELECT v FROM t", "PRAGMA journal_mode", "SELECT name FROM pragma_table_info('t')", "SELECT value FROM json_each('[1]')",
	} {
		if err := c.DB.SelectContext(ctx, &out, sql); err != nil || len(out) != 1 {
			t.Errorf("%s: %v, %v", sql, out, err)
		}
	}
}

func TestAClosedConnectionRefusesStatements(t *testing.T) {
	c, err := sqlite.Open(t.Context(), "", sqlite.Create)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(c.Close(), c.Rollback(), c.Close()); err != nil {
		t.Fatal(err)
	}
	if err := c.Exec("SELECT 1"); !errors.Is(err, sqlite.ErrConnClosed) {
		t.Errorf("got %v", err)
	}
}
