package render

import (
	"fmt"
	"io"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/terminal"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
)

// A Resource is the value of one resource. It is valid during its transaction.
type Resource struct {
	table  *world.Table
	values raw.Ptr
}

// DescribeResource reads the resource of that name. One that was never set has its defaults.
func DescribeResource(tx *world.Tx, name string) (*Resource, error) {
	table, err := tx.Table(name)
	if err != nil {
		return nil, err
	}
	if table.Kind != schema.Resource {
		return nil, fmt.Errorf("%q is a %s, not a resource", table.Name, table.Kind)
	}
	values := tx.Row(table, world.ResourceKey)
	if values.IsNil() {
		values = table.Layout.Defaults()
	}
	return &Resource{table: table, values: values}, tx.Err()
}

// WriteJSON writes the resource as one object.
func (r *Resource) WriteJSON(w io.Writer) error {
	b := value.AppendQuoted(appendKey([]byte{'{'}, "resource"), r.table.Name)
	b = appendValue(appendKey(b, "value"), r.table, r.values)
	_, err := w.Write(append(b, "}\n"...))
	return err
}

// WriteTable writes the resource for people. No value is cut.
func (r *Resource) WriteTable(w io.Writer) error {
	out := terminal.NewTable(w, 0)
	out.AddColumn("resource", false)
	out.AddColumn("fields", false)
	if err := addGroup(out, []string{r.table.Name}, fieldTexts(r.table, r.values)); err != nil {
		return err
	}
	return out.Flush()
}
