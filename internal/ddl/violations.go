package ddl

import (
	"context"
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// A Key identifies a row. Only an edge uses the second number.
type Key [2]int64

// KeyOf reads the key of a type's row from the first columns of a statement.
func KeyOf(kind schema.Kind, row *sqlite.Stmt) Key {
	if kind == schema.Relation {
		return Key{row.Int(0), row.Int(1)}
	}
	return Key{row.Int(0)}
}

// Describe names the row for a message.
func (k Key) Describe(kind schema.Kind) string {
	switch kind {
	case schema.Relation:
		return fmt.Sprintf("edge %d -> %d", k[0], k[1])
	case schema.Resource:
		return fmt.Sprintf("row %d", k[0])
	}
	return fmt.Sprintf("entity %d", k[0])
}

// DuplicatesQuery returns the query for the key and value of each row that has the same value in a field as an earlier row.
func DuplicatesQuery(table string, keys []string, f *schema.Field) string {
	column := names.Quote(f.Name)
	return fmt.Sprintf(`SELECT %s, %s
		FROM (SELECT %[1]s, %[2]s, row_number() OVER (PARTITION BY %[2]s ORDER BY %[1]s) AS _nth
		FROM %[3]s WHERE %[2]s IN (SELECT %[4]s FROM %[3]s GROUP BY %[2]s HAVING count(*) > 1)) WHERE _nth > 1`,
		List(keys), column, names.Quote(table), value.NullForNaN(f, column))
}

// Cycles returns one edge of each cycle in a relation whose sources each have one target. It visits each edge once.
func Cycles(ctx context.Context, conn *sqlite.Conn, t *catalog.Type) ([]Key, error) {
	var sources, targets []int64
	query := "SELECT source, target FROM " + names.Quote(t.Name) + " ORDER BY source"
	err := conn.Each(query, nil, func(row *sqlite.Stmt) error {
		sources = append(sources, row.Int(0))
		targets = append(targets, row.Int(1))
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	// From each edge, follow parents until a root or a visited edge. Meeting an edge of the same walk is a cycle.
	var closing []Key
	walk := make([]int, len(sources)) // the walk, from 1, that first reached each edge
	for start := range sources {
		for at := start; walk[at] == 0; {
			walk[at] = start + 1
			next, ok := slices.BinarySearch(sources, targets[at])
			if !ok {
				break
			}
			if walk[next] == start+1 {
				closing = append(closing, Key{sources[at], targets[at]})
			}
			at = next
		}
	}
	return closing, nil
}
