package render

import (
	"fmt"
	"strings"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/terminal"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/store"
)

// Plan returns SQLite's plan for a SELECT as SQL comments, so that the two can go to a shell together.
func Plan(tx *store.Tx, sql string) (string, error) {
	conn := (*world.Tx)(tx).Conn()
	if conn == nil {
		return "", tx.Err()
	}
	var b strings.Builder
	b.WriteString("-- QUERY PLAN\n")
	depths := map[int64]int{}
	err := conn.Each("EXPLAIN QUERY PLAN "+sql, nil, func(row *sqlite.Stmt) error {
		step := row.Int(0)
		parent := row.Int(1)
		detail := row.Column(3).Text()
		depths[step] = depths[parent] + 1
		fmt.Fprintf(&b, "-- %s%s\n", strings.Repeat("  ", depths[step]), terminal.Escape(detail))
		return nil
	})
	return b.String(), err
}
