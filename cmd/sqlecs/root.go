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
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "sqlecs",
		Short: "Work with an entity-component world that is one SQLite file",
		Example: `  sqlecs define w.db component position x:float64 y:float64
  sqlecs import w.db planets.jsonl
  sqlecs query w.db 'position, child_of(0, @sol)'`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	cobra.EnableCommandSorting = false
	for _, cmd := range commands() {
		run := cmd.RunE
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			if err := run(cmd, args); err != nil {
				return runError{err}
			}
			return nil
		}
		root.AddCommand(cmd)
	}
	return root
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok {
		return info.Main.Version
	}
	return version
}
