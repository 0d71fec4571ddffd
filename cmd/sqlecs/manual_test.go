package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
)

func readPage(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(testkit.Root(), "docs", name))
	testkit.Must(t, err)
	return string(text)
}

func TestManualCoversEveryVerbAndFlag(t *testing.T) {
	manual := readPage(t, "cli.md")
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
	for _, page := range []string{"cli.md", "history.md"} {
		t.Run(page, func(t *testing.T) { runExamples(t, readPage(t, page)) })
	}
}

// runExamples runs the commands of a page in order, in one folder, and compares what they print.
func runExamples(t *testing.T, page string) {
	d := newDesk(t)
	for _, block := range regexp.MustCompile("(?s)```console\n\\$ (.*?)```").FindAllStringSubmatch(page, -1) {
		for example := range strings.SplitSeq(strings.ReplaceAll(block[1], "\n$ ", "\n\x00"), "\x00") {
			line, want, _ := strings.Cut(example, "\n")
			if got := d.shell("{ " + line + "; } 2>&1 || true"); got != want {
				t.Errorf("$ %s\n%s\nwant:\n%s", line, got, want)
			}
		}
	}
}
