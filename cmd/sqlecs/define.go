package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/operand"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

var kinds = []string{string(schema.Component), string(schema.Relation), string(schema.Resource)}

type definer struct {
	tree, symmetric, tracked bool
	widen                    bool
	onDespawn                string
	index, unique            []string
}

func defineCommand() *cobra.Command {
	c := &definer{}
	cmd := &cobra.Command{
		Use:   "define WORLD component|relation|resource NAME [FIELD:TYPE[=DEFAULT]...]",
		Short: "Add a type, or add fields to one",
		Long: `Add a type to a world, which is created if it is missing, or add fields and indexes to a type.

A TYPE is bool, int8, int16, int32, int64, uint8, uint16, uint32, uint64, float32,
float64, string, bytes, time, entity, entities or json. With ? after it, it may be null.`,
		Example: `  sqlecs define w.db component health hp:int32=100 'healed:time?' --index hp
  sqlecs define w.db relation child_of --tree --on-despawn cascade
  sqlecs define w.db resource clock day:int64`,
		Args:              operands,
		ValidArgsFunction: completeOperands(completeFiles, cobra.FixedCompletions(kinds, noFiles), completeType),
		RunE:              c.run,
	}
	flags := cmd.Flags()
	flags.BoolVar(&c.tree, "tree", false, "an entity has at most one parent, and there are no cycles")
	flags.BoolVar(&c.symmetric, "symmetric", false, "an edge leads both ways")
	choiceVar(cmd, &c.onDespawn, "on-despawn", "what despawning an edge's target does; unlink unless told",
		"unlink", "cascade", "restrict")
	flags.BoolVar(&c.tracked, "tracked", false, "log removals")
	flags.StringSliceVar(&c.index, "index", nil, "index `FIELD`; may be repeated")
	flags.StringSliceVar(&c.unique, "unique", nil, "let no two rows hold one value of `FIELD`; may be repeated")
	flags.BoolVar(&c.widen, "widen", false, "give existing fields other types, which must hold all their values")
	return cmd
}

func (c *definer) run(cmd *cobra.Command, args []string) error {
	if !slices.Contains(kinds, args[1]) {
		return usagef("%s is not component, relation or resource%s", fault.Brief(args[1]), fault.Hint(args[1], kinds))
	}
	def := schema.Type{Kind: schema.Kind(args[1]), Name: args[2], Rules: c.rules()}
	for _, text := range args[3:] {
		f, err := operand.Field(text)
		if err != nil {
			return err
		}
		def.Fields = append(def.Fields, f)
	}
	if c.widen {
		if cmd.Flags().NFlag() > 1 || len(def.Fields) == 0 {
			return usagef("--widen takes the fields to change, and no other flag")
		}
		return world.Retype(cmd.Context(), args[0], writing, &def)
	}
	return updateOrCreate(cmd.Context(), args[0], func(tx *store.Tx) error {
		tx.Define(def)
		if tx.Err() != nil {
			return tx.Err()
		}
		return c.applyToStored(tx, def.Name)
	})
}

func (c *definer) rules() (rules schema.Rule) {
	for rule, chosen := range map[schema.Rule]bool{
		schema.Tree: c.tree, schema.Symmetric: c.symmetric, schema.Tracked: c.tracked,
		schema.Cascade: c.onDespawn == "cascade", schema.Restrict: c.onDespawn == "restrict",
	} {
		if chosen {
			rules |= rule
		}
	}
	return rules
}

// applyToStored applies the flags that concern the whole stored type, including the fields that it already had.
func (c *definer) applyToStored(tx *store.Tx, name string) error {
	stored, err := tx.Schema().Lookup(name)
	switch {
	case err != nil:
		return err
	case c.onDespawn == "unlink" && stored.Kind != schema.Relation:
		return fmt.Errorf("define %v: --on-despawn is for relations", stored)
	case c.onDespawn == "unlink" && stored.Is(schema.Cascade|schema.Restrict):
		return fmt.Errorf("define %v: it exists with other rules", stored)
	}
	def := schema.Type{Kind: stored.Kind, Name: stored.Name, Rules: stored.Rules, Fields: slices.Clone(stored.Fields)}
	for _, field := range slices.Concat(c.index, c.unique) {
		i, err := def.FieldIndex(field)
		if err != nil {
			return err
		}
		def.Fields[i].Index = true
		def.Fields[i].Unique = def.Fields[i].Unique || slices.Contains(c.unique, field)
	}
	tx.Define(def)
	return nil
}
