package main

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/table"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
)

// csvUsage starts the usage of each flag that only a CSV file takes.
const csvUsage = "CSV: "

var readings = map[string]sheet.Reading{
	"point": sheet.Point, "comma": sheet.Comma, "dmy": sheet.DayFirst, "mdy": sheet.MonthFirst,
}

// csvFlags are the flags of import that say how to read a sheet.
type csvFlags struct {
	set                                     *pflag.FlagSet
	table                                   table.Options
	key, from, to                           string
	links                                   []string
	encoding, delimiter, decimal, dateOrder string
}

func (c *csvFlags) register(cmd *cobra.Command) {
	f := cmd.Flags()
	c.set = f
	f.StringVar(&c.table.Component, "component", "", csvUsage+"the `NAME` of the rows' component, if not the file's")
	f.StringVar(&c.key, "key", "", csvUsage+"the `COLUMN[:PREFIX]` that names each row's entity, as PREFIX/cell")
	f.StringArrayVar(&c.links, "link", nil, csvUsage+"a column of edges, as `RELATION=COLUMN[:PREFIX]`; repeatable")
	f.BoolVar(&c.table.Prune, "prune", false, csvUsage+"despawn the entities of the key's prefix that the file lacks")
	f.StringVar(&c.table.Relation, "relation", "", csvUsage+"the rows are edges of the relation `NAME`")
	f.StringVar(&c.from, "from", "", csvUsage+"the `COLUMN[:PREFIX]` that names each edge's source")
	f.StringVar(&c.to, "to", "", csvUsage+"the `COLUMN[:PREFIX]` that names each edge's target")
	f.StringVar(&c.delimiter, "delimiter", "", csvUsage+"the `CHAR` between cells, or tab")
	f.IntVar(&c.table.HeaderRow, "header-row", 0, csvUsage+"the `LINE` that holds the headings")
	choiceVar(cmd, &c.decimal, "decimal", csvUsage+"the mark before a fraction", "point", "comma")
	choiceVar(cmd, &c.dateOrder, "date-order", csvUsage+"whether day or month comes first", "dmy", "mdy")
	f.StringVar(&c.encoding, "encoding", "", "the `NAME` of the files' encoding, such as windows-1251 or shift_jis")
}

func (c *csvFlags) options() (o table.Options, in input.Options, err error) {
	o = c.table
	o.Key = parseKey(c.key)
	o.From = parseKey(c.from)
	o.To = parseKey(c.to)
	o.Decimal = readings[c.decimal]
	o.DateOrder = readings[c.dateOrder]
	for _, link := range c.links {
		relation, key, _ := strings.Cut(link, "=")
		if relation == "" || parseKey(key).Column == "" {
			return o, in, usagef("--link %q: write it as RELATION=COLUMN or RELATION=COLUMN:PREFIX", link)
		}
		o.Links = append(o.Links, table.Link{Relation: relation, Key: parseKey(key)})
	}
	for name, key := range map[string]table.Key{"key": o.Key, "from": o.From, "to": o.To} {
		if c.set.Changed(name) && key.Column == "" {
			return o, in, usagef("--%s needs a column", name)
		}
	}
	switch {
	case o.Relation != "" && (o.Component != "" || c.key != "" || len(o.Links) > 0):
		err = usagef("with --relation each row is an edge, so --component, --key and --link do not apply")
	case o.Relation == "" && c.from+c.to != "":
		err = usagef("--from and --to need --relation")
	case o.Prune && o.Key.Prefix == "":
		err = usagef("--prune needs --key COLUMN:PREFIX, to know which entities are the file's")
	case c.set.Changed("header-row") && o.HeaderRow < 1:
		err = usagef("--header-row counts lines from 1")
	case c.set.Changed("delimiter"):
		o.Delimiter, err = parseDelimiter(c.delimiter)
	}
	if err == nil && c.encoding != "" {
		in.Encoding, err = parseEncoding(c.encoding)
	}
	return o, in, err
}

// checkUsed refuses a flag that no file would heed.
func (c *csvFlags) checkUsed(files []*input.File) (err error) {
	if slices.ContainsFunc(files, func(f *input.File) bool { return f.Format == input.CSV }) {
		return nil
	}
	c.set.Visit(func(f *pflag.Flag) {
		switch {
		case !strings.HasPrefix(f.Usage, csvUsage):
		case files[0].Size == 0:
			err = fmt.Errorf("%s has no headings", files[0].Name)
		default:
			err = fmt.Errorf("--%s is for CSV, which %s does not seem to be; if it is, add --format csv", f.Name, files[0].Name)
		}
	})
	return err
}

func parseKey(text string) table.Key {
	i := strings.LastIndexByte(text, ':')
	if i < 0 {
		return table.Key{Column: text}
	}
	return table.Key{Column: text[:i], Prefix: text[i+1:]}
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

func parseEncoding(name string) (encoding.Encoding, error) {
	e, err := htmlindex.Get(name)
	if err != nil {
		return nil, usagef("--encoding %q is unknown; use a name such as utf-8, utf-16, windows-1250 or shift_jis", name)
	}
	if canonical, _ := htmlindex.Name(e); canonical == "utf-8" {
		return input.UTF8, nil
	}
	return e, nil
}
