package render

import (
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet"
	"github.com/sqlecs/sqlecs/internal/history"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// A Timeline has one row for each snapshot. Its columns are those that any row has, in the order in which they appear.
// The zero value is empty.
type Timeline struct {
	columns []Column
	rows    []timelineRow
}

// A timelineRow is one row in both of its forms.
type timelineRow struct {
	cells map[Column]value.Value
	json  []byte // an object that is not yet closed
}

// The columns of a timeline that belong to no type.
var (
	snapshotColumn = Column{"snapshot", nameField}
	timeColumn     = Column{"time", &schema.Field{Type: schema.Time}}
	changesColumn  = Column{"changes", integerField}
	entityColumn   = Column{"entity", idField}
	aliveColumn    = Column{"alive", &schema.Field{Type: schema.Bool}}
	nameColumn     = Column{sheet.NameHeading, nameField}
	edgesField     = &schema.Field{Type: schema.JSON}
)

// set fills one cell of a row.
func (t *Timeline) set(row *timelineRow, c Column, v value.Value) {
	if !slices.Contains(t.columns, c) {
		t.columns = append(t.columns, c)
	}
	row.cells[c] = v
}

// setBoth is set for a value that is also a member of the row's JSON object.
func (t *Timeline) setBoth(row *timelineRow, c Column, v value.Value) {
	t.set(row, c, v)
	row.json = value.AppendJSON(appendKey(row.json, c.Heading), c.Field, v)
}

// setFields fills a cell for each field of a component or a resource, or one that says that a tag is there.
func (t *Timeline) setFields(row *timelineRow, table *world.Table, values raw.Ptr) {
	if len(table.Fields) == 0 {
		t.set(row, Column{table.Name, presenceField}, value.Bool(true))
	}
	for i := range table.Fields {
		f := &table.Fields[i]
		t.set(row, Column{table.Name + "." + f.Name, f}, table.Layout.Get(values, i))
	}
}

func (t *Timeline) newRow(at history.Info) (*timelineRow, error) {
	when, err := value.FromTime(at.Time)
	if err != nil {
		return nil, err
	}
	row := &timelineRow{cells: map[Column]value.Value{}, json: []byte{'{'}}
	t.setBoth(row, snapshotColumn, value.Text(at.Name))
	t.setBoth(row, timeColumn, when)
	return row, nil
}

// add keeps a row, unless the transaction that it was read from has failed.
func (t *Timeline) add(tx *world.Tx, row *timelineRow) error {
	if err := tx.Err(); err != nil {
		return err
	}
	t.rows = append(t.rows, *row)
	return nil
}

// AddSnapshots adds a row for each stored snapshot, with how many rows were written between it and the next.
func (t *Timeline) AddSnapshots(tx *world.Tx) error {
	t.columns = []Column{snapshotColumn, timeColumn, changesColumn}
	for _, info := range tx.SavedSnapshots() {
		row, err := t.newRow(info)
		if err != nil {
			return err
		}
		t.setBoth(row, changesColumn, value.Int(tx.CountChanges(info)))
		if err := t.add(tx, row); err != nil {
			return err
		}
	}
	return nil
}

// AddResource adds a row with the value that a resource has in a transaction.
func (t *Timeline) AddResource(tx *world.Tx, at history.Info, name string) error {
	resource, err := DescribeResource(tx, name)
	if err != nil {
		return err
	}
	row, err := t.newRow(at)
	if err != nil {
		return err
	}
	t.setFields(row, resource.table, resource.values)
	row.json = appendValue(appendKey(row.json, "value"), resource.table, resource.values)
	return t.add(tx, row)
}

// AddEntity adds a row with the name, the components and the outgoing edges that an entity has in a transaction.
func (t *Timeline) AddEntity(tx *world.Tx, at history.Info, id store.Entity) error {
	row, err := t.newRow(at)
	if err != nil {
		return err
	}
	t.setBoth(row, entityColumn, value.Int(int64(id)))
	t.setBoth(row, aliveColumn, value.Bool(tx.Alive(id)))
	name := tx.Name(id)
	t.set(row, nameColumn, value.Text(name))
	if name != "" {
		row.json = value.AppendQuoted(appendKey(row.json, "name"), name)
	}

	row.json = append(appendKey(row.json, "components"), '{')
	for _, table := range tx.Components(id) {
		if values := tx.Row(table, world.Key{From: id}); !values.IsNil() {
			t.setFields(row, table, values)
			row.json = appendValue(appendKey(row.json, table.Name), table, values)
		}
	}
	row.json = append(row.json, '}')

	row.json = append(appendKey(row.json, "relations"), '{')
	for _, def := range tx.Schema().Types() {
		if def.Kind != schema.Relation {
			continue
		}
		table, err := tx.Table(def.Name)
		if err != nil {
			return err
		}
		if ends := tx.Targets(table, id, nil); len(ends) > 0 {
			edges := exportedEdges(tx, table, id, ends)
			t.set(row, Column{table.Name, edgesField}, value.Text(string(edges)))
			row.json = append(appendKey(row.json, table.Name), edges...)
		}
	}
	row.json = append(row.json, '}')
	return t.add(tx, row)
}

// exportedEdges returns some edges of an entity as the JSON list that an export has.
func exportedEdges(tx *world.Tx, table *world.Table, from store.Entity, ends []store.Entity) []byte {
	b := []byte{'['}
	for _, to := range ends {
		b = append(appendComma(b), '{')
		b = strconv.AppendInt(appendKey(b, "to"), int64(to), 10)
		if len(table.Fields) > 0 {
			b = appendValue(appendKey(b, "value"), table, tx.Row(table, edgeKey(table, from, to)))
		}
		b = append(b, '}')
	}
	return append(b, ']')
}

// cell returns a row's value in a column. What the row lacks is null, except that a missing tag is false.
func (r *timelineRow) cell(c Column) value.Value {
	v, ok := r.cells[c]
	if !ok && c.Field == presenceField {
		return value.Bool(false)
	}
	return v
}

// Snapshots returns the name of each row's snapshot.
func (t *Timeline) Snapshots() []string {
	list := make([]string, len(t.rows))
	for i := range t.rows {
		list[i] = t.rows[i].cell(snapshotColumn).Text()
	}
	return list
}

// ByColumn yields each column with its value in every row.
func (t *Timeline) ByColumn() iter.Seq2[Column, []value.Value] {
	return func(yield func(Column, []value.Value) bool) {
		for _, c := range t.columns {
			values := make([]value.Value, len(t.rows))
			for i := range t.rows {
				values[i] = t.rows[i].cell(c)
			}
			if !yield(c, values) {
				return
			}
		}
	}
}

// Grid returns the rows, for writing. A table of them cuts no value.
func (t *Timeline) Grid() Grid {
	return Grid{columns: t.columns, whole: true, eachRow: t.eachRow, writeJSONL: t.writeJSONL}
}

func (t *Timeline) eachRow(visit func([]value.Value) error) error {
	cells := make([]value.Value, len(t.columns))
	for _, row := range t.rows {
		for i, c := range t.columns {
			cells[i] = row.cell(c)
		}
		if err := visit(cells); err != nil {
			return err
		}
	}
	return nil
}

func (t *Timeline) writeJSONL(w io.Writer) error {
	for _, row := range t.rows {
		if _, err := fmt.Fprintf(w, "%s}\n", row.json); err != nil {
			return err
		}
	}
	return nil
}
