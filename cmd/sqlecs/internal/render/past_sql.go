package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/internal/ddl"
	"github.com/sqlecs/sqlecs/internal/history"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/store"
)

// PastSQL turns a query's SELECT into one that reads a stored snapshot from the world's file. It puts a WITH in front,
// which hides each table behind its rows as they were. The transaction is a View of that snapshot.
func PastSQL(public *store.Tx, name, sql string) (string, error) {
	tx := (*world.Tx)(public)
	saved := tx.SavedSnapshots()
	at := slices.IndexFunc(saved, func(info history.Info) bool { return info.Name == name })
	if at < 0 {
		return "", cmp.Or(tx.Err(), fmt.Errorf("snapshot %q has been dropped", name))
	}
	snapshot := saved[at]
	var tables []string
	if strings.Contains(sql, ddl.Entities) {
		tables = append(tables, pastTable(ddl.EntityHistory(), snapshot.ID))
	}
	for _, def := range tx.Schema().Types() {
		if !strings.Contains(sql, names.Quote(def.Name)) { // a table too many would do no harm
			continue
		}
		t, err := tx.Table(def.Name)
		if err != nil {
			return "", err
		}
		tx.Exists(t, world.Key{From: 1}) // which fails if the type's history cannot be read exactly
		tables = append(tables, pastTable(ddl.HistoryOf(t.Type), snapshot.ID))
	}
	with := strings.Join(tables, ",\n")
	if rest, ok := strings.CutPrefix(sql, "WITH RECURSIVE "); ok {
		return "WITH RECURSIVE " + with + ",\n" + rest, tx.Err()
	}
	return "WITH " + with + "\n" + sql, tx.Err()
}

// pastTable returns a table as of a snapshot, for a WITH. A row is as its first record from that snapshot on has it,
// or else as it is now. SQLite takes the other columns of a group from the record that min chooses.
func pastTable(h ddl.History, snapshot int64) string {
	var columns, sameKey []string
	for _, key := range h.Keys {
		columns = append(columns, key)
		sameKey = append(sameKey, fmt.Sprintf("_old.%s = _row.%s", key, key))
	}
	for _, name := range h.LiveValues {
		columns = append(columns, names.Quote(name))
	}
	live := names.Quote(h.Live)
	keys := strings.Join(h.Keys, ", ")
	since := fmt.Sprintf("snapshot IN (SELECT id FROM ecs_snapshots WHERE id >= %d)", snapshot)
	return fmt.Sprintf(`%s (%s) AS (
  SELECT %s, %s FROM main.%s AS _row
  WHERE NOT EXISTS (SELECT 1 FROM %s AS _old WHERE %s AND %s)
  UNION ALL
  SELECT %s, %s FROM (SELECT min(snapshot), * FROM %s WHERE %s GROUP BY %s) WHERE present)`,
		live, strings.Join(columns, ", "),
		ddl.OfRow(h.Keys), ddl.OfRow(h.LiveValues), live,
		h.Name, since, strings.Join(sameKey, " AND "),
		keys, strings.Join(h.Values, ", "), h.Name, since, keys)
}
