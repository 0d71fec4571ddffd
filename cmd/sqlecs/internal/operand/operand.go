// Package operand parses what users type on the command line: an [Entity], a [Query], the definition of a [Field], one
// [Value], or the values of a [Record].
package operand

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/terminal"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/transfer/jsonwalk"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// Entity reads 12, #12, @name, @"name" or a name that is no number. An id need not be alive; a name must be known.
func Entity(tx *store.Tx, text string) (store.Entity, error) {
	if digits := strings.TrimPrefix(text, "#"); digits != "" && strings.Trim(digits, "0123456789") == "" {
		id, err := strconv.ParseInt(digits, 10, 64)
		if err != nil || id < 1 || id > value.MaxEntity {
			return 0, fault.New(fault.ErrNoEntity, "%s is no entity: ids run from 1 to 2^53-1", fault.Brief(text))
		}
		return store.Entity(id), nil
	}
	name, marked := strings.CutPrefix(text, "@")
	if v, err := jsonwalk.Parse(name); marked && err == nil && v.IsString() {
		if name, err = v.Text(); err != nil {
			return 0, err
		}
	}
	return named(tx, name)
}

// Query reads a query. An error ends with the text around the mistake, and a caret beneath it.
func Query(tx *store.Tx, text string) (query.Query, error) {
	terms, err := query.Parse(tx.Schema(), text)
	if mistake, ok := errors.AsType[*query.Error](err); ok {
		err = fmt.Errorf("%w\n%s", err, terminal.Caret(text, mistake.Offset))
	}
	return query.New(terms...), err
}

// Field reads NAME:TYPE[?][=DEFAULT], where ? makes the field nullable. The pieces are validated later, when the field
// is defined.
func Field(text string) (schema.Field, error) {
	head, fallback, hasDefault := strings.Cut(text, "=")
	name, typeName, typed := strings.Cut(head, ":")
	if !typed {
		return schema.Field{}, fault.New(fault.ErrDefinition,
			"the field %s has no type; write FIELD:TYPE[=DEFAULT], as in hp:int32=100", fault.Brief(text))
	}
	typeName, null := strings.CutSuffix(typeName, "?")
	f := schema.Field{Name: name, Type: schema.FieldType(typeName), Null: null}
	if hasDefault {
		f.Default = fallback
	}
	return f, nil
}

// SpellField returns the text from which [Field] reads a stored field.
func SpellField(f *schema.Field) string {
	text := []byte(f.Name + ":" + string(f.Type))
	if f.Null {
		text = append(text, '?')
	}
	if v, err := value.Default(f); f.Default != nil && err == nil {
		text = value.AppendText(append(text, '='), f, v)
	}
	return string(text)
}
