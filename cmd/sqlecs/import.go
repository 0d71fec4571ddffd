package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/ark"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/table"
	"github.com/sqlecs/sqlecs/internal/transfer/ingest"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
	"github.com/sqlecs/sqlecs/internal/transfer/lines"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/store"
)

var policies = map[string]ingest.Policy{"error": ingest.Refuse, "keep": ingest.Keep, "replace": ingest.Replace}

type importer struct {
	format, encoding, onConflict string
	append, dryRun               bool
	table                        tableFlags
}

func importCommand() *cobra.Command {
	c := &importer{onConflict: "error"}
	cmd := &cobra.Command{
		Use:   "import WORLD FILE...",
		Short: "Read JSON Lines, tables or Ark saves into a world",
		Long: `Read JSON Lines, tables or Ark saves, gzipped or not, into a world, which is created if it is missing.
A table is CSV, an .xlsx workbook, or JSON: an array of objects, an object of objects, or objects one a line.
All the files are one transaction, and may refer to each other. - is standard input.`,
		Example: `  sqlecs import w.db harbor.jsonl
  sqlecs import w.db goods.csv --key id:goods --link made_from=input:goods --on-conflict replace --prune
  sqlecs import w.db game.xlsx --sheet Monsters --component monster --skip-lines 2 --type code=string
  sqlecs import w.db sells.csv --relation sells --from port:port --to goods:goods
  sqlecs export a.db --query 'leaving' | sqlecs import b.db - --append`,
		Args: operands,
		RunE: c.run,
	}
	choiceVar(cmd, &c.format, "format", "the files' format, if not what they look like", "jsonl", "csv", "json", "xlsx", "ark")
	cmd.Flags().StringVar(&c.encoding, "encoding", "", "the `NAME` of the files' encoding, such as windows-1251 or shift_jis")
	choiceVar(cmd, &c.onConflict, "on-conflict", "what to do if file and world disagree", "error", "keep", "replace")
	cmd.Flags().BoolVar(&c.append, "append", false, "give every entity of a file a new id")
	cmd.Flags().BoolVar(&c.dryRun, "dry-run", false, "say what would change, and change nothing")
	c.table.register(cmd)
	return cmd
}

func (c *importer) run(cmd *cobra.Command, args []string) error {
	tableOptions, err := c.table.options()
	if err != nil {
		return err
	}
	if c.append && tableOptions.Prune {
		return usagef("--prune would despawn the existing entities that --append keeps; use one of them")
	}
	tableOptions.World = args[0]
	tableOptions.Shared = len(args) > 2
	inputOptions := input.Options{Format: input.Format(c.format)}
	if inputOptions.Encoding, err = parseEncoding(c.encoding); err != nil {
		return err
	}
	files, err := openFiles(cmd, args[1:], inputOptions)
	defer closeFiles(files)
	if err != nil {
		return err
	}
	if err := c.table.checkUsed(files); err != nil {
		return err
	}
	options := ingest.Options{
		OnConflict: policies[c.onConflict], Append: c.append,
		Advice: "choose with --on-conflict keep or --on-conflict replace, or give the file's entities new ids with --append",
	}
	if c.append || tableOptions.Key.Column != "" || tableOptions.Relation != "" {
		options.Advice = "choose with --on-conflict keep or --on-conflict replace"
	}
	var report ingest.Report
	bar := newProgress(cmd)
	importFiles := func(tx *store.Tx) (err error) {
		sources := make([]ingest.Source, len(files))
		for i, f := range files {
			f.Progress = func(offset int64) { bar.show(f.Name, offset, f.Size) }
			sources[i] = sourceFor(f, tableOptions)
		}
		report, err = ingest.Run((*world.Tx)(tx), options, sources...)
		if err == nil && c.dryRun {
			return errDryRun
		}
		return err
	}
	ctx := cmd.Context()
	err = sparingFormat(ctx, args[0], c.dryRun, func(path string) error { return updateOrCreate(ctx, path, importFiles) })
	bar.clear()
	switch {
	case err == nil:
		c.printReport(cmd, &report)
	case errors.Is(err, lines.ErrNotALine):
		err = fmt.Errorf("%w (if the file is a table of plain objects, use --format json)", err)
	case errors.Is(err, store.ErrNoEntity) && len(tableOptions.Links) > 0:
		err = fmt.Errorf("%w; if the cell means no link, pass it to --null, and if it lacks the name's prefix, give that "+
			"as in --link RELATION=COLUMN:PREFIX", err)
	}
	return err
}

// parseEncoding returns the encoding with a name, or nil for no name.
func parseEncoding(name string) (encoding.Encoding, error) {
	if name == "" {
		return nil, nil
	}
	e, err := htmlindex.Get(name)
	if err != nil {
		return nil, usagef("--encoding %q is unknown; use a name such as utf-8, utf-16, windows-1250 or shift_jis", name)
	}
	if e == unicode.UTF8 {
		return input.UTF8, nil
	}
	return e, nil
}

// sourceFor returns the reader for a file's format.
func sourceFor(f *input.File, o table.Options) ingest.Source {
	switch f.Format {
	case input.CSV, input.JSON, input.XLSX:
		o.Unnamed = f.Name == standardInput || isDescriptor(f.Name)
		return table.NewSource(f, o)
	case input.Ark:
		return ark.NewSource(f, arkRules(o)...)
	}
	return lines.Source{File: f}
}

// isDescriptor reports whether a path stands for a file that is open already, as a shell's <(…) does.
func isDescriptor(path string) bool {
	return slices.Contains([]string{"/dev", "/dev/fd", "/proc/self/fd"}, filepath.Dir(path))
}

// printReport says what was done. It lists inferred types in full, so that a wrong guess is seen at once.
func (c *importer) printReport(cmd *cobra.Command, r *ingest.Report) {
	for _, note := range r.Notes {
		notef(cmd, "%s", note)
	}
	for _, t := range r.Inferred {
		fields := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = f.Name + " " + value.TypeName(&f)
		}
		notef(cmd, "%s", strings.TrimSuffix(fmt.Sprintf("new %s %s: %s", t.Kind, t.Name, strings.Join(fields, ", ")), ": "))
	}
	summary := fmt.Appendf(nil, "rows: %d added, %d changed, %d left unchanged", r.Added, r.Changed, r.Left)
	for _, count := range []struct {
		n      int
		format string
	}{
		{r.Removed, ", %d removed"}, {r.Created, "; entities created: %d"}, {r.Renamed, "; entities named anew: %d"},
		{r.Despawned, "; entities despawned: %d"}, {r.Kept, "; conflicts settled for the world: %d"},
	} {
		if count.n > 0 {
			summary = fmt.Appendf(summary, count.format, count.n)
		}
	}
	if c.dryRun {
		summary = append(summary, " (dry run: nothing was written)"...)
	}
	notef(cmd, "%s", summary)
}

const standardInput = "standard input"

// openFiles returns the files that it has opened, even with an error.
func openFiles(cmd *cobra.Command, paths []string, o input.Options) (files []*input.File, err error) {
	for i, path := range paths {
		if path == "-" && slices.Contains(paths[:i], path) {
			return files, usagef("standard input can be read only once")
		}
		f, err := openFile(cmd, path, o)
		if err != nil {
			return files, err
		}
		files = append(files, f)
		if f.Size == 0 {
			notef(cmd, "%s is empty", f.Name)
		}
	}
	return files, nil
}

func openFile(cmd *cobra.Command, path string, o input.Options) (*input.File, error) {
	return await(cmd.Context(), func() (*input.File, error) {
		if path == "-" {
			return input.Read(cmd.Context(), standardInput, cmd.InOrStdin(), o)
		}
		return input.Open(cmd.Context(), path, o)
	})
}

func closeFiles(files []*input.File) {
	for _, f := range files {
		_ = f.Close() // it was only read
	}
}
