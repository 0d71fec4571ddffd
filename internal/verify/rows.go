package verify

import (
	"context"
	"fmt"
	"strings"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/ddl"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// A table is the part of an audit that concerns one type's rows.
type table struct {
	audit *audit
	*catalog.Type
	quoted  string
	keys    []string
	history ddl.History
}

func newTable(a *audit, t *catalog.Type) table {
	return table{a, t, names.Quote(t.Name), catalog.Keys(t.Kind), ddl.HistoryOf(t)}
}

// stages returns the checks of the table, in order. Those whose repairs remove rows come first. Uniqueness comes
// last, because repairing a value can make it a duplicate.
func (t table) stages() []stage {
	stages := []stage{t.checkEnds}
	switch {
	case t.Kind == schema.Resource:
		stages = []stage{t.checkResource}
	case t.Is(schema.Tree):
		stages = append(stages, t.checkCycles)
	case t.Is(schema.Symmetric):
		stages = append(stages, t.checkDirection)
	}
	stages = append(stages, t.checkValues)
	for i := range t.Fields {
		if f := &t.Fields[i]; f.Unique {
			stages = append(stages, func(ctx context.Context) error { return t.checkUnique(ctx, f) })
		}
	}
	return stages
}

func (t table) report(key ddl.Key, text string, fix repair) {
	t.audit.report(Problem{t.Name, key.Describe(t.Kind), text}, fix)
}

// where visits the keys of the rows for which a condition holds. The table goes by the name _row in it.
func (t table) where(ctx context.Context, condition string, visit func(ddl.Key)) error {
	query := fmt.Sprintf("SELECT %s FROM %s AS _row WHERE %s", ddl.List(t.keys), t.quoted, condition)
	return t.audit.each(ctx, query, func(row *sqlite.Stmt) { visit(ddl.KeyOf(t.Kind, row)) })
}

func (t table) checkEnds(ctx context.Context) error {
	var dead []string
	for _, key := range t.keys {
		dead = append(dead, fmt.Sprintf("NOT EXISTS (SELECT 1 FROM entities WHERE id = _row.%s)", key))
	}
	text := "there is no such entity"
	if t.Kind == schema.Relation {
		text = "one of its ends is no entity"
	}
	return t.where(ctx, strings.Join(dead, " OR "), func(key ddl.Key) { t.report(key, text, t.repairByRemoving(key)) })
}

func (t table) checkResource(ctx context.Context) error {
	key := ddl.Key{catalog.ResourceKey}
	found := false
	err := t.where(ctx, "1", func(other ddl.Key) {
		if other == key {
			found = true
		} else {
			t.report(other, "a resource has only row 1", t.repairByRemoving(other))
		}
	})
	if err == nil && !found {
		t.report(key, "the row is missing", func() (string, error) {
			if err := t.record(key); err != nil {
				return "", err
			}
			if err := t.audit.conn.Exec(ddl.ResourceRow(t.Type)); err != nil {
				return "", err
			}
			return "made it again, with the defaults", t.stamp(key, "_added", "_changed")
		})
	}
	return err
}

func (t table) checkCycles(ctx context.Context) error {
	closing, err := ddl.Cycles(ctx, t.audit.conn, t.Type)
	for _, key := range closing {
		text := "it closes a cycle in a tree"
		if key[0] == key[1] {
			text = "the entity is its own parent, the shortest cycle in a tree"
		}
		t.report(key, text, t.repairByRemoving(key))
	}
	return err
}

func (t table) checkDirection(ctx context.Context) error {
	return t.where(ctx, "source > target", func(key ddl.Key) {
		t.report(key, "a symmetric edge must have the smaller id as its source", t.repairByReversing(key))
	})
}

func (t table) checkValues(ctx context.Context) error {
	now, err := t.audit.conn.Int("SELECT tick FROM ecs_world")
	if err != nil {
		return err
	}
	columns := ddl.Columns(t.Type)
	return t.audit.each(ctx, fmt.Sprintf("SELECT %s FROM %s", ddl.List(columns), t.quoted), func(row *sqlite.Stmt) {
		key := ddl.KeyOf(t.Kind, row)
		for i := range t.Fields {
			f := &t.Fields[i]
			stored := row.Column(len(t.keys) + i)
			switch v, err := value.FromSQL(f, stored); {
			case err != nil:
				t.report(key, fmt.Sprintf("field %q: %v", f.Name, err), t.repairBySetting(key, f, stored, catalog.Default(f)))
			case value.ToSQL(f, v) != stored: // a valid value in another form, which SQL would compare wrongly
				t.report(key, fmt.Sprintf("field %q: %v is not written as a %s is", f.Name, stored, f.Type),
					t.repairBySetting(key, f, stored, v))
			}
		}
		for i := len(columns) - 2; i < len(columns); i++ {
			if tick := row.Int(i); tick < 0 || tick > now {
				t.report(key, fmt.Sprintf("%s is %d, a tick that the world has not had", columns[i], tick),
					func() (string, error) { return "stamped it anew", t.stamp(key, columns[i:]...) })
			}
		}
	})
}

func (t table) checkUnique(ctx context.Context, f *schema.Field) error {
	return t.audit.each(ctx, ddl.DuplicatesQuery(t.Name, t.keys, f), func(row *sqlite.Stmt) {
		key := ddl.KeyOf(t.Kind, row)
		stored := row.Column(len(t.keys))
		fix := t.repairByRemoving(key)
		if none, err := value.FromSQL(f, value.Null); err == nil && none.IsMissing() {
			fix = t.repairBySetting(key, f, stored, none)
		}
		t.report(key, fmt.Sprintf("field %q is unique, and an earlier row has %v", f.Name, stored), fix)
	})
}
