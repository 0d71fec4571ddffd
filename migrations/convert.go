package migrations

import (
	"errors"
	"fmt"

	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

func retyped(from, to *schema.Field) bool { return from.Type != to.Type || from.Null != to.Null }

// convertColumn returns what a column holds once its field has another type, or says what would be lost.
func convertColumn(from, to *schema.Field, stored value.Value) (value.Value, error) {
	v, err := value.FromSQL(from, stored)
	if err == nil {
		v, err = convert(from, to, v)
	}
	return value.ToSQL(to, v), err
}

// convert converts v, a value of the field from, to a value of the field to. It fails if that would lose anything.
func convert(from, to *schema.Field, v value.Value) (value.Value, error) {
	if v.IsNull() {
		// An entity field holds the id 0 as null. In a field of numbers that must become 0, and not stay null.
		staysNull := value.HoldsNull(to) && (from.Null || !numeric(from) || to.Type == schema.Entity)
		switch {
		case staysNull || to.Type == schema.JSON:
			return value.Zero(to), nil
		case from.Null:
			return v, errors.New("it is null")
		case from.Type == schema.Entity:
			v = value.Int(0)
		default: // nil bytes or entities
			v = value.Text("")
		}
	}
	switch {
	case numeric(from) != numeric(to):
		return v, fmt.Errorf("%v is not a valid %s", v, to.Type)
	case numeric(to):
		return convertNumber(from, to, v)
	case to.Type == schema.Bytes:
		return value.Blob(v.Text()), nil
	}
	return value.FromSQL(to, value.Text(v.Text()))
}

func numeric(f *schema.Field) bool {
	return value.IsNumber(f.Type) || f.Type == schema.Bool || f.Type == schema.Entity
}

// convertNumber refuses a number that would not come back the same.
func convertNumber(from, to *schema.Field, v value.Value) (value.Value, error) {
	fitted, err := value.FitNumber(to, v)
	if err != nil || !value.IsFloat(to.Type) {
		return fitted, err
	}
	if back, err := value.FitNumber(&schema.Field{Type: from.Type, Null: true}, fitted); err != nil || back != v {
		return v, fmt.Errorf("%v would be rounded", v)
	}
	return fitted, nil
}
