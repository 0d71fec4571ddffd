package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sqlecs/sqlecs/internal/fault"
)

// A runError comes from a command that has started. Any other error is cobra's, about the command line.
type runError struct{ error }

func (e runError) Unwrap() error { return e.error }

// A usageError is a mistake in the command line that a command finds for itself.
type usageError struct{ error }

// usagef returns an error that ends the program with exitUsage.
func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// operands checks a command's operands against its Use, where [X] is optional and X... may be repeated.
func operands(cmd *cobra.Command, args []string) error {
	want := strings.Fields(cmd.Use)[1:]
	switch {
	case len(args) < len(want) && !strings.HasPrefix(want[len(args)], "["):
		return fmt.Errorf("%s is missing from: sqlecs %s", strings.TrimSuffix(want[len(args)], "..."), cmd.Use)
	case len(args) > len(want) && !strings.Contains(want[len(want)-1], "..."):
		return fmt.Errorf("%s is one operand too many for: sqlecs %s", fault.Brief(args[len(want)]), cmd.Use)
	}
	for i, name := range want[:min(len(want), len(args))] {
		if (args[i] == "" || args[i] == "-") && slices.Contains([]string{"WORLD", "BACKUP", "DEST", "[OTHER]"}, name) {
			return fmt.Errorf("%s must be the path of a file, not %q", strings.Trim(name, "[]"), args[i])
		}
	}
	return nil
}

// A choice is a flag that takes one of a few words.
type choice struct {
	word  *string
	words []string
}

// choiceVar adds such a flag, with its completion. What word holds now is the default.
func choiceVar(cmd *cobra.Command, word *string, name, usage string, words ...string) {
	cmd.Flags().Var(choice{word, words}, name, usage)
	// This fails only for a flag that is unknown, or has a completion already.
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

func (c choice) String() string { return *c.word }
func (c choice) Type() string   { return strings.Join(c.words, "|") }

func (c choice) Set(word string) error {
	if !slices.Contains(c.words, word) {
		return fmt.Errorf("use one of %s", strings.Join(c.words, ", "))
	}
	*c.word = word
	return nil
}
