// Package doctest keeps the Go in the README and the manual true. A block that is a whole program must run, and print
// what its closing "// Output:" comment says, if it has one. Any other block must be an excerpt of a Go file here.
package doctest

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
)

var (
	root      = os.DirFS(testkit.Root())
	fenced    = regexp.MustCompile("(?ms)^ *```go\n(.*?)^ *```")
	isProgram = regexp.MustCompile(`(?m)^ *package main$`).MatchString
)

type block struct{ place, code string }

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := fs.ReadFile(root, name)
	testkit.Must(t, err)
	return strings.ReplaceAll(string(text), "\r", "")
}

// blocks returns the Go blocks that are programs, or else those that are not.
func blocks(t *testing.T, programs bool) (found []block) {
	t.Helper()
	pages, err := fs.Glob(root, "docs/*.md")
	testkit.Must(t, err)
	for _, page := range append(pages, "README.md") {
		text := read(t, page)
		for _, at := range fenced.FindAllStringSubmatchIndex(text, -1) {
			if code := text[at[2]:at[3]]; isProgram(code) == programs {
				found = append(found, block{fmt.Sprintf("%s:%d", page, strings.Count(text[:at[2]], "\n")), code})
			}
		}
	}
	if len(found) == 0 {
		t.Fatal("the manual has no such blocks")
	}
	return found
}

// unindent returns whole lines, without the space around each.
func unindent(code string) string {
	var b strings.Builder
	for line := range strings.Lines(strings.TrimSpace(code)) {
		b.WriteString("\n" + strings.TrimSpace(line))
	}
	return b.String() + "\n"
}

func TestExcerptsAreInTheCode(t *testing.T) {
	var all strings.Builder
	testkit.Must(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if path.Ext(name) == ".go" {
			all.WriteString(unindent(read(t, name)))
		}
		return err
	}))
	for _, b := range blocks(t, false) {
		if !strings.Contains(all.String(), unindent(b.code)) {
			t.Errorf("%s: no Go file has these lines; put them in a test or an example:\n%s", b.place, b.code)
		}
	}
}

// build compiles some programs, and returns their paths.
func build(t *testing.T, programs ...block) (binaries []string) {
	t.Helper()
	dir := t.TempDir()

	// An overlay puts the programs in the module without writing to the checkout.
	overlay, args := map[string]string{}, []string{"build", "-overlay", filepath.Join(dir, "overlay.json"), "-o", dir}
	for i, p := range programs {
		name := fmt.Sprint("program", i)
		source := filepath.Join(dir, name+".go")
		testkit.Must(t, os.WriteFile(source, fmt.Appendf(nil, "//line %s\n\n%s", p.place, p.code), 0o600))
		overlay[filepath.Join(testkit.Root(), "docs", name, "main.go")], args = source, append(args, "./docs/"+name)
		binaries = append(binaries, filepath.Join(dir, name))
	}
	text, err := json.Marshal(map[string]any{"Replace": overlay})
	testkit.Must(t, err)
	testkit.Must(t, os.WriteFile(args[2], text, 0o600))
	run(t, testkit.Root(), testkit.Program(t, "go"), args...)
	return binaries
}

func TestProgramsRun(t *testing.T) {
	programs := blocks(t, true)
	for i, binary := range build(t, programs...) {
		p := programs[i]
		t.Run(p.place, func(t *testing.T) {
			got := run(t, t.TempDir(), binary)
			_, comment, promised := strings.Cut(p.code, "// Output:")
			if want := unindent(strings.ReplaceAll(comment, "//", "")); promised && unindent(got) != want {
				t.Errorf("it prints\n%sand says that it prints%s", got, want)
			}
		})
	}
}

func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stderr = dir, t.Output()
	out, err := cmd.Output()
	testkit.Must(t, err)
	return string(out)
}
