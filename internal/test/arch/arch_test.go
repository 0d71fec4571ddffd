// Package archtest holds the module to its shape: which package may import which.
package archtest

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
)

const module = "github.com/sqlecs/sqlecs/"

// library lists the public packages.
var library = []string{"jsonl", "batch", "query", "relations", "store", "migrations", "schema"}

// layers lists every package that the library links, from the top down. None depends, even indirectly, on one before it.
var layers = []string{
	"jsonl", "batch", "query", "relations", "store",
	"internal/transfer/lines", "internal/transfer/ingest", "internal/transfer/jsonwalk", "internal/transfer/input",
	"internal/engine", "internal/world", "internal/dbfile", "internal/spatial", "internal/column", "internal/layout",
	"internal/verify", "migrations", "internal/fileformat", "internal/history", "internal/ddl", "internal/catalog", "internal/sqlite",
	"internal/value", "schema", "internal/structs", "internal/names", "internal/raw", "internal/fault",
}

// barred are the parts of import paths that only the command line and the tests may link.
var barred = []string{
	"cobra", "pflag", "progressbar", "x/term", "chromedp", "excelize", "rapid", "go-internal", "testing", "html/template",
	module + "cmd", module + "examples", module + "internal/test",
}

func goList(t *testing.T, args ...string) []string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testkit.Program(t, "go"), append([]string{"list"}, args...)...)
	cmd.Dir, cmd.Stderr = testkit.Root(), t.Output()
	out, err := cmd.Output()
	testkit.Must(t, err)
	return strings.Fields(string(out))
}

func TestImportsPointDownAndLinkOnlyTheLibrary(t *testing.T) {
	for i, name := range layers {
		for _, dependency := range goList(t, "-deps", module+name) {
			own, isOwn := strings.CutPrefix(dependency, module)
			has := func(part string) bool { return strings.Contains(dependency, part) }
			switch {
			case slices.ContainsFunc(barred, has), isOwn && slices.Contains(layers[:i], own):
				t.Errorf("%s depends on %s", name, dependency)
			case isOwn && !slices.Contains(layers, own):
				t.Errorf("%s depends on %s, which is not listed among the layers", name, own)
			}
		}
	}
}

func TestSchemaKnowsNoDatabase(t *testing.T) {
	for _, dependency := range goList(t, "-deps", module+"schema") {
		if strings.Contains(strings.TrimPrefix(dependency, module), "sql") {
			t.Errorf("schema depends on %s", dependency)
		}
	}
}

func TestEveryPublicPackageHasItsPlace(t *testing.T) {
	for _, name := range goList(t, "-e", "-f", `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`, "./...") {
		if !strings.Contains(name, "/internal/") && !slices.Contains(library, strings.TrimPrefix(name, module)) {
			t.Errorf("%s is public; list it among the library's packages, or move it under internal", name)
		}
	}
}

// It reads the files, since go list leaves out those of other platforms.
func TestOnlyRawIsUnsafeAndNothingUsesCgo(t *testing.T) {
	testkit.Must(t, fs.WalkDir(os.DirFS(testkit.Root()), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case path.Ext(name) != ".go":
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(testkit.Root(), name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, imported := range file.Imports {
			if p := imported.Path.Value; p == `"C"` || p == `"unsafe"` && path.Dir(name) != "internal/raw" {
				t.Errorf("%s imports %s", name, p)
			}
		}
		return nil
	}))
}
