package doctest

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
)

// inReadme returns the README's first block in a language.
func inReadme(t *testing.T, language string) block {
	t.Helper()
	_, rest, found := strings.Cut(read(t, "README.md"), "```"+language+"\n")
	if !found {
		t.Fatalf("the README has no %s block", language)
	}
	code, _, _ := strings.Cut(rest, "```")
	return block{"README.md:1", code}
}

func TestTheMainJobRunsTwice(t *testing.T) {
	world := filepath.ToSlash(filepath.Join(t.TempDir(), "harbor.db"))
	script := strings.ReplaceAll(inReadme(t, "sh").code, "harbor.db", "'"+world+"'")
	first := run(t, testkit.Root(), testkit.Program(t, "sh"), "-c", script)
	if !strings.Contains(first, "cormorant") || !strings.Contains(first, "timber") {
		t.Errorf("it lacks the cormorant and her timber:\n%s", first)
	}
	if again := run(t, testkit.Root(), "sh", "-c", script); again != first {
		t.Errorf("it printed\n%sand then\n%s", first, again)
	}
}

func TestTheProgramSeesTheShellsEdits(t *testing.T) {
	program, dir := build(t, inReadme(t, "go"))[0], t.TempDir()
	run(t, dir, program)
	run(t, dir, program)
	if got, want := testkit.Shell(t, filepath.Join(dir, "world.db"), inReadme(t, "sql").code), "1|2.0|4.0\n2|1.0|2.0"; got != want {
		t.Errorf("the shell printed\n%s\nwant\n%s", got, want)
	}
	if got, want := run(t, dir, program), "2 {1 4}\n3 {1 2}\n"; got != want {
		t.Errorf("the program printed\n%swant\n%s", got, want)
	}
}
