package verify

import (
	"fmt"
	"strings"

	"github.com/sqlecs/sqlecs/internal/ddl"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// row returns the WHERE clause for one row, and its arguments.
func (t table) row(key ddl.Key) (string, []value.Value) {
	args := []value.Value{value.Int(key[0]), value.Int(key[1])}
	return " WHERE " + strings.Join(t.keys, " = ? AND ") + " = ?", args[:len(t.keys)]
}

// record keeps history right before a row is written.
func (t table) record(key ddl.Key) error { return t.audit.record(t.history, key) }

// update runs assignments, which may take arguments, on one row.
func (t table) update(key ddl.Key, assignments string, args ...value.Value) error {
	if err := t.record(key); err != nil {
		return err
	}
	where, keys := t.row(key)
	return t.audit.conn.Exec("UPDATE "+t.quoted+" SET "+assignments+where, append(args, keys...)...)
}

// stamp logs a change to a row, and sets some of its tick columns to a new tick.
func (t table) stamp(key ddl.Key, columns ...string) error {
	if err := t.audit.logChange(t.ID, key[:len(t.keys)]...); err != nil {
		return err
	}
	const now = " = (SELECT tick FROM ecs_world)"
	return t.update(key, strings.Join(columns, now+", ")+now)
}

// logRemoval logs that a row has gone.
func (t table) logRemoval(key ddl.Key) error {
	if err := t.audit.logChange(t.ID, key[:len(t.keys)]...); err != nil || !t.Is(schema.Tracked) {
		return err
	}
	return t.audit.conn.Exec("INSERT OR IGNORE INTO ecs_removed SELECT ?, tick, ?, ? FROM ecs_world",
		value.Int(t.ID), value.Int(key[0]), value.Int(key[1]))
}

func (t table) repairByRemoving(key ddl.Key) repair {
	return func() (string, error) {
		if err := t.record(key); err != nil {
			return "", err
		}
		where, args := t.row(key)
		var values []string
		query := fmt.Sprintf("DELETE FROM %s%s RETURNING %s", t.quoted, where, ddl.List(ddl.Columns(t.Type)))
		err := t.audit.conn.Each(query, args, func(row *sqlite.Stmt) error {
			for i, f := range t.Fields {
				values = append(values, f.Name+" = "+value.Literal(row.Column(len(t.keys)+i)))
			}
			return nil
		})
		if err != nil {
			return "", err
		}
		if values == nil {
			return "removed it", t.logRemoval(key)
		}
		return "removed it (" + strings.Join(values, ", ") + ")", t.logRemoval(key)
	}
}

func (t table) repairBySetting(key ddl.Key, f *schema.Field, old, v value.Value) repair {
	return func() (string, error) {
		v = value.ToSQL(f, v)
		if err := t.update(key, names.Quote(f.Name)+" = ?", v); err != nil {
			return "", err
		}
		return fmt.Sprintf("changed it from %s to %s", value.Literal(old), value.Literal(v)), t.stamp(key, "_changed")
	}
}

// repairByReversing turns a symmetric edge round, unless it is there the right way too.
func (t table) repairByReversing(key ddl.Key) repair {
	return func() (string, error) {
		turned := ddl.Key{key[1], key[0]}
		where, args := t.row(turned)
		switch n, err := t.audit.conn.Int("SELECT count(*) FROM "+t.quoted+where, args...); {
		case err != nil:
			return "", err
		case n > 0:
			return t.repairByRemoving(key)()
		}
		if err := t.record(turned); err != nil {
			return "", err
		}
		if err := t.update(key, "source = target, target = source"); err != nil {
			return "", err
		}
		if err := t.audit.logChange(t.ID, key[:]...); err != nil {
			return "", err
		}
		return "turned it round", t.stamp(turned, "_added", "_changed")
	}
}
