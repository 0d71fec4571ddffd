package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
)

func readPage(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(testkit.Root(), name))
	testkit.Must(t, err)
	return string(text)
}

func TestManualCoversEveryVerbAndFlag(t *testing.T) {
	manual := readPage(t, "docs/cli.md")
	for _, cmd := range commands() {
		_, section, _ := strings.Cut(manual, "\n## "+cmd.Name()+"\n")
		section, _, _ = strings.Cut(section, "\n## ")
		if !strings.Contains(section, "sqlecs "+cmd.Use) {
			t.Errorf("the manual lacks a section with: sqlecs %s", cmd.Use)
		}
		if !strings.Contains(cmd.Example, "sqlecs "+cmd.Name()) {
			t.Errorf("the help of %s has no example", cmd.Name())
		}
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if !regexp.MustCompile("`--" + f.Name + "[ `]").MatchString(section) {
				t.Errorf("the section on %s lacks --%s", cmd.Name(), f.Name)
			}
		})
		for _, row := range regexp.MustCompile("(?m)^\\| `--([a-z-]+)").FindAllStringSubmatch(section, -1) {
			if cmd.Flags().Lookup(row[1]) == nil {
				t.Errorf("the manual gives %s a flag --%s", cmd.Name(), row[1])
			}
		}
	}
}

func TestManualExamples(t *testing.T) {
	for _, page := range []string{"docs/cli.md", "docs/history.md"} {
		t.Run(page, func(t *testing.T) { runExamples(newDesk(t), readPage(t, page)) })
	}
}

func TestReadmeExamples(t *testing.T) {
	d := newDesk(t)
	d.expect(exitOK, "", "import harbor.db testdata/harbor.jsonl") // as its first block does
	runExamples(d, readPage(t, "README.md"))
}

func TestSimulationExamples(t *testing.T) {
	d := newDesk(t)
	folder, err := os.Getwd()
	testkit.Must(t, err)
	wealth := exec.CommandContext(t.Context(), testkit.Program(t, "go"),
		"run", "./examples/wealth", "-world", filepath.Join(folder, "wealth.db"))
	wealth.Dir = testkit.Root()
	wealth.Stderr = t.Output()
	printed, err := wealth.Output()
	testkit.Must(t, err)
	page := readPage(t, "docs/simulations.md")
	if !strings.Contains(page, "```text\n"+string(printed)+"```") {
		t.Errorf("the page lacks what the example prints:\n%s", printed)
	}
	runExamples(d, page)

	t.Run("pandas", func(t *testing.T) {
		python := testkit.Pandas(t)
		d.shell(`sqlecs sql wealth.db 'SELECT 9e999 AS x UNION ALL SELECT -9e999 UNION ALL SELECT 0.5' --format csv > x.csv`)
		_, script, _ := strings.Cut(page, "```python\n")
		script, _, _ = strings.Cut(script, "```")
		script += `print(census["census.gini"].iloc[-1], len(agents), pd.read_csv("x.csv").x.tolist())`
		got, err := exec.CommandContext(t.Context(), python, "-c", script).CombinedOutput()
		if want := "0.398795 200 [inf, -inf, 0.5]\n"; string(got) != want || err != nil {
			t.Errorf("got %s%v, want %s", got, err, want)
		}
	})
}

// runExamples runs the commands of a page in order, in one folder, and compares what they print.
func runExamples(d *desk, page string) {
	for _, block := range regexp.MustCompile("(?s)```console\n\\$ (.*?)```").FindAllStringSubmatch(page, -1) {
		for example := range strings.SplitSeq(strings.ReplaceAll(block[1], "\n$ ", "\n\x00"), "\x00") {
			line, want, _ := strings.Cut(example, "\n")
			if got := d.shell("{ " + line + "; } 2>&1 || true"); got != want {
				d.Errorf("$ %s\n%s\nwant:\n%s", line, got, want)
			}
		}
	}
}
