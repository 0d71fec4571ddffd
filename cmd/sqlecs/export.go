package main

import (
	"compress/gzip"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/operand"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/table"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/terminal"
	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/transfer/lines"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/store"
)

type exporter struct{ output, query, format, typeName string }

func exportCommand() *cobra.Command {
	c := &exporter{format: "jsonl"}
	cmd := &cobra.Command{
		Use:   "export WORLD",
		Short: "Write a world as JSON Lines, or one type's table as CSV",
		Example: `  sqlecs export w.db -o world.jsonl
  sqlecs export w.db --query 'child_of+(0, @harbor)'
  sqlecs export w.db --format csv --type health`,
		Args: operands,
		RunE: c.run,
	}
	cmd.Flags().StringVarP(&c.output, "output", "o", "", "write to `FILE`, whole or not at all; gzipped if it is .gz")
	cmd.Flags().StringVar(&c.query, "query", "", "only the entities of `QUERY`'s target 0, and the edges among them")
	choiceVar(cmd, &c.format, "format", "the format", "jsonl", "csv")
	cmd.Flags().StringVar(&c.typeName, "type", "", "the `TYPE` whose table to write as CSV")
	return cmd
}

func (c *exporter) run(cmd *cobra.Command, args []string) (err error) {
	if (c.format == "csv") != (c.typeName != "") {
		return usagef("--format csv and --type go together: a CSV file is one type's table")
	}
	if c.query, err = readQuery(cmd, c.query); err != nil {
		return err
	}
	export := func(out io.Writer) error {
		shown := terminal.Is(out)
		bar := newProgress(cmd)
		if c.output != "" && !shown { // a pager at the end of a pipe would share the terminal
			out = io.MultiWriter(out, bar)
		}
		defer bar.clear()
		return view(cmd.Context(), args[0], func(tx *store.Tx) error { return c.write(tx, out, shown) })
	}
	if c.output == "" || c.output == "-" {
		return export(cmd.OutOrStdout())
	}
	if err := checkOutput(c.output, args[0]); err != nil {
		return err
	}
	return replaceFile(c.output, world.CopyMode(args[0]), func(out io.Writer) error {
		if !strings.EqualFold(filepath.Ext(c.output), ".gz") {
			return export(out)
		}
		z := gzip.NewWriter(out)
		if err := export(z); err != nil {
			return err
		}
		return z.Close()
	})
}

func (c *exporter) write(tx *store.Tx, out io.Writer, shown bool) error {
	var chosen func(store.Entity) bool
	if c.query != "" {
		q, err := operand.Query(tx, c.query)
		if err != nil {
			return err
		}
		var set column.Set
		for _, e := range q.Entities(tx) {
			set.Add(e)
		}
		chosen = set.Has
	}
	if c.format == "jsonl" {
		return lines.Write((*world.Tx)(tx), out, chosen)
	}
	w := sheet.NewWriter(out)
	w.Terminal = shown
	return table.Write((*world.Tx)(tx), w, c.typeName, chosen)
}

// checkOutput refuses to put text in the place of any database, or of a file that SQLite keeps beside one.
// It must run before the world is opened, as closing a file drops the locks that the process has on it.
func checkOutput(output, worldPath string) error {
	output = followLinks(output)
	worldPath = followLinks(worldPath)
	database := output
	for _, suffix := range []string{"-wal", "-shm", "-journal"} {
		database = strings.TrimSuffix(database, suffix)
	}
	if output == worldPath || isDatabase(output) || isDatabase(database) {
		return fmt.Errorf("%s is a database or a part of one, and an export never replaces that; choose another name", output)
	}
	return nil
}

func isDatabase(path string) bool {
	const magic = "SQLite format 3\x00"
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	head, _ := io.ReadAll(io.LimitReader(f, int64(len(magic)))) // what cannot be read is not known to be one
	return string(head) == magic
}

func followLinks(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// replaceFile puts what write gives at path, all of it or none. A device, a pipe or a descriptor is simply
// added to: /dev/stdout may lead to a log that the shell has opened with >>. A new file gets mode, less the umask,
// and one that is replaced keeps its own.
func replaceFile(path string, mode fs.FileMode, write func(io.Writer) error) error {
	old, err := os.Stat(path)
	if err == nil && (!old.Mode().IsRegular() || isDescriptor(path)) {
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(f), f.Close())
	}
	path = followLinks(path)
	temp := filepath.Join(filepath.Dir(path), ".sqlecs-"+rand.Text())
	if old != nil {
		mode = old.Mode().Perm()
	}
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write %s: %w", path, failure.Err)
	}
	defer os.Remove(temp)
	if old != nil {
		err = f.Chmod(mode) // whatever the umask
	}
	if err == nil {
		err = write(f)
	}
	if err == nil {
		err = f.Sync()
	}
	if err := errors.Join(err, f.Close()); err != nil {
		if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Path == temp {
			return fmt.Errorf("cannot write %s: %w", path, failure.Err)
		}
		return err
	}
	return os.Rename(temp, path)
}
