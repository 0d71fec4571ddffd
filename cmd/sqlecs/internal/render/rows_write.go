package render

import (
	"bufio"
	"cmp"
	"io"
	"iter"
	"math"

	"github.com/sqlecs/sqlecs/internal/value"
)

// NoLimit is a limit on rows that no query reaches.
const NoLimit = math.MaxInt64

// first yields up to limit rows. It stops without looking for another, which could take long.
func (r *Rows) first(limit int64) iter.Seq[*Row] {
	return func(yield func(*Row) bool) {
		if limit == 0 {
			return
		}
		for row := range r.All() {
			limit--
			if !yield(row) || limit == 0 {
				return
			}
		}
	}
}

// Count returns the number of rows, or limit as soon as there are that many.
func (r *Rows) Count(limit int64) (n int64, err error) {
	switch limit {
	case 0:
	case NoLimit:
		n = int64(r.query.Count(r.tx))
	default:
		for range r.query.All(r.tx) {
			n++
			if n == limit {
				break
			}
		}
	}
	return n, r.tx.Err()
}

// Grid returns up to limit rows, for writing.
func (r *Rows) Grid(limit int64) Grid {
	eachRow := func(visit func([]value.Value) error) error {
		var cells []value.Value
		for row := range r.first(limit) {
			cells = row.AppendCells(cells[:0])
			if err := visit(cells); err != nil {
				return err
			}
		}
		return r.tx.Err()
	}
	return Grid{
		columns:    r.Columns(),
		eachRow:    eachRow,
		writeJSONL: func(w io.Writer) error { return r.writeJSONL(w, limit) },
	}
}

func (r *Rows) writeJSONL(w io.Writer, limit int64) error {
	out := bufio.NewWriterSize(w, 64<<10)
	var line []byte
	for row := range r.first(limit) {
		line = append(row.AppendJSON(line[:0]), '\n')
		if _, err := out.Write(line); err != nil {
			return err
		}
	}
	return cmp.Or(out.Flush(), r.tx.Err())
}
