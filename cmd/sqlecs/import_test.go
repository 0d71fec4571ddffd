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

// A desk is an empty working folder, but for the samples, in which commands run within the test's process.
type desk struct {
	*testing.T
	stdin string
}

func newDesk(t *testing.T) *desk {
	dir := t.TempDir()
	testkit.Must(t, os.CopyFS(filepath.Join(dir, "testdata"), os.DirFS(filepath.Join(testkit.Root(), "testdata"))))
	t.Chdir(dir)
	return &desk{T: t}
}

// expect runs a command line, checks its exit code and that it says something, and returns its output.
func (d *desk) expect(code int, said, line string) string {
	d.Helper()
	var stdout, stderr strings.Builder
	root := newRoot()
	root.SetArgs(strings.Fields(line))
	root.SetIn(strings.NewReader(d.stdin))
	root.SetOut(&stdout)
	root.SetErr(&stderr)
	if got := exitCode(root.ExecuteContextC(d.Context())); got != code || !strings.Contains(stderr.String(), said) {
		d.Errorf("%s: exit %d and %q, want %d and %q", line, got, stderr.String(), code, said)
	}
	return stdout.String()
}

func (d *desk) write(name, text string) { testkit.Must(d, os.WriteFile(name, []byte(text), 0o600)) }

func (d *desk) read(name string) string {
	text, err := os.ReadFile(name)
	testkit.Must(d, err)
	return string(text)
}

func (d *desk) expectFiles(want string) {
	d.Helper()
	if got, _ := filepath.Glob("*"); strings.Join(got, " ") != want {
		d.Errorf("the folder holds %v, want %s", got, want)
	}
}

func TestImportFailsWhole(t *testing.T) {
	d := newDesk(t)
	d.write("bad.jsonl", "{}\n"+`{"relations":{"child_of":[{"to":"no\u001bwhere"}]}}`)
	d.expect(exitFailure, `bad.jsonl:2: relation "child_of": there is no entity named "no\x1bwhere"`,
		"import w.db testdata/harbor.jsonl bad.jsonl")
	d.expect(exitOK, "entities created: 30 (dry run", "import w.db testdata/harbor.jsonl --dry-run")
	d.expectFiles("bad.jsonl testdata")

	d.expect(exitOK, "0 changed", "import w.db testdata/harbor.jsonl")
	before := d.read("w.db")
	d.expect(exitFailure, "bad.jsonl:2", "import w.db bad.jsonl")
	d.expect(exitOK, "rows: 0 added, 0 changed", "import w.db testdata/harbor.jsonl")
	d.write("health.csv", "_name,hp\ntern,1\n")
	d.expect(exitFailure, "--on-conflict", "import w.db health.csv")
	d.expect(exitOK, "0 added, 1 changed", "import w.db health.csv --on-conflict replace --dry-run")
	d.expect(exitOK, "0 changed, 1 left", "import w.db health.csv --on-conflict keep")
	if d.read("w.db") != before {
		t.Error("the world has changed")
	}
}

func TestImportAcrossFiles(t *testing.T) {
	d := newDesk(t)
	d.write("Crew-List.v2.csv", "_name;Pay\nada;12,5\n")
	d.stdin = `{"relation":"hires"}` + "\n" + `{"name":"tern","relations":{"hires":[{"to":"ada"},{"to":2}]}}`
	d.expect(exitOK, "new component crew_list: pay float64", "import w.db - Crew-List.v2.csv testdata/meadow.ark.json")
	if got := testkit.Shell(t, "w.db", "SELECT source, target, pay FROM hires, crew_list ORDER BY 2"); got !=
		"6|2|12.5\n6|7|12.5" {
		t.Errorf("got %s", got)
	}
}

func TestImportFlags(t *testing.T) {
	d := newDesk(t)
	d.stdin = "Plan\nname:when:cost\n\xcf\xf0\xe8\xe2\xe5\xf2:01/02/2024:1,234\n"
	line := "import w.db - --component plan --delimiter : --header-row 2"
	for _, flag := range []string{"--encoding windows-1251", "--date-order mdy", "--decimal comma"} {
		d.expect(exitFailure, strings.Fields(flag)[0], line)
		line += " " + flag
	}
	d.expect(exitOK, "1 added", line)
	if got := d.expect(exitOK, "", "export w.db --format csv --type plan"); got !=
		"entity,name,when,cost\n1,Привет,2024-01-02T00:00:00Z,1.234\n" {
		t.Errorf("got %s", got)
	}

	d.stdin = ""
	d.expect(exitFailure, "standard input has no headings", "import w.db - --key id:plan --prune")
	d.stdin = "a\n1\n"
	d.expect(exitFailure, "--component", "import w.db -")
	d.expect(exitFailure, "--key is for tables", "import w.db testdata/harbor.jsonl --key id")
	for _, flags := range []string{
		"-", "--prune", "--prune --key a", "--prune --append --key a:b", "--link a", "--from a", "--relation r --key a",
		"--key=", "--encoding klingon", "--delimiter ab", "--header-row 0", "--on-conflict merge",
		"--type a", "--type a=int33", "--field a", "--field a=b.", "--field a=.b", "--field a=1", "--skip-lines 0",
		"--skip-lines 4-2", "--skip-lines x", "--skip-lines 2 --header-row 2", "--skip-empty-keys", "--comment=", "--quote x",
	} {
		d.expect(exitUsage, "", "import w.db - "+flags)
	}
}

func TestExportToAFile(t *testing.T) {
	d := newDesk(t)
	d.expect(exitOK, "", "import w.db testdata/harbor.jsonl")
	d.write("out", "old")
	d.expect(exitFailure, "unknown type", "export w.db -o out --query nothing")
	d.expect(exitFailure, "", "export missing.db -o out")
	d.expect(exitUsage, "--type", "export w.db -o out --format csv")
	testkit.Must(t, os.Symlink("w.db", "link"))
	for _, name := range []string{"w.db", "./w.db-wal", "link"} {
		d.expect(exitFailure, "never replaces", "export w.db -o "+name)
	}
	d.expectFiles("link out testdata w.db")
	if d.read("out") != "old" {
		t.Error("a failed export touched its file")
	}

	d.expect(exitOK, "", "export w.db -o out.gz")
	d.expect(exitOK, "", "import copy.db out.gz")
	d.expect(exitOK, "", "export copy.db -o out")
	if info, err := os.Stat("out"); err != nil || info.Mode().Perm() != 0o600 || d.read("out") != d.read("testdata/harbor.jsonl") {
		t.Errorf("got %v, %v and %s", info, err, d.read("out"))
	}
}

func TestExportAndAppendAPart(t *testing.T) {
	d := newDesk(t)
	d.expect(exitOK, "", "import a.db testdata/harbor.jsonl")
	d.expect(exitOK, "", "import b.db testdata/sheets/ports.csv")
	d.stdin = "moored\n"
	d.stdin = d.expect(exitOK, "", "export a.db --query -")
	d.expect(exitFailure, "", "import b.db - --format ark")
	d.expect(exitOK, "entities created: 3", "import b.db - --append")
	if got := d.expect(exitOK, "", "export b.db --format csv --type allied"); got != "source,target,trust\n4,6,5\n" {
		t.Errorf("got %s", got)
	}
}

func TestImportManual(t *testing.T) {
	d := newDesk(t)
	manual := d.read(filepath.Join(testkit.Root(), "docs", "import.md"))
	blocks := regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(manual, -1)
	for _, block := range blocks {
		d.stdin = block[2]
		switch block[1] {
		case "jsonl":
			d.expect(exitOK, "entities created", "import example.db -")
			continue
		case "text":
			continue
		case "json":
			d.expect(exitOK, "entities created: 2", "import example.db - --format json --component monster --dry-run")
			continue
		}
		d.shell("set -e\n" + block[2])
	}
	importCommand().Flags().VisitAll(func(f *pflag.Flag) {
		if !strings.Contains(manual, "--"+f.Name) {
			t.Errorf("the manual lacks --%s", f.Name)
		}
	})
}

func TestImportARealGame(t *testing.T) {
	tables := testkit.Shared(t, "data/pokeapi")
	d := newDesk(t)
	testkit.Must(t, os.Symlink(tables, "game"))
	species, err := filepath.Glob("game/*_species.csv")
	testkit.Must(t, err)
	d.stdin = `{"relation":"evolves_from","tree":true}`
	for range 2 {
		d.expect(exitOK, "", "import w.db - "+species[0]+
			" --component species --key id:species --link evolves_from=evolves_from_species_id:species")
		d.expect(exitOK, "", "import w.db game/types.csv --component type --key id:type")
		d.expect(exitOK, "", "import w.db game/type_efficacy.csv --relation damages --from damage_type_id:type --to target_type_id:type")
	}
	d.expect(exitFailure, "the same key twice", "import w.db game/items.csv --key identifier:item")
	const counts = "SELECT (SELECT count(*) FROM species), (SELECT count(*) FROM evolves_from), count(*), sum(source = target) FROM damages"
	if got := testkit.Shell(t, "w.db", counts); got != "1025|484|324|18" {
		t.Errorf("got %s", got)
	}
	d.stdin = d.expect(exitOK, "", "export w.db")
	d.expect(exitOK, "", "import copy.db -")
	if d.expect(exitOK, "", "export copy.db") != d.stdin {
		t.Error("the copy exports other bytes")
	}
}
