package operand

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/transfer/ingest"
	"github.com/sqlecs/sqlecs/internal/transfer/jsonwalk"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// Record reads some fields of a type from a JSON object, spelt as an import has them.
func Record(tx *store.Tx, t *schema.Type, text string) (store.Record, error) {
	if !utf8.ValidString(text) {
		return nil, errors.New("the value is not UTF-8")
	}
	object, err := jsonwalk.Parse(text)
	if err != nil {
		return nil, err
	}
	record := store.Record{}
	return record, object.Members(func(key string, member jsonwalk.Value) error {
		i, err := t.FieldIndex(key)
		if err != nil {
			return err
		}
		f := &t.Fields[i]
		if _, again := record[f.Name]; again {
			return fmt.Errorf("the field %q appears twice", f.Name)
		}
		if record[f.Name], err = fieldValue(tx, f, member); err != nil {
			return fmt.Errorf("field %q: %w", f.Name, err)
		}
		return nil
	})
}

// Value reads one field's value from plain text. An entity may be given by its name, in a list too.
//
// Where the field can hold null, "null" means that. So does empty text, unless it is a value of the field's type.
func Value(tx *store.Tx, f *schema.Field, text string) (any, error) {
	if !utf8.ValidString(text) {
		return nil, errors.New("the value is not UTF-8")
	}
	mayBeEmpty := f.Type == schema.String || f.Type == schema.Bytes
	switch {
	case value.HoldsNull(f) && (text == "null" || text == "" && !mayBeEmpty):
		return value.ToGo(f, value.Null), nil
	case f.Type == schema.Entity:
		return Entity(tx, text)
	case f.Type == schema.Entities:
		list, err := jsonwalk.Parse(text)
		if err != nil {
			return nil, err
		}
		return fieldValue(tx, f, list)
	}
	v, err := value.Parse(f, text)
	if err != nil {
		return nil, err
	}
	return value.ToGo(f, v), nil
}

func fieldValue(tx *store.Tx, f *schema.Field, member jsonwalk.Value) (any, error) {
	switch {
	case member != jsonwalk.Null && f.Type == schema.Entity:
		return reference(tx, member)
	case member != jsonwalk.Null && f.Type == schema.Entities:
		list := []store.Entity{}
		err := member.Elements(func(element jsonwalk.Value) error {
			e, err := reference(tx, element)
			list = append(list, e)
			return err
		})
		return list, err
	}
	v, err := member.As(f)
	if err != nil {
		return nil, err
	}
	return value.ToGo(f, v), nil
}

func reference(tx *store.Tx, v jsonwalk.Value) (store.Entity, error) {
	ref, err := ingest.RefOf(v)
	if err != nil || ref.Name == "" {
		return ref.ID, err
	}
	return named(tx, ref.Name)
}

func named(tx *store.Tx, name string) (store.Entity, error) {
	if e, ok := tx.Lookup(name); ok || tx.Err() != nil {
		return e, tx.Err()
	}
	return 0, fault.New(fault.ErrNoEntity, "no entity is named %s", fault.Brief(name))
}
