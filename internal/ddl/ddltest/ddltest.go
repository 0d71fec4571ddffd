// Package ddltest makes worlds for the tests of the file's format, which need no cache.
package ddltest

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/internal/verify"
	"github.com/sqlecs/sqlecs/migrations"
	"github.com/sqlecs/sqlecs/schema"
)

var rules = map[string]schema.Rule{
	"tree": schema.Tree, "symmetric": schema.Symmetric, "cascade": schema.Cascade, "restrict": schema.Restrict,
	"tracked": schema.Tracked, "transient": schema.Transient,
}

// Types reads definitions such as "relation owns cascade was=has: n int8 default=1; tag string null unique was=label".
func Types(definitions ...string) []*schema.Type {
	var types []*schema.Type
	for _, definition := range definitions {
		head, fields, _ := strings.Cut(definition, ":")
		words := strings.Fields(head)
		var options []schema.Option
		for _, word := range words[2:] {
			if options = append(options, rules[word]); strings.HasPrefix(word, "was=") {
				options = append(options, schema.Was(strings.TrimPrefix(word, "was=")))
			}
		}
		for text := range strings.FieldsFuncSeq(fields, func(r rune) bool { return r == ';' }) {
			options = append(options, field(strings.Fields(text)))
		}
		types = append(types, schema.Describe(schema.Kind(words[0]), words[1], nil, options...))
	}
	return types
}

func field(words []string) schema.Field {
	f := schema.Field{Name: words[0], Type: schema.FieldType(words[1])}
	for _, word := range words[2:] {
		switch key, arg, _ := strings.Cut(word, "="); key {
		case "null":
			f.Null = true
		case "index":
			f.Index = true
		case "unique":
			f.Unique = true
		case "default":
			f.Default = arg
		case "was":
			f.Was = append(f.Was, arg)
		}
	}
	return f
}

// A World is a file, and a connection to it. The test fails if the file ends up with a problem.
type World struct {
	T    *testing.T
	Path string
	Conn *sqlite.Conn
	// Damaged excuses the file from that last check.
	Damaged bool
}

// New makes a world with the given [Types].
func New(t *testing.T, definitions ...string) *World {
	t.Helper()
	w := Open(t, filepath.Join(t.TempDir(), "world.db"))
	testkit.Must(t, w.Conn.Exec("PRAGMA journal_mode = WAL"))
	testkit.Must(t, w.Write(func() error { return migrations.Format(t.Context(), w.Conn) }))
	testkit.Must(t, w.Migrate(Types(definitions...)...))
	return w
}

// Open connects to a file as it is.
func Open(t *testing.T, path string) *World {
	t.Helper()
	conn, err := sqlite.Open(t.Context(), path, sqlite.Create)
	testkit.Must(t, err)
	w := &World{T: t, Path: path, Conn: conn}
	t.Cleanup(func() {
		if !w.Damaged {
			problems, err := verify.Check(context.WithoutCancel(t.Context()), conn)
			if err != nil || len(problems) > 0 {
				t.Errorf("the world ends with problems: %v, %v", problems, err)
			}
		}
		testkit.Must(t, conn.Close())
	})
	return w
}

// Write runs work in a transaction, and commits unless it fails.
func (w *World) Write(work func() error) error {
	err := w.Conn.Begin(w.T.Context())
	if err == nil {
		err = work()
	}
	if err == nil {
		err = sqlite.Retry(w.T.Context(), func() error { return w.Conn.Exec("COMMIT") })
	}
	return errors.Join(err, w.Conn.Rollback())
}

// Change applies whatever edit makes of the stored catalog.
func (w *World) Change(edit func(catalog.Catalog) (catalog.Catalog, error)) error {
	return w.Write(func() error {
		stored, err := catalog.Read(w.T.Context(), w.Conn)
		if err != nil {
			return err
		}
		next, err := edit(slices.Clone(stored))
		if err != nil {
			return err
		}
		return migrations.Apply(w.T.Context(), w.Conn, stored, next)
	})
}

// Migrate brings the file in line with a program's types.
func (w *World) Migrate(program ...*schema.Type) error {
	return w.Change(func(stored catalog.Catalog) (catalog.Catalog, error) {
		return migrations.Reconcile(w.T.Context(), w.Conn, stored, program)
	})
}

// Spawn adds n entities.
func (w *World) Spawn(n int) {
	w.T.Helper()
	testkit.Must(w.T, w.Conn.Exec(`INSERT INTO entities (name)
		WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT ?)
		SELECT NULL FROM n`, value.Int(int64(n))))
}

// Shell runs a script in the stock shell, and returns its lines with spaces between them.
func (w *World) Shell(script string) string {
	w.T.Helper()
	return strings.ReplaceAll(testkit.Shell(w.T, w.Path, script), "\n", " ")
}

// Want fails the test unless [World.Shell] returns want.
func (w *World) Want(script, want string) {
	w.T.Helper()
	if got := w.Shell(script); got != want {
		w.T.Errorf("%s\n got %s\nwant %s", script, got, want)
	}
}

// Dump returns all that the file holds.
func (w *World) Dump() string {
	w.T.Helper()
	return testkit.Shell(w.T, w.Path, ".dump")
}
