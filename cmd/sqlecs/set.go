package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/operand"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

type setter struct {
	assignments []assignment
	entity      string
	hasEntity   bool
}

// An assignment is one TYPE.FIELD=VALUE.
type assignment struct{ typeName, field, text string }

// A rowEdit is the new values of some fields of one row.
type rowEdit struct {
	table  *world.Table
	key    world.Key
	fields store.Record
}

func setCommand() *cobra.Command {
	c := &setter{}
	cmd := &cobra.Command{
		Use:   "set WORLD TYPE.FIELD=VALUE...",
		Short: "Change fields of a resource, or of one entity's components",
		Long: `Change fields of a resource, or of one entity's components, all of them or none.
A VALUE is plain text. In a field that can hold null, null means that.`,
		Example: `  sqlecs set w.db clock.day=13 clock.tide=falling
  sqlecs set w.db health.hp=75 position.x=0 --entity ada`,
		Args:              operands,
		ValidArgsFunction: completeAssignment,
		RunE:              c.run,
	}
	cmd.Flags().StringVar(&c.entity, "entity", "", "the `ENTITY` whose components to change")
	_ = cmd.RegisterFlagCompletionFunc("entity", cobra.NoFileCompletions) // the flag is known, and has no completion yet
	return cmd
}

func (c *setter) run(cmd *cobra.Command, args []string) error {
	c.hasEntity = cmd.Flags().Changed("entity")
	for _, arg := range args[1:] {
		name, text, hasValue := strings.Cut(arg, "=")
		typeName, field, _ := strings.Cut(name, ".")
		if !hasValue || typeName == "" || field == "" {
			return usagef("%s is not TYPE.FIELD=VALUE, as in health.hp=75", fault.Brief(arg))
		}
		c.assignments = append(c.assignments, assignment{typeName, field, text})
	}
	// Look for mistakes read-only first, since opening a world for writing upgrades its format.
	err := view(cmd.Context(), args[0], func(tx *store.Tx) error {
		_, err := c.edits((*world.Tx)(tx))
		return err
	})
	if err != nil {
		return err
	}
	return update(cmd.Context(), args[0], func(public *store.Tx) error {
		tx := (*world.Tx)(public)
		edits, err := c.edits(tx)
		for _, edit := range edits {
			tx.PutPart(edit.table, edit.key, &world.Part{Record: edit.fields})
		}
		return err
	})
}

// edits reads the assignments, and gathers those of each type.
func (c *setter) edits(tx *world.Tx) ([]rowEdit, error) {
	var edits []rowEdit
	for _, a := range c.assignments {
		table, err := tx.Table(a.typeName)
		if err != nil {
			return nil, err
		}
		at := slices.IndexFunc(edits, func(e rowEdit) bool { return e.table == table })
		if at < 0 {
			key, err := c.keyOf(tx, table)
			if err != nil {
				return nil, err
			}
			at = len(edits)
			edits = append(edits, rowEdit{table: table, key: key, fields: store.Record{}})
		}
		if err := edits[at].add(tx, a); err != nil {
			return nil, err
		}
	}
	if c.hasEntity && !slices.ContainsFunc(edits, func(e rowEdit) bool { return e.table.Kind == schema.Component }) {
		return nil, fmt.Errorf("%v belongs to no entity; leave out --entity", edits[0].table.Def())
	}
	return edits, nil
}

// keyOf returns the row of a table that the command means. A component's row must exist.
func (c *setter) keyOf(tx *world.Tx, table *world.Table) (world.Key, error) {
	switch {
	case table.Kind == schema.Resource:
		return world.ResourceKey, nil
	case table.Kind == schema.Relation:
		return world.Key{}, fmt.Errorf("%q is a relation; change an edge with sqlecs batch --relate", table.Name)
	case !c.hasEntity:
		return world.Key{}, fmt.Errorf("%q is a component; say whose with --entity", table.Name)
	}
	id, err := operand.Entity((*store.Tx)(tx), c.entity)
	if err != nil {
		return world.Key{}, err
	}
	key := world.Key{From: id}
	switch {
	case !tx.Alive(id):
		err = fault.New(fault.ErrNoEntity, "there is no entity %d", id)
	case !tx.Exists(table, key):
		err = fmt.Errorf("entity %d has no %v; add one with sqlecs batch --add", id, table.Def())
	}
	if tx.Err() != nil {
		return world.Key{}, tx.Err()
	}
	return key, err
}

func (e *rowEdit) add(tx *world.Tx, a assignment) error {
	i, err := e.table.FieldIndex(a.field)
	if err != nil {
		return err
	}
	f := &e.table.Fields[i]
	if _, again := e.fields[f.Name]; again {
		return fmt.Errorf("%s.%s is given twice", e.table.Name, f.Name)
	}
	e.fields[f.Name], err = operand.Value((*store.Tx)(tx), f, a.text)
	if err != nil {
		return fmt.Errorf("%s.%s: %w", e.table.Name, f.Name, err)
	}
	return nil
}
