package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/diff"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/operand"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/terminal"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/undo"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/store"
)

type reverter struct {
	query    string
	hasQuery bool // the empty query is one too
	dryRun   bool

	// What the revert came to.
	changes     *diff.Summary
	undoName    string
	undoByQuery bool // the same query, with the undo snapshot, takes back all of it
}

func revertCommand() *cobra.Command {
	c := &reverter{}
	cmd := &cobra.Command{
		Use:   "revert WORLD NAME",
		Short: "Take a world, or some of its entities, back to a snapshot",
		Long: `Take a world, or some of its entities, back to a snapshot. NAME may also be a duration (10m) or an RFC 3339 time.
It first saves a snapshot, and prints the command that undoes the revert.`,
		Example: `  sqlecs revert w.db monday
  sqlecs revert w.db 10m --query 'child_of+(0, @harbor)' --dry-run`,
		Args:              operands,
		ValidArgsFunction: completeOperands(completeFiles, completeSnapshot),
		RunE:              c.run,
	}
	cmd.Flags().StringVar(&c.query, "query", "", "only the entities of `QUERY`'s target 0, then or now")
	_ = cmd.RegisterFlagCompletionFunc("query", completeQuery) // the flag is known, and has no completion yet
	cmd.Flags().BoolVar(&c.dryRun, "dry-run", false, "say what would change, and change nothing")
	return cmd
}

func (c *reverter) run(cmd *cobra.Command, args []string) (err error) {
	ctx := cmd.Context()
	var target moment
	if err := target.Set(args[1]); err != nil {
		return usagef("NAME: %v", err)
	}
	c.hasQuery = cmd.Flags().Changed("query")
	c.query, err = readQuery(cmd, c.query)
	if err != nil {
		return err
	}
	// Look for mistakes read-only first, since opening a world for writing upgrades its format.
	err = viewAt(ctx, args[0], target, func(tx *store.Tx) error {
		_, err := operand.Query(tx, c.query)
		return err
	})
	if err != nil {
		return err
	}
	err = withWorld(ctx, args[0], writing, func(w *world.World) error {
		return withSnapshot(ctx, w, target, func(to *world.Snapshot) error {
			if c.dryRun {
				return c.revert(ctx, w, to)
			}
			c.undoName, err = undo.SaveThen(ctx, w, func() error { return c.revert(ctx, w, to) })
			return err
		})
	})
	if err != nil {
		return err
	}
	if c.dryRun {
		notef(cmd, "dry run: nothing was written")
		return c.changes.WriteTable(cmd.OutOrStdout())
	}
	c.report(cmd, args[0])
	return nil
}

// revert goes back in one transaction, and notes what that changed.
func (c *reverter) revert(ctx context.Context, w *world.World, to *world.Snapshot) error {
	return ignoreDryRun(w.Update(ctx, func(tx *world.Tx) error {
		// The undo snapshot would not do here: a running program may have written since it was saved.
		before, err := w.Snapshot(ctx)
		if err != nil {
			return err
		}
		defer before.Close()
		if err := c.goBack(tx, to); err != nil {
			return err
		}
		c.changes, err = diff.Summarize(diff.Since(before, tx))
		if err != nil {
			return err
		}
		if c.dryRun {
			return errDryRun
		}
		c.undoByQuery = c.hasQuery && c.restoresAll(tx, before)
		return nil
	}))
}

// goBack reverts the world, or what the query matches. Its Try checks unique values, as a dry run never commits.
func (c *reverter) goBack(tx *world.Tx, to *world.Snapshot) error {
	return tx.Try(func() error {
		if !c.hasQuery {
			tx.Revert(to)
			return nil
		}
		entities, err := matchThenOrNow(tx, to, c.query)
		if err != nil {
			return err
		}
		tx.RevertEntities(to, entities)
		return nil
	})
}

// restoresAll tries going back to a snapshot by the query, and reports whether that leaves no difference. It may not:
// the revert can have despawned, by a cascade, an entity that the query never matches. The trial is rolled back.
func (c *reverter) restoresAll(tx *world.Tx, before *world.Snapshot) bool {
	err := tx.Try(func() error {
		if err := c.goBack(tx, before); err != nil {
			return err
		}
		if err := diff.Since(before, tx)(func(*diff.Change) error { return errDiffers }); err != nil {
			return err
		}
		return errDryRun
	})
	return errors.Is(err, errDryRun)
}

// matchThenOrNow returns the entities of a query's target 0 that match in a snapshot or now. Some may be listed twice.
func matchThenOrNow(tx *world.Tx, then *world.Snapshot, text string) (entities []store.Entity, err error) {
	q, err := operand.Query((*store.Tx)(tx), text)
	if err != nil {
		return nil, err
	}
	tx.Compare(then, func(sides *world.Comparison) {
		sides.ShareNames(func() {
			entities = slices.Concat(q.Entities((*store.Tx)(tx)), q.Entities((*store.Tx)(sides.Then)))
		})
	})
	return entities, tx.Err()
}

// report prints the counts as a message, and the command that undoes the revert as the result.
func (c *reverter) report(cmd *cobra.Command, path string) {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	command := "sqlecs revert " + terminal.ShellQuote(path) + " " + c.undoName
	total := c.changes.Total
	notef(cmd, "rows: %d added, %d changed, %d removed", total.Added, total.Changed, total.Removed)
	switch {
	case c.undoByQuery:
		command += " --query " + terminal.ShellQuote(c.query)
	case c.hasQuery:
		notef(cmd, "the query cannot undo all of this, so the command below takes the whole world back")
	}
	notef(cmd, "to undo it, run:")
	// The revert is committed, so the command must not fail now.
	if _, err := fmt.Fprintln(cmd.OutOrStdout(), command); err != nil {
		notef(cmd, "%s", command)
	}
}
