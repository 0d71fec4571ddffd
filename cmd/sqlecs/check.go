package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/terminal"
	"github.com/sqlecs/sqlecs/internal/verify"
	"github.com/sqlecs/sqlecs/internal/world"
)

func checkCommand() *cobra.Command {
	var fix bool
	cmd := &cobra.Command{
		Use:   "check WORLD",
		Short: "Verify the file and every rule",
		Long:  "Verify the file and every rule. Print ok, or list each problem by table and row, and exit 1.",
		Example: `  sqlecs check w.db
  sqlecs check w.db --fix`,
		Args:              operands,
		ValidArgsFunction: completeOperands(completeFiles),
		RunE: func(cmd *cobra.Command, args []string) error {
			return world.Examine(cmd.Context(), args[0], !fix, func(w *world.World) error {
				return check(cmd, args[0], w, fix)
			})
		},
	}
	cmd.Flags().BoolVar(&fix, "fix", false, "repair what can be, and print what was removed or reset")
	return cmd
}

func check(cmd *cobra.Command, path string, w *world.World, fix bool) error {
	ctx := cmd.Context()
	advice := "--fix repairs what it can, and restore brings back a backup"
	if fix {
		fixed, err := w.Fix(ctx)
		if err != nil {
			return fmt.Errorf("fix %s: %w", path, err)
		}
		printProblems(cmd, fixed)
		ctx = context.WithoutCancel(ctx) // it is too late to roll back
		advice = "--fix could not repair that; restore a backup"
	}
	problems, err := w.Problems(ctx)
	if err != nil {
		return fmt.Errorf("check %s: %w", path, err)
	}
	printProblems(cmd, problems)
	if len(problems) > 0 {
		return fmt.Errorf("%s has the problems listed; %s", path, advice)
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), "ok")
	return err
}

// printProblems ignores a failed write, so that the exit code still shows the problems when the pipe is closed.
func printProblems(cmd *cobra.Command, problems []verify.Problem) {
	var b strings.Builder
	for _, p := range problems {
		b.WriteString(terminal.Escape(p.String()) + "\n")
	}
	_, _ = fmt.Fprint(cmd.OutOrStdout(), b.String())
}
