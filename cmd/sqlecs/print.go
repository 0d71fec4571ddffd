package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/terminal"
)

// notef writes a line to standard error. It escapes control characters, since the line may quote stored text.
func notef(cmd *cobra.Command, format string, args ...any) {
	cmd.PrintErrln(terminal.EscapeLines(fmt.Sprintf(format, args...)))
}

// counted returns "1 row" or "2 rows".
func counted(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// A printable is a result that has a form for programs and one for people.
type printable interface {
	WriteJSON(io.Writer) error
	WriteTable(io.Writer) error
}

// printAs writes a result to standard output, in the format "json" or "table".
func printAs(cmd *cobra.Command, format string, result printable) error {
	if format == "json" {
		return result.WriteJSON(cmd.OutOrStdout())
	}
	return result.WriteTable(cmd.OutOrStdout())
}
