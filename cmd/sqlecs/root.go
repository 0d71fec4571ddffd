package main

import (
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by a release build, with -ldflags "-X main.version=v1.2.3".
var version string

// commands returns the verbs, in the order in which the help lists them.
func commands() []*cobra.Command {
	return []*cobra.Command{
		importCommand(),
		exportCommand(),
		queryCommand(),
		explainCommand(),
		sqlCommand(),
		setCommand(),
		batchCommand(),
		defineCommand(),
		renameCommand(),
		dropCommand(),
		showCommand(),
		infoCommand(),
		snapshotCommand(),
		historyCommand(),
		diffCommand(),
		revertCommand(),
		checkCommand(),
		backupCommand(),
		restoreCommand(),
		serveCommand(),
		completionCommand(),
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "sqlecs",
		Short: "Work with an entity-component world that is one SQLite file",
		Example: `  sqlecs define w.db component position x:float64 y:float64
  sqlecs import w.db harbor.jsonl
  sqlecs query w.db 'position, child_of(0, @harbor)'`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cmd.PrintErrln(cmd.UsageString())
			return usagef("a verb is missing")
		},
	}
	root.SetHelpCommand(helpCommand())
	cobra.EnableCommandSorting = false
	for _, cmd := range commands() {
		run := cmd.RunE
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			if err := run(cmd, args); err != nil {
				return runError{err}
			}
			return nil
		}
		cmd.Flags().SortFlags = false
		root.AddCommand(cmd)
	}
	return root
}

// helpCommand differs from cobra's in that an unknown verb is wrong usage.
func helpCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "help [VERB]",
		Short:   "Print the help of a verb",
		Example: "  sqlecs help query",
		Args:    operands,
		RunE: func(cmd *cobra.Command, args []string) error {
			verb, _, err := cmd.Root().Find(args)
			if err != nil {
				return err
			}
			verb.InitDefaultHelpFlag()
			return verb.Help()
		},
	}
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok {
		return info.Main.Version
	}
	return version
}
