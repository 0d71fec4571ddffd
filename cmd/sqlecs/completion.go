package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/terminal"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

const noFiles = cobra.ShellCompDirectiveNoFileComp

var (
	completeFiles = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	shells        = []string{"bash", "zsh", "fish", "powershell"}
)

func completionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion " + strings.Join(shells, "|"),
		Short: "Print a script with which a shell completes verbs, flags and types",
		Example: `  source <(sqlecs completion bash)
  sqlecs completion fish > ~/.config/fish/completions/sqlecs.fish`,
		Args:              operands,
		ValidArgsFunction: completeOperands(cobra.FixedCompletions(shells, noFiles)),
		RunE: func(cmd *cobra.Command, args []string) error {
			root := cmd.Root()
			out := cmd.OutOrStdout()
			switch args[0] {
			case "bash":
				return root.GenBashCompletionV2(out, true)
			case "zsh":
				return root.GenZshCompletion(out)
			case "fish":
				return root.GenFishCompletion(out, true)
			case "powershell":
				return root.GenPowerShellCompletionWithDesc(out)
			}
			return usagef("%s is not one of %s", fault.Brief(args[0]), strings.Join(shells, ", "))
		},
	}
}

// completeOperands completes each operand in its own way, and offers nothing for further ones.
func completeOperands(each ...cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) >= len(each) {
			return nil, noFiles
		}
		return each[len(args)](cmd, args, typed)
	}
}

func completeType(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	return completions(cmd, args, "", typed, false), noFiles
}

func completeTypeOrField(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	return completions(cmd, args, "", typed, strings.Contains(typed, ".")), noFiles
}

func completeResource(cmd *cobra.Command, args []string, typed string) (offers []string, _ cobra.ShellCompDirective) {
	for _, t := range typesOf(cmd, args) {
		if t.Kind == schema.Resource && strings.HasPrefix(t.Name, typed) {
			offers = append(offers, t.Name)
		}
	}
	return offers, noFiles
}

// completeAssignment completes the operands of set: a world, and then each TYPE.FIELD= up to its value.
func completeAssignment(cmd *cobra.Command, args []string, typed string) (offers []string, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		return completeFiles(cmd, args, typed)
	}
	for _, t := range typesOf(cmd, args) {
		for _, f := range t.Fields {
			if offer := t.Name + "." + f.Name + "="; t.Kind != schema.Relation && strings.HasPrefix(offer, typed) {
				offers = append(offers, offer)
			}
		}
	}
	return offers, noFiles | cobra.ShellCompDirectiveNoSpace
}

// completeSnapshot completes the name of a stored snapshot. It leaves out names that a terminal would obey.
func completeSnapshot(cmd *cobra.Command, args []string, typed string) (offers []string, _ cobra.ShellCompDirective) {
	if len(args) == 0 || args[0] == "" {
		return nil, noFiles
	}
	_ = view(cmd.Context(), args[0], func(tx *store.Tx) error { // a world that cannot be opened gives no completions
		for _, info := range tx.SavedSnapshots() {
			if strings.HasPrefix(info.Name, typed) && !strings.ContainsFunc(info.Name, terminal.Obeys) {
				offers = append(offers, info.Name)
			}
		}
		return nil
	})
	return offers, noFiles
}

// completeQuery completes the type or field at the end of a query.
func completeQuery(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	before := strings.TrimRightFunc(typed, func(r rune) bool { return r == '.' || names.Continues(r) })
	word := typed[len(before):]
	return completions(cmd, args, before, word, strings.Contains(word, ".")), noFiles | cobra.ShellCompDirectiveNoSpace
}

// completions returns the world's types, or its fields as TYPE.FIELD, that begin with word. Each has before put in
// front of it.
func completions(cmd *cobra.Command, args []string, before, word string, fields bool) (offers []string) {
	for _, t := range typesOf(cmd, args) {
		if !fields {
			offers = append(offers, before+t.Name)
			continue
		}
		for _, f := range t.Fields {
			offers = append(offers, before+t.Name+"."+f.Name)
		}
	}
	return slices.DeleteFunc(offers, func(s string) bool { return !strings.HasPrefix(s, before+word) })
}

// typesOf returns the types of the world that is the first operand, or none if it cannot be opened.
func typesOf(cmd *cobra.Command, args []string) (types []*schema.Type) {
	if len(args) == 0 || args[0] == "" {
		return nil
	}
	_ = view(cmd.Context(), args[0], func(tx *store.Tx) error {
		types = tx.Schema().Types()
		return nil
	})
	return types
}
