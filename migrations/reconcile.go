package migrations

import (
	"context"
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/schema"
)

// Reconcile returns the catalog that the file should have for a program's types, and only reads. Stored types and
// fields that the program lacks are kept. A type that needs no change is the same pointer as in stored. Reconcile
// does not look at rows: [Apply] checks that they fit.
func Reconcile(
	ctx context.Context, conn *sqlite.Conn, stored catalog.Catalog, program []*schema.Type,
) (catalog.Catalog, error) {
	if conn == nil {
		return nil, errNoConn
	}
	durable := slices.DeleteFunc(slices.Clone(program), func(t *schema.Type) bool { return t.Is(schema.Transient) })
	var have []string
	for _, t := range stored {
		have = append(have, t.Name)
	}
	var want []names.Claim
	for _, t := range durable {
		want = append(want, names.Claim{Name: t.Name, Was: t.Was})
	}
	origins, err := names.Match(have, want)
	if err != nil {
		return nil, fault.New(fault.ErrMigration, "the types %w", err)
	}
	var lastID int64
	if slices.Contains(origins, names.Absent) {
		if lastID, err = lastTypeID(ctx, conn, stored); err != nil {
			return nil, err
		}
	}
	next := slices.Clone(stored)
	for i, def := range durable {
		at := origins[i]
		if at == names.Absent {
			lastID++
			at = len(next)
			next = append(next, nil)
			next[at], err = catalog.New(lastID, def)
		} else {
			next[at], err = evolve(stored[at], def)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, def := range program {
		if !def.Is(schema.Transient) {
			continue
		}
		if t := next.ByName(def.Name); t != nil {
			return nil, fault.New(fault.ErrMigration,
				"%v is transient, but the world stores %v; choose another name, or drop the stored type first", def, t)
		}
	}
	return next, nil
}

// lastTypeID returns the highest id that a type has had, dropped ones included.
func lastTypeID(ctx context.Context, conn *sqlite.Conn, stored catalog.Catalog) (id int64, err error) {
	err = conn.DB.GetContext(ctx, &id, "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'ecs_types'")
	if len(stored) > 0 {
		id = max(id, stored[len(stored)-1].ID)
	}
	return id, err
}

// evolve returns what a stored type becomes under the program's definition. It returns old itself if the two differ
// at most in the order of their fields.
func evolve(old *catalog.Type, def *schema.Type) (*catalog.Type, error) {
	t, err := catalog.New(old.ID, def)
	if err != nil {
		return nil, err
	}
	if t.Kind != old.Kind {
		return nil, errKind(old, t)
	}
	var have []string
	for _, f := range old.Fields {
		have = append(have, f.Name)
	}
	var want []names.Claim
	for _, f := range def.Fields {
		want = append(want, names.Claim{Name: f.Name, Was: f.Was})
	}
	origins, err := names.Match(have, want)
	if err != nil {
		return nil, fault.New(fault.ErrMigration, "%v: the fields %w", t, err)
	}
	changed := t.Name != old.Name || t.Rules != old.Rules
	t.LastFieldID = old.LastFieldID
	for i, at := range origins {
		if at == names.Absent {
			t.FieldIDs[i] = t.NewFieldID()
			changed = true
			continue
		}
		t.FieldIDs[i] = old.FieldIDs[at]
		changed = changed || !catalog.SameField(t.Fields[i], old.Fields[at])
	}
	for at, f := range old.Fields {
		if slices.Contains(origins, at) {
			continue
		}
		// The program lacks this field, so every row that it adds gets the default. The field can stay unique only if
		// that default is null or NaN, which may repeat.
		if v := catalog.Default(&f); f.Unique && !v.IsNull() && !v.IsNaN() {
			f.Unique = false
			changed = true
		}
		t.Fields = append(t.Fields, f)
		t.FieldIDs = append(t.FieldIDs, old.FieldIDs[at])
	}
	if !changed {
		return old, nil
	}
	if err := t.Err(); err != nil {
		return nil, fmt.Errorf("%w, counting the fields that only the world still has; drop some", err)
	}
	return t, nil
}

func errKind(old, t *catalog.Type) error {
	return fault.New(fault.ErrMigration,
		"%v is stored as %v, and a type cannot change its kind; move its data and drop it in a Migration step", t, old)
}
