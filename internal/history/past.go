package history

import (
	"slices"
	"sync/atomic"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// A Past is one table as of a stored snapshot. It can be read from any later version of the file, even one in which
// the type or its fields have other names. It is safe for concurrent use.
type Past struct {
	// Type says which fields to read. If its id is [catalog.EntitiesID], the table is of the living entities or, if it
	// has a field, of those with names.
	Type      *catalog.Type
	ByTargets bool // the rows are a relation's pairs (target, source), without fields or ticks
	Snapshot  int64

	compiled atomic.Pointer[queries] // for the catalog that was seen last
}

// Open returns a reader for as long as conn stays in its transaction. It fails if the table can no longer be read
// exactly as it was.
func (p *Past) Open(conn *sqlite.Conn) (Reader, error) {
	const query = `SELECT catalog, next_id,
			(SELECT reason FROM ecs_unreadable WHERE type_id = ?1 AND snapshot >= ?2),
			EXISTS (SELECT 1 FROM ecs_unreadable WHERE type_id = ?3 AND snapshot >= ?2)
		FROM ecs_world, ecs_snapshots WHERE ecs_snapshots.id = ?2`
	args := []value.Value{value.Int(p.Type.ID), value.Int(p.Snapshot), value.Int(catalog.EntitiesID)}
	var exists, entitiesLost bool
	var catalogNumber, nextID int64
	var unreadable Reason
	err := conn.Each(query, args, func(row *sqlite.Stmt) error {
		exists = true
		catalogNumber = row.Int(0)
		nextID = row.Int(1)
		unreadable = Reason(row.Column(2).Text())
		entitiesLost = row.Int(3) != 0
		return nil
	})
	switch {
	case err != nil:
		return Reader{}, err
	case !exists:
		return Reader{}, errDropped
	case unreadable == RulesChanged:
		return Reader{}, fault.New(fault.ErrMigration,
			"%v has become a tree, or has gained or lost symmetry, so it cannot be read as of an earlier snapshot", p.Type)
	case unreadable != "":
		return Reader{}, fault.New(fault.ErrCorrupt,
			"the history of %q was damaged after this snapshot, so it cannot be read as it was", p.Type.Name)
	}

	q := p.compiled.Load()
	if q == nil || q.catalogNumber != catalogNumber {
		renamed, err := withStoredNames(conn, p.Type)
		if err != nil {
			return Reader{}, err
		}
		q = newQueries(renamed, p.ByTargets)
		q.catalogNumber = catalogNumber
		p.compiled.Store(q)
	}
	r := Reader{conn: conn, sql: q, snapshot: p.Snapshot, lastID: nextID - 1, byEntity: !q.edges && !entitiesLost}
	if p.Type.Kind == schema.Resource {
		r.lastID = catalog.ResourceKey
		r.byEntity = false
	}
	return r, nil
}

// withStoredNames returns a type with the names that it and its fields have in the file.
func withStoredNames(conn *sqlite.Conn, t *catalog.Type) (*catalog.Type, error) {
	if t.ID == catalog.EntitiesID {
		return t, nil
	}
	renamed := t.Copy()
	renamed.Name = ""
	found := 0
	const query = `SELECT t.name, f.id, f.name, f.type, f.nullable
		FROM ecs_types AS t LEFT JOIN ecs_fields AS f ON f.type_id = t.id WHERE t.id = ?`
	err := conn.Each(query, []value.Value{value.Int(t.ID)}, func(row *sqlite.Stmt) error {
		renamed.Name = row.Column(0).Text()
		stored := schema.Field{Type: schema.FieldType(row.Column(3).Text()), Null: row.Int(4) != 0}
		if at := slices.Index(t.FieldIDs, row.Int(1)); at >= 0 && sameType(t.Fields[at], stored) {
			renamed.Fields[at].Name = row.Column(2).Text()
			found++
		}
		return nil
	})
	if err == nil && (renamed.Name == "" || found < len(t.Fields)) {
		err = fault.New(fault.ErrSchemaChanged,
			"%v, or a field of it, has been dropped or retyped since the snapshot was loaded; load it again", t)
	}
	return renamed, err
}
