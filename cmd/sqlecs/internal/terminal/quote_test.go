package terminal_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/terminal"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
)

func TestAShellReadsAQuotedWordBack(t *testing.T) {
	sh := testkit.Program(t, "sh")
	for _, text := range []string{"", "w.db", "it's $HOME; `x` \\ \"*\"", "~", "a\nb\n", "\x1b[2J\t\u202e\xff"} {
		word := terminal.ShellQuote(text)
		if strings.ContainsFunc(strings.ReplaceAll(word, "\n", ""), terminal.Obeys) {
			t.Errorf("%q is not safe to print", word)
		}
		got, err := exec.CommandContext(t.Context(), sh, "-c", "printf '<%s>' "+word).Output()
		testkit.Must(t, err)
		if string(got) != "<"+text+">" {
			t.Errorf("the shell reads %s as %q, not %q", word, got, text)
		}
	}
}
