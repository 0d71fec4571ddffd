package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/transfer/ingest"
	"github.com/sqlecs/sqlecs/internal/transfer/jsonwalk"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// A refColumn is a column whose cells stand for entities. With no column, every cell is empty.
type refColumn struct {
	column *sheet.Column
	prefix string
	byID   bool
}

var idField = &schema.Field{Type: schema.Entity}

// read returns the zero Ref for an empty cell.
func (c *refColumn) read(r *sheet.Row) (ingest.Ref, error) {
	if c == nil || c.column == nil || r.Cells[c.column.Index].Text == "" {
		return ingest.Ref{}, nil
	}
	cell := r.Cells[c.column.Index]
	text := cell.Text
	switch {
	case cell.Kind == sheet.Unreadable:
		return ingest.Ref{}, c.column.Wrap(fmt.Errorf("%s; %s", text, r.SkipAdvice()))
	case cell.Kind == sheet.Nested:
		return ingest.Ref{}, c.column.Wrap(fault.New(fault.ErrValue, "%s cannot name an entity; %s",
			fault.Brief(text), r.SkipAdvice()))
	case !c.byID:
		return ingest.Ref{Name: c.prefix + text}, nil
	}
	id, err := value.Parse(idField, text)
	if err != nil || id.IsNull() || strings.Trim(text, "0123456789") != "" && !strings.HasSuffix(text, ".0") {
		return ingest.Ref{}, c.column.Wrap(fault.New(fault.ErrValue, "%s is no id from 1 to %d; %s",
			fault.Brief(text), int64(value.MaxEntity), c.notIDsAdvice()))
	}
	return ingest.Ref{ID: schema.EntityID(id.Int())}, nil
}

// notIDsAdvice says how to import a column that has the heading of ids, but holds something else.
func (c *refColumn) notIDsAdvice() string {
	if joinHeading.MatchString(c.column.Heading) {
		return c.column.Flag("ignore", "") + " passes over the column"
	}
	if c.column.Name != "entity" {
		return "if the columns of an edge's ends hold names, pass them to --from and --to"
	}
	return fmt.Sprintf("keep the column as a field with %s, or if each row has a name of its own there, pass it to --key",
		c.column.Flag("field", "entity_name"))
}

// appendAll appends the entities that a cell of a link names. A JSON array names several, and its items that are
// null or among nulls name none.
func (c *refColumn) appendAll(refs []ingest.Ref, r *sheet.Row, nulls []string) ([]ingest.Ref, error) {
	cell := r.Cells[c.column.Index]
	if cell.Kind != sheet.Nested || cell.Text[0] != '[' {
		ref, err := c.read(r)
		if ref.Name != "" {
			refs = append(refs, ref)
		}
		return refs, err
	}
	err := jsonwalk.Value(cell.Text).Elements(func(v jsonwalk.Value) (err error) {
		name := string(v)
		if v == jsonwalk.Null {
			return nil
		}
		if !v.IsNumber() {
			name, err = v.Text()
		}
		if name != "" && !slices.Contains(nulls, name) {
			refs = append(refs, ingest.Ref{Name: c.prefix + name})
		}
		return err
	})
	if err != nil {
		return nil, c.column.Wrap(fmt.Errorf("%w; %s", err, r.SkipAdvice()))
	}
	return refs, nil
}
