package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sqlecs/sqlecs/batch"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/operand"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/store"
)

var modes = map[string]batch.Mode{
	"disallow": batch.Disallow, "preserve": batch.Preserve, "replace": batch.Replace, "allow": batch.Allow,
}

type batcher struct {
	selection
	add, remove, relate, unrelate []string
	despawn, dryRun               bool
	onAdd, onRemove               string
	target                        int
}

func batchCommand() *cobra.Command {
	c := &batcher{onAdd: "disallow", onRemove: "disallow"}
	cmd := &cobra.Command{
		Use:   "batch WORLD QUERY",
		Short: "Change every entity that a query matches",
		Long: `Change every entity that a query matches, all of them or none, and print how many there were.
Unless --on-add and --on-remove say otherwise, the query must exclude what is added and require what is removed.`,
		Example: `  sqlecs batch w.db 'position, !health' --add 'health={"hp":50}'
  sqlecs batch w.db moored --remove moored --relate child_of=@harbor --on-add replace
  sqlecs batch w.db 'health.hp < 10' --despawn --dry-run`,
		Args:              operands,
		ValidArgsFunction: completeOperands(completeFiles, completeQuery),
		RunE:              c.run,
	}
	for _, change := range c.changes() {
		cmd.Flags().StringArrayVar(change.texts, change.flag, nil, change.usage+"; may be repeated")
		_ = cmd.RegisterFlagCompletionFunc(change.flag, completeType) // the flag was just made
	}
	cmd.Flags().BoolVar(&c.despawn, "despawn", false, "despawn the entities")
	choiceVar(cmd, &c.onAdd, "on-add", "where what is added may be there", "disallow", "preserve", "replace")
	choiceVar(cmd, &c.onRemove, "on-remove", "where what is removed may be missing", "disallow", "allow")
	cmd.Flags().IntVar(&c.target, "target", 0, "change the entities of the query's target `N`")
	c.register(cmd)
	cmd.Flags().BoolVar(&c.dryRun, "dry-run", false, "try the batch, and change nothing")
	return cmd
}

// A change is a flag that may be repeated, and how to put each of its texts in a batch.
type change struct {
	flag, usage string
	texts       *[]string
	read        func(tx *store.Tx, b batch.Batch, text string) (batch.Batch, error)
}

func (c *batcher) changes() []change {
	return []change{
		{"add", "add a component, as `TYPE[={json}]`", &c.add, readAdd},
		{"remove", "remove the component `TYPE`", &c.remove, readRemove},
		{"relate", "add an edge, as `RELATION=ENTITY[={json}]`", &c.relate, readRelate},
		{"unrelate", "remove one edge or all, as `RELATION[=ENTITY]`", &c.unrelate, readUnrelate},
	}
}

func (c *batcher) run(cmd *cobra.Command, args []string) error {
	if len(c.add)+len(c.remove)+len(c.relate)+len(c.unrelate) == 0 && !c.despawn {
		return usagef("the batch changes nothing; give --add, --remove, --relate, --unrelate or --despawn")
	}
	var matched int
	submit, err := c.withQuery(cmd, args[1], func(tx *store.Tx, q query.Query) error {
		b, err := c.build(tx, q)
		if err != nil {
			return err
		}
		// A dry run never commits, so it needs a Try, at whose end unique values are checked.
		err = tx.Try(func() error {
			matched = b.Submit(tx)
			return nil
		})
		if err == nil && c.dryRun {
			return errDryRun
		}
		return err
	})
	if err != nil {
		return err
	}
	ctx := cmd.Context()
	err = sparingFormat(ctx, args[0], c.dryRun, func(path string) error { return update(ctx, path, submit) })
	if err != nil {
		return err
	}
	if c.dryRun {
		notef(cmd, "dry run: nothing was written")
	}
	// The batch is committed, so the command must not fail now.
	if _, err := fmt.Fprintln(cmd.OutOrStdout(), matched); err != nil {
		notef(cmd, "%d matched", matched)
	}
	return nil
}

func (c *batcher) build(tx *store.Tx, q query.Query) (b batch.Batch, err error) {
	b = batch.For(q).Target(c.target).OnAdd(modes[c.onAdd]).OnRemove(modes[c.onRemove])
	for _, change := range c.changes() {
		for _, text := range *change.texts {
			b, err = change.read(tx, b, text)
			if tx.Err() != nil {
				return b, tx.Err()
			}
			if err != nil {
				return b, fmt.Errorf("--%s %s: %w", change.flag, fault.Brief(text), err)
			}
		}
	}
	if c.despawn {
		b = b.Despawn()
	}
	return b, nil
}

func readAdd(tx *store.Tx, b batch.Batch, text string) (batch.Batch, error) {
	name, object, given := strings.Cut(text, "=")
	if !given {
		object = "{}"
	}
	component := tx.Component(name)
	if tx.Err() != nil {
		return b, tx.Err()
	}
	record, err := operand.Record(tx, component.Type(), object)
	return b.Add(component.Of(record)), err
}

func readRemove(tx *store.Tx, b batch.Batch, name string) (batch.Batch, error) {
	return b.Remove(tx.Component(name)), nil
}

func readRelate(tx *store.Tx, b batch.Batch, text string) (batch.Batch, error) {
	name, rest, _ := strings.Cut(text, "=")
	entity, members, given := strings.Cut(rest, "={") // a name may hold =
	if !given {
		members = "}"
	}
	relation := relations.Lookup(tx, name)
	if tx.Err() != nil || entity == "" {
		return b, fmt.Errorf("say where the edge leads, as in %s=@harbor", name)
	}
	to, err := operand.Entity(tx, entity)
	if err != nil {
		return b, err
	}
	record, err := operand.Record(tx, relation.Type(), "{"+members)
	return b.Add(relation.To(to, record)), err
}

func readUnrelate(tx *store.Tx, b batch.Batch, text string) (batch.Batch, error) {
	name, entity, given := strings.Cut(text, "=")
	relation := relations.Lookup(tx, name)
	if !given {
		return b.UnrelateAll(relation), nil
	}
	to, err := operand.Entity(tx, entity)
	return b.Unrelate(relation, to), err
}
