package ddl_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sqlecs/sqlecs/internal/ddl/ddltest"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/migrations"
)

func page(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testkit.Root(), "docs", name))
	testkit.Must(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// In an example, a comment is what the shell prints, or its complaint about the line above.
func TestTheShellPagesExamples(t *testing.T) {
	w := ddltest.New(t, "component health: hp int8 default=100", "relation child_of tree cascade",
		"relation friend symmetric", "resource clock: day int32")
	examples := regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllStringSubmatch(page(t, "shell.md"), -1)
	if len(examples) == 0 {
		t.Fatal("no examples")
	}
	refusal := regexp.MustCompile("(.*)\n-- error: (.*)\n")
	output := regexp.MustCompile("(?m)^-- (.*)")
	for _, example := range examples {
		for _, m := range refusal.FindAllStringSubmatch(example[1], -1) {
			if _, err := testkit.TryShell(t, w.Path, m[1]); err == nil || !strings.Contains(err.Error(), m[2]) {
				t.Errorf("%s: got %v, want %s", m[1], err, m[2])
			}
		}
		script := refusal.ReplaceAllString(example[1], "")
		var want []string
		for _, m := range output.FindAllStringSubmatch(script, -1) {
			want = append(want, m[1])
		}
		w.Want(script, strings.Join(want, " "))
	}
}

func TestTheFormatPageNamesEveryTable(t *testing.T) {
	w := ddltest.New(t)
	testkit.Must(t, w.Write(func() error { return migrations.Step(t.Context(), w.Conn, 1, nil) }))
	text := page(t, "format.md")
	const query = `SELECT name FROM sqlite_schema WHERE type = 'table';
		SELECT printf('%#x', application_id) FROM pragma_application_id`
	for name := range strings.FieldsSeq(w.Shell(query)) {
		if !strings.Contains(text, "`"+name+"`") {
			t.Errorf("format.md does not mention %s", name)
		}
	}
}
