package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"

	lib "modernc.org/sqlite/lib"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

type typeRow struct {
	ID        int64       `db:"id"`
	Name      string      `db:"name"`
	Kind      schema.Kind `db:"kind"`
	Tree      bool        `db:"tree"`
	Symmetric bool        `db:"symmetric"`
	OnDespawn string      `db:"on_despawn"`
	Tracked   bool        `db:"tracked"`
}

type fieldRow struct {
	TypeID   int64            `db:"type_id"`
	ID       int64            `db:"id"`
	Position int              `db:"place"`
	Name     string           `db:"name"`
	Type     schema.FieldType `db:"type"`
	Null     bool             `db:"nullable"`
	Default  *string          `db:"default_json"`
	Index    bool             `db:"indexed"`
	Unique   bool             `db:"is_unique"`
}

var despawnRules = map[string]schema.Rule{"unlink": 0, "cascade": schema.Cascade, "restrict": schema.Restrict}

// Read returns the types that the file holds. A catalog that makes no sense is [fault.ErrCorrupt].
func Read(ctx context.Context, conn *sqlite.Conn) (Catalog, error) {
	c, err := read(ctx, conn)
	if err == nil || ctx.Err() != nil {
		return c, err
	}
	if e, ok := errors.AsType[*sqlite.Error](err); ok && e.Code != lib.SQLITE_ERROR {
		return nil, err // a failure of the disk or of a lock does not mean damage
	}
	return nil, fault.New(fault.ErrCorrupt, "the world's list of types is damaged: %w; restore a backup", err)
}

func read(ctx context.Context, conn *sqlite.Conn) (Catalog, error) {
	var types []typeRow
	err := conn.DB.SelectContext(ctx, &types,
		`SELECT id, name, kind, tree, symmetric, on_despawn, tracked FROM ecs_types ORDER BY id`)
	if err != nil {
		return nil, err
	}
	var fields []fieldRow
	err = conn.DB.SelectContext(ctx, &fields, `SELECT type_id, id, name, type, nullable, default_json, "indexed",
		is_unique FROM ecs_fields ORDER BY type_id, place, id`)
	if err != nil {
		return nil, err
	}
	fieldsOf := make(map[int64][]fieldRow, len(types))
	for _, f := range fields {
		fieldsOf[f.TypeID] = append(fieldsOf[f.TypeID], f)
	}
	c := make(Catalog, len(types))
	for i, row := range types {
		if c[i], err = row.decode(fieldsOf[row.ID]); err != nil {
			return nil, err
		}
		delete(fieldsOf, row.ID)
	}
	for id := range fieldsOf {
		return nil, fmt.Errorf("ecs_fields describes type %d, which ecs_types lacks", id)
	}
	if err := c.Err(); err != nil {
		return nil, err
	}
	return c, c.readLastFieldIDs(conn)
}

// readLastFieldIDs raises each type's LastFieldID past the fields that it has lost. Format 1 has no record of those.
func (c Catalog) readLastFieldIDs(conn *sqlite.Conn) error {
	tables, err := conn.Int("SELECT count(*) FROM sqlite_schema WHERE type = 'table' AND name = 'ecs_last_fields'")
	if err != nil || tables == 0 {
		return err
	}
	return conn.Each("SELECT type_id, field_id FROM ecs_last_fields", nil, func(row *sqlite.Stmt) error {
		if t := c.ByID(row.Int(0)); t != nil {
			t.LastFieldID = max(t.LastFieldID, row.Int(1))
		}
		return nil
	})
}

func (row typeRow) decode(fields []fieldRow) (*Type, error) {
	t := &Type{ID: row.ID, Type: schema.Type{Name: row.Name, Kind: row.Kind}}
	despawnRule, known := despawnRules[row.OnDespawn]
	if !known {
		return nil, fmt.Errorf("%v: unknown on_despawn %s", t, fault.Brief(row.OnDespawn))
	}
	t.Rules = despawnRule
	for rule, on := range map[schema.Rule]bool{
		schema.Tree: row.Tree, schema.Symmetric: row.Symmetric, schema.Tracked: row.Tracked,
	} {
		if on {
			t.Rules |= rule
		}
	}
	for _, r := range fields {
		f := schema.Field{Name: r.Name, Type: r.Type, Null: r.Null, Index: r.Index || r.Unique, Unique: r.Unique}
		if r.Default != nil && value.GoType(f.Type) != nil { // Err reports an unknown type
			v, err := value.FromJSON(&f, []byte(*r.Default))
			if err != nil {
				return nil, fmt.Errorf("%v: field %s: default: %w", t, fault.Brief(f.Name), err)
			}
			if !v.IsNull() {
				f.Default = value.ToGo(&f, v)
			}
		}
		t.Fields = append(t.Fields, f)
		t.FieldIDs = append(t.FieldIDs, r.ID)
		t.LastFieldID = max(t.LastFieldID, r.ID)
	}
	return t, nil
}

// Err says why no file could hold the catalog, or returns nil.
func (c Catalog) Err() error {
	byName := make(map[string]*Type, len(c))
	last := int64(EntitiesID)
	for _, t := range c {
		if err := t.Err(); err != nil {
			return err
		}
		key := names.Fold(t.Name)
		switch {
		case byName[key] != nil:
			return fault.New(fault.ErrDefinition, "%v: the world already has %v", t, byName[key])
		case t.ID <= last:
			return fault.New(fault.ErrDefinition, "%v: its id, %d, is not above %d", t, t.ID, last)
		}
		byName[key] = t
		last = t.ID
	}
	return nil
}

// Write records a type in the file, in place of any that has its id. It leaves the type's table alone.
func Write(ctx context.Context, conn *sqlite.Conn, t *Type) error {
	if err := Delete(ctx, conn, t.ID); err != nil {
		return err
	}
	row := typeRow{
		ID: t.ID, Name: t.Name, Kind: t.Kind,
		Tree: t.Is(schema.Tree), Symmetric: t.Is(schema.Symmetric), Tracked: t.Is(schema.Tracked),
	}
	for name, rule := range despawnRules {
		if t.Rules&(schema.Cascade|schema.Restrict) == rule {
			row.OnDespawn = name
		}
	}
	_, err := conn.DB.NamedExecContext(ctx, `INSERT INTO ecs_types
		(id, name, kind, tree, symmetric, on_despawn, tracked)
		VALUES (:id, :name, :kind, :tree, :symmetric, :on_despawn, :tracked)`, row)
	if err == nil && t.LastFieldID > 0 && !slices.Contains(t.FieldIDs, t.LastFieldID) {
		_, err = conn.DB.ExecContext(ctx, "INSERT INTO ecs_last_fields VALUES (?, ?)", t.ID, t.LastFieldID)
	}
	if err != nil || len(t.Fields) == 0 {
		return err
	}
	fields := make([]fieldRow, len(t.Fields))
	for i, f := range t.Fields {
		fields[i] = fieldRow{t.ID, t.FieldIDs[i], i + 1, f.Name, f.Type, f.Null, defaultJSON(&f), f.Index, f.Unique}
	}
	_, err = conn.DB.NamedExecContext(ctx, `INSERT INTO ecs_fields
		(type_id, id, place, name, type, nullable, default_json, "indexed", is_unique)
		VALUES (:type_id, :id, :place, :name, :type, :nullable, :default_json, :indexed, :is_unique)`, fields)
	return err
}

func defaultJSON(f *schema.Field) *string {
	switch {
	case f.Default == nil:
		return nil
	case f.Type == schema.JSON: // AppendJSON may escape it, and it must read back as the same text
		return new(Default(f).Text())
	}
	return new(string(value.AppendJSON(nil, f, Default(f))))
}

// Delete undoes [Write]. The id is not handed out again.
func Delete(ctx context.Context, conn *sqlite.Conn, id int64) error {
	for _, statement := range []string{
		"DELETE FROM ecs_fields WHERE type_id = ?",
		"DELETE FROM ecs_last_fields WHERE type_id = ?",
		"DELETE FROM ecs_types WHERE id = ?",
	} {
		if _, err := conn.DB.ExecContext(ctx, statement, id); err != nil {
			return err
		}
	}
	return nil
}
