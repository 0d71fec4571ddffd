package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/ark"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/table"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
	"github.com/sqlecs/sqlecs/schema"
)

// A scope is the formats that a flag applies to.
type scope struct {
	label   string // it starts the flag's usage, which is also how checkUsed knows the flag's scope
	formats []input.Format
}

var (
	forTables     = scope{"tables", []input.Format{input.CSV, input.JSON, input.XLSX}}
	forTablesArk  = scope{"tables and Ark saves", []input.Format{input.CSV, input.JSON, input.XLSX, input.Ark}}
	forCSV        = scope{"CSV", []input.Format{input.CSV}}
	forGrids      = scope{"CSV and workbooks", []input.Format{input.CSV, input.XLSX}}
	forContainers = scope{"workbooks and JSON tables", []input.Format{input.XLSX, input.JSON}}

	scopes = []scope{forTables, forTablesArk, forCSV, forGrids, forContainers}
)

// usage returns the usage of a flag in the scope.
func (s scope) usage(text string) string { return s.label + ": " + text }

var readings = map[string]sheet.Reading{
	"point": sheet.Point, "comma": sheet.Comma, "dmy": sheet.DayFirst, "mdy": sheet.MonthFirst,
}

// tableFlags are the flags of import that say how to read a table, and what it means.
type tableFlags struct {
	set   *pflag.FlagSet
	table table.Options // the flags that need no parsing

	key, from, to                        string
	links, types, fields, skipLines      []string
	delimiter, quote, decimal, dateOrder string
}

func (c *tableFlags) register(cmd *cobra.Command) {
	f := cmd.Flags()
	c.set = f
	o := &c.table

	// What the rows are.
	f.StringVar(&o.Component, "component", "", forTables.usage("the `NAME` of the rows' component, if not the file's"))
	f.StringVar(&c.key, "key", "", forTables.usage("the `COLUMN[:PREFIX]` that names each row's entity, as PREFIX/cell"))
	f.StringArrayVar(&c.links, "link", nil, forTables.usage("a column of edges, as `RELATION=COLUMN[:PREFIX]`; repeatable"))
	f.BoolVar(&o.Prune, "prune", false, forTables.usage("despawn the entities of the key's prefix that the file lacks"))
	f.StringVar(&o.Relation, "relation", "", forTables.usage("the rows are edges of the relation `NAME`"))
	f.StringVar(&c.from, "from", "", forTables.usage("the `COLUMN[:PREFIX]` that names each edge's source"))
	f.StringVar(&c.to, "to", "", forTables.usage("the `COLUMN[:PREFIX]` that names each edge's target"))

	// Where the columns go.
	f.StringArrayVar(&c.types, "type", nil, forTables.usage("a new field's type, as `COLUMN=TYPE`; repeatable"))
	f.StringArrayVar(&c.fields, "field", nil,
		forTablesArk.usage("where a column goes, as `COLUMN=[COMPONENT.]FIELD`; repeatable"))
	f.BoolVar(&o.Split, "split", false, forTables.usage("send a heading such as health.hp to that component"))

	// What to pass over.
	f.StringArrayVar(&o.Ignore, "ignore", nil, forTablesArk.usage("pass over a `COLUMN`; repeatable"))
	f.StringSliceVar(&c.skipLines, "skip-lines", nil, forTables.usage("pass over the rows on these `LINES`, such as 2-4,9"))
	f.StringVar(&o.Comment, "comment", "", forTables.usage("pass over the rows that start with `PREFIX`"))
	f.BoolVar(&o.SkipEmptyKeys, "skip-empty-keys", false, forTables.usage("pass over the rows whose key is empty"))

	// How to read the file.
	f.StringVar(&o.Sheet, "sheet", "", forContainers.usage("the `NAME` of the sheet, or the key that holds the table"))
	f.IntVar(&o.HeaderRow, "header-row", 0, forGrids.usage("the `LINE` that holds the headings"))
	f.StringVar(&c.delimiter, "delimiter", "", forCSV.usage("the `CHAR` between cells, or tab"))
	choiceVar(cmd, &c.quote, "quote", forCSV.usage("whether double quotes enclose cells"), "double", "none")
	f.StringArrayVar(&o.Null, "null", nil, forTables.usage("read a cell that is `TEXT` as null; repeatable"))
	choiceVar(cmd, &c.decimal, "decimal", forTables.usage("the mark before a fraction"), "point", "comma")
	choiceVar(cmd, &c.dateOrder, "date-order", forTables.usage("whether day or month comes first"), "dmy", "mdy")
}

// options parses the flags, and checks that they go together.
func (c *tableFlags) options() (o table.Options, err error) {
	o = c.table
	o.Key = parseKey(c.key)
	if o.Key.Column == "" && o.Key.Prefix != "" {
		o.Key.Column = sheet.NameHeading
	}
	o.From = parseKey(c.from)
	o.To = parseKey(c.to)
	o.NoQuotes = c.quote == "none"
	o.Decimal = readings[c.decimal]
	o.DateOrder = readings[c.dateOrder]
	if o.Links, err = parseEach(c.links, parseLink); err != nil {
		return o, err
	}
	if o.Types, err = parseEach(c.types, parseColumnType); err != nil {
		return o, err
	}
	if o.Fields, err = parseEach(c.fields, parseDestination); err != nil {
		return o, err
	}
	if o.SkipLines, err = parseEach(c.skipLines, parseLineRange); err != nil {
		return o, err
	}
	if c.set.Changed("delimiter") {
		if o.Delimiter, err = parseDelimiter(c.delimiter); err != nil {
			return o, err
		}
	}
	return o, c.check(&o)
}

func (c *tableFlags) check(o *table.Options) error {
	for _, flag := range []struct{ name, text, needs string }{
		{"key", o.Key.Column, "column"}, {"from", o.From.Column, "column"}, {"to", o.To.Column, "column"},
		{"comment", o.Comment, "prefix"}, {"sheet", o.Sheet, "name"},
	} {
		if c.set.Changed(flag.name) && flag.text == "" {
			return usagef("--%s needs a %s", flag.name, flag.needs)
		}
	}
	switch {
	case o.Relation != "" && (o.Component != "" || c.key != "" || len(o.Links) > 0):
		return usagef("with --relation each row is an edge, so --component, --key and --link do not apply")
	case o.Relation == "" && c.from+c.to != "":
		return usagef("--from and --to need --relation")
	case o.Prune && o.Key.Prefix == "":
		return usagef("--prune needs --key COLUMN:PREFIX, to know which entities are the file's")
	case o.SkipEmptyKeys && c.key == "" && o.Relation == "":
		return usagef("--skip-empty-keys needs --key or --relation")
	case c.set.Changed("header-row") && o.HeaderRow < 1:
		return usagef("--header-row counts lines from 1")
	case o.Skips(o.HeaderRow):
		return usagef("--skip-lines includes line %d, which --header-row says holds the headings", o.HeaderRow)
	}
	return nil
}

// checkUsed refuses a flag that applies to none of the files.
func (c *tableFlags) checkUsed(files []*input.File) (err error) {
	c.set.Visit(func(flag *pflag.Flag) {
		i := slices.IndexFunc(scopes, func(s scope) bool { return strings.HasPrefix(flag.Usage, s.usage("")) })
		if i < 0 || slices.ContainsFunc(files, func(f *input.File) bool { return slices.Contains(scopes[i].formats, f.Format) }) {
			return
		}
		switch f := files[0]; {
		case f.Size == 0:
			err = fmt.Errorf("%s has no headings", f.Name)
		case f.Format == input.JSONL:
			err = fmt.Errorf("--%s is for %s, and %s seems to be the lines of a world; if it is a table, add --format json or "+
				"--format csv", flag.Name, scopes[i].label, f.Name)
		default:
			err = fmt.Errorf("--%s is for %s, and %s was read as %s; --format names another format",
				flag.Name, scopes[i].label, f.Name, f.Format)
		}
	})
	return err
}

// arkRules returns --field and --ignore as they apply to the keys of an Ark save.
func arkRules(o table.Options) (rules []ark.Rule) {
	for _, d := range o.Fields {
		rules = append(rules, ark.Rule{Key: d.Column, Type: d.Component, Field: d.Field})
	}
	for _, key := range o.Ignore {
		rules = append(rules, ark.Rule{Key: key})
	}
	return rules
}

// parseEach parses every value of a repeatable flag.
func parseEach[T any](texts []string, parse func(string) (T, error)) ([]T, error) {
	parsed := make([]T, len(texts))
	for i, text := range texts {
		var err error
		if parsed[i], err = parse(text); err != nil {
			return nil, err
		}
	}
	return parsed, nil
}

// cutLast splits text at the last mark, since the column's heading before it may hold that mark too.
func cutLast(text string, mark byte) (before, after string) {
	i := strings.LastIndexByte(text, mark)
	if i < 0 {
		return text, ""
	}
	return text[:i], text[i+1:]
}

func parseKey(text string) table.Key {
	column, prefix := cutLast(text, ':')
	return table.Key{Column: column, Prefix: prefix}
}

func parseLink(text string) (table.Link, error) {
	relation, key, _ := strings.Cut(text, "=")
	link := table.Link{Relation: relation, Key: parseKey(key)}
	if relation == "" || link.Column == "" {
		return link, usagef("--link %q: write it as RELATION=COLUMN or RELATION=COLUMN:PREFIX", text)
	}
	return link, nil
}

func parseColumnType(text string) (table.ColumnType, error) {
	column, typeName := cutLast(text, '=')
	typeName, null := strings.CutSuffix(typeName, "?")
	t := table.ColumnType{Column: column, Type: schema.FieldType(typeName), Null: null}
	if column == "" || typeName == "" {
		return t, usagef("--type %q: write it as COLUMN=TYPE, as in hp=int32", text)
	}
	trial := schema.Type{Kind: schema.Component, Name: "trial", Fields: []schema.Field{{Name: "trial", Type: t.Type}}}
	if trial.Err() != nil {
		return t, usagef("--type %q: the types are bool, int8 to int64, uint8 to uint64, float32, float64, string, bytes, "+
			"time, entity, entities and json", text)
	}
	return t, nil
}

func parseDestination(text string) (table.Destination, error) {
	column, field := cutLast(text, '=')
	d := table.Destination{Column: column, Field: field}
	if component, field, qualified := strings.Cut(field, "."); qualified {
		d.Component = component
		d.Field = field
	}
	if column == "" || d.Field == "" || strings.HasPrefix(field, ".") {
		return d, usagef("--field %q: write it as COLUMN=FIELD or COLUMN=COMPONENT.FIELD", text)
	}
	if err := names.Check(d.Field); err != nil {
		return d, usagef("--field %q: %w", text, err)
	}
	return d, nil
}

// parseLineRange reads 9, 2-4, or 100- for that line and all after it.
func parseLineRange(text string) (sheet.LineRange, error) {
	from, to, isRange := strings.Cut(text, "-")
	first, _ := strconv.Atoi(strings.TrimSpace(from)) // what is not a number gives 0, which is refused below
	last, _ := strconv.Atoi(strings.TrimSpace(to))
	if !isRange {
		last = first
	} else if to == "" {
		last = math.MaxInt
	}
	if first < 1 || last < first {
		return sheet.LineRange{}, usagef("--skip-lines %q: give lines from 1 up and ranges of them, as in 2-4,9", text)
	}
	return sheet.LineRange{First: first, Last: last}, nil
}

func parseDelimiter(text string) (byte, error) {
	if text == "tab" || text == `\t` {
		return '\t', nil
	}
	if len(text) != 1 || text[0] > unicode.MaxASCII || strings.ContainsAny(text, "\"\r\n\x00") {
		return 0, usagef("--delimiter %q: give one ASCII character other than a quote, or tab", text)
	}
	return text[0], nil
}
