package sheet

import "slices"

// Options say how to read a table. They are the command's flags. What a zero field would say is found from the content.
type Options struct {
	Delimiter byte
	NoQuotes  bool // a quote in CSV is a character like any other
	HeaderRow int  // the line of the headings; every row below it is then data
	SkipLines []LineRange
	Comment   string   // a row that starts with this is passed over, unless it is the HeaderRow
	Null      []string // the cells that mean null
	Decimal   Reading
	DateOrder Reading

	KeepCommentRows bool // Comment is about the file's syntax, and passes over no row
}

// A LineRange is the lines from First to Last, both included.
type LineRange struct{ First, Last int }

// Skips reports whether SkipLines includes a line.
func (o *Options) Skips(line int) bool {
	return slices.ContainsFunc(o.SkipLines, func(r LineRange) bool { return r.First <= line && line <= r.Last })
}

// filter returns a scan that leaves out skipped lines and comments. CSV needs none, since its scanner must pass over
// them itself: they need not be valid CSV.
func (o *Options) filter(scan Scan) Scan {
	return func(visit func(*Row) error) error {
		return scan(func(r *Row) error {
			isComment := o.Comment != "" && !o.KeepCommentRows && r.Line != o.HeaderRow && r.startsWith(o.Comment)
			if isComment || o.Skips(r.Line) {
				return nil
			}
			return visit(r)
		})
	}
}

// markNulls empties the cells that stand for null.
func (o *Options) markNulls(r *Row) {
	for _, null := range o.Null {
		for i, c := range r.Cells {
			if c.Text == null && c.Kind != Absent {
				r.Cells[i] = Cell{Kind: Null}
			}
		}
	}
}
