package main

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/diff"
	"github.com/sqlecs/sqlecs/internal/history"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/store"
)

// errDiffers ends the program with exitFailure, and with no message.
var errDiffers = errors.New("there are differences")

type differ struct {
	from, to          moment
	format            string
	tolerance         float64
	summary, exitCode bool
}

func diffCommand() *cobra.Command {
	c := &differ{format: "table"}
	cmd := &cobra.Command{
		Use:   "diff WORLD [OTHER]",
		Short: "Print what has changed since a snapshot, or how two worlds differ",
		Example: `  sqlecs diff w.db --from monday
  sqlecs diff w.db --from 1h --to 10m --summary
  sqlecs diff run1.db run2.db --tolerance 1e-9 --exit-code`,
		Args:              operands,
		ValidArgsFunction: completeOperands(completeFiles, completeFiles),
		RunE:              c.run,
	}
	momentVar(cmd, &c.from, "from", "the old side: a snapshot's `NAME`, a duration (10m) or an RFC 3339 time")
	momentVar(cmd, &c.to, "to", "the new side, a `NAME` as for --from; the default is now")
	cmd.Flags().BoolVar(&c.summary, "summary", false, "print only counts, by type and field")
	cmd.Flags().Float64Var(&c.tolerance, "tolerance", 0, "take floats that differ by at most `X` for the same")
	choiceVar(cmd, &c.format, "format", "how to print the differences", "table", "jsonl")
	cmd.Flags().BoolVar(&c.exitCode, "exit-code", false, "exit with 1 if there is a difference")
	return cmd
}

func (c *differ) run(cmd *cobra.Command, args []string) error {
	twoFiles := len(args) == 2
	switch {
	case twoFiles && (c.from != "" || c.to != ""):
		return usagef("--from and --to compare the snapshots of one world, so they do not go with OTHER")
	case !twoFiles && c.from == "":
		return usagef("there is nothing to compare with; give --from NAME, or a second world")
	case c.tolerance < 0 || math.IsNaN(c.tolerance) || math.IsInf(c.tolerance, 0):
		return usagef("--tolerance takes a finite number, which is 0 or more")
	}

	found := false
	write := func(changes diff.Source) error {
		return c.write(cmd.OutOrStdout(), func(visit func(*diff.Change) error) error {
			return changes.Within(c.tolerance)(func(change *diff.Change) error {
				found = true
				return visit(change)
			})
		})
	}
	var err error
	if twoFiles {
		err = compareFiles(cmd.Context(), args[0], args[1], write)
	} else {
		err = c.compareMoments(cmd.Context(), args[0], write)
	}
	if c.exitCode && found && (err == nil || errors.Is(err, syscall.EPIPE)) {
		return errDiffers
	}
	return err
}

func compareFiles(ctx context.Context, oldPath, newPath string, use func(diff.Source) error) error {
	return view(ctx, oldPath, func(before *store.Tx) error {
		return view(ctx, newPath, func(after *store.Tx) error {
			return use(diff.Between((*world.Tx)(before), (*world.Tx)(after)))
		})
	})
}

func (c *differ) compareMoments(ctx context.Context, path string, use func(diff.Source) error) error {
	return withWorld(ctx, path, reading, func(w *world.World) error {
		to, err := c.newSide(ctx, w)
		if err != nil {
			return err
		}
		return withSnapshot(ctx, w, c.from, func(from *world.Snapshot) error {
			return viewMoment(ctx, w, to, func(tx *world.Tx) error { return use(diff.Since(from, tx)) })
		})
	})
}

// newSide returns the moment of --to. There "now" is the present, unless a snapshot has that name.
func (c *differ) newSide(ctx context.Context, w *world.World) (moment, error) {
	if c.to != presentName {
		return c.to, nil
	}
	list, err := listSnapshots(ctx, w)
	if slices.ContainsFunc(list, func(info history.Info) bool { return info.Name == presentName }) {
		return c.to, err
	}
	return "", err
}

func (c *differ) write(out io.Writer, changes diff.Source) error {
	if !c.summary {
		if c.format == "jsonl" {
			return diff.WriteJSONL(out, changes)
		}
		return diff.WriteTable(out, changes)
	}
	summary, err := diff.Summarize(changes)
	if err != nil {
		return err
	}
	if c.format == "jsonl" {
		return summary.WriteJSONL(out)
	}
	return summary.WriteTable(out)
}
