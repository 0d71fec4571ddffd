package world

import (
	"strings"
	"sync"

	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
)

// A bulkStatement is one SQL statement in a few sizes, such as an INSERT of 128, 16, 2 or 1 rows. Writing many rows
// with one statement is several times faster than one at a time, and having only a few sizes keeps down the number of
// statements to compile.
type bulkStatement struct {
	width int
	sizes []int
	texts []func() string
}

// newBulkStatement returns the statement whose text is head, then the parameters of each row with between separating
// the rows, and then tail. A row has width parameters.
func newBulkStatement(width int, head, between, tail string) *bulkStatement {
	const mostRows, mostParameters = 128, 4096
	m := &bulkStatement{width: width}
	row := strings.Repeat("?, ", width-1) + "?"
	for n := max(1, min(mostRows, mostParameters/width)); ; n = max(1, n/8) {
		rows := n
		m.sizes = append(m.sizes, rows)
		m.texts = append(m.texts, sync.OnceValue(func() string { return head + strings.Repeat(row+between, rows-1) + row + tail }))
		if n == 1 {
			return m
		}
	}
}

// A rowQueue gathers rows for a bulkStatement, and runs the statement whenever it has enough for the largest size.
type rowQueue struct {
	*bulkStatement
	conn   *sqlite.Conn
	values []value.Value
}

// push adds the parameters of one row. A caller may instead append them to q.values, and pass none.
func (q *rowQueue) push(values ...value.Value) error {
	q.values = append(q.values, values...)
	if len(q.values) < q.sizes[0]*q.width {
		return nil
	}
	return q.flush()
}

// flush runs the statement for all the rows that are waiting, in the largest sizes that fit.
func (q *rowQueue) flush() error {
	values := q.values
	q.values = q.values[:0]
	for i, rows := range q.sizes {
		for n := rows * q.width; len(values) >= n; values = values[n:] {
			if err := q.conn.Exec(q.texts[i](), values[:n]...); err != nil {
				return err
			}
		}
	}
	return nil
}
