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

// A decoder is a field whose Go type decodes the stored JSON, text or bytes, and so may refuse a value.
//
// A new release of a program may change that Go type while the column stays the same: an enum may lose one of its
// names, for example. So the file stores a digest of the last Go type that was able to read every value, in
// ecs_fields.read_as. If the digest differs, Open reads the whole column with the new type, and fails on the first
// value that it refuses.
type decoder struct {
	*Table
	field  int
	digest string
}

const ofField = " WHERE type_id = ? AND id = ?"

func (d decoder) ids() []value.Value {
	return []value.Value{value.Int(d.ID), value.Int(d.FieldIDs[d.field])}
}

// decoders returns the fields of the table that are decoders. The table may be nil.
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

// untriedDecoders returns the decoders of the current state whose Go type is not the one that the file has noted.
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
