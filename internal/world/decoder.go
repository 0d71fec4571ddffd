package world

import (
	"context"
	"fmt"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/structs"
	"github.com/sqlecs/sqlecs/internal/value"
)

// A decoder is a field whose Go type must make sense of JSON, text or bytes. That type can change while the field's
// stays the same, so the file notes the last one that was shown to read every value.
type decoder struct {
	*Table
	field  int
	digest string
}

const ofField = " WHERE type_id = ? AND id = ?"

func (d decoder) ids() []value.Value {
	return []value.Value{value.Int(d.ID), value.Int(d.FieldIDs[d.field])}
}

// decoders returns those among the fields of a table, which may be nil.
func (t *Table) decoders() (found []decoder) {
	if t == nil {
		return nil
	}
	for i := range t.Fields {
		if goType := t.Layout.Decoder(i); goType != nil {
			found = append(found, decoder{t, i, structs.Digest(goType)})
		}
	}
	return found
}

// Decoded reports whether the file notes that a program's Go type decodes a field's values, as an enum does its names.
func (tx *Tx) Decoded(t *Table, field int) (bool, error) {
	conn := tx.Conn()
	if conn == nil {
		return false, tx.Err()
	}
	noted, err := conn.Int("SELECT count(read_as) FROM ecs_fields"+ofField, decoder{Table: t, field: field}.ids()...)
	return noted > 0, err
}

// untriedDecoders returns those of the current state that the file has no note of.
func (w *World) untriedDecoders() (untried []decoder, err error) {
	for _, en := range w.current.tables[firstTypeSlot:] {
		for _, d := range en.decoders() {
			others, err := w.file.Conn().Int("SELECT count(*) FROM ecs_fields"+ofField+" AND read_as IS NOT ?",
				append(d.ids(), value.Text(d.digest))...)
			if err != nil {
				return nil, err
			}
			if others > 0 {
				untried = append(untried, d)
			}
		}
	}
	return untried, nil
}

// tryDecoders has each untried decoder read its whole column, and notes that it did.
func (w *World) tryDecoders(ctx context.Context) error {
	untried, err := w.untriedDecoders()
	if err != nil {
		return err
	}
	for _, d := range untried {
		if err := d.try(ctx, w.file.Conn()); err != nil {
			return err
		}
	}
	return nil
}

func (d decoder) try(ctx context.Context, conn *sqlite.Conn) error {
	f := &d.Fields[d.field]
	row := d.Layout.NewRow()
	sql := fmt.Sprintf("SELECT %s, %s FROM %s", d.sql().key, names.Quote(f.Name), names.Quote(d.Name))
	err := conn.Each(sql, nil, func(stored *sqlite.Stmt) error {
		v, err := value.FromSQL(f, stored.Column(2))
		if err != nil {
			return nil // it is damage, which check reports, and no fault of the Go type's
		}
		if err := d.Layout.Set(row, d.field, v); err != nil {
			return fault.New(fault.ErrMigration, "%s: %w; correct it, or convert it in a Migration step",
				d.Place(Key{Entity(stored.Int(0)), Entity(stored.Int(1))}), err)
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	return conn.Exec("UPDATE ecs_fields SET read_as = ?"+ofField, append([]value.Value{value.Text(d.digest)}, d.ids()...)...)
}
