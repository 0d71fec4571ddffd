package world

import (
	"strings"
	"sync"

	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
)

// bulkStatement is one statement in a few sizes. Many rows to a statement is several times faster than one,
// and a few fixed sizes keep the number of statements to compile small.
type bulkStatement struct {
	width int
	sizes []int
	texts []func() string
}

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

// A rowQueue gathers the parameters of a manyRows.
type rowQueue struct {
	*bulkStatement
	conn   *sqlite.Conn
	values []value.Value
}

// push adds one row's parameters, if they are not there already, and runs the statement when there are enough.
func (q *rowQueue) push(values ...value.Value) error {
	q.values = append(q.values, values...)
	if len(q.values) < q.sizes[0]*q.width {
		return nil
	}
	return q.flush()
}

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
