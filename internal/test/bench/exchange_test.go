package bench

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
)

// A sheet is a CSV file of some rows, and the two programs that can take it in and give it out.
type sheet struct {
	b                   *testing.B
	rows                int
	csv, command, shell string
}

func newSheet(b *testing.B, rows int) sheet {
	folder := b.TempDir()
	s := sheet{b, rows, filepath.Join(folder, "unit.csv"), filepath.Join(folder, "sqlecs"), testkit.Program(b, "sqlite3")}
	s.run("go", "build", "-o", s.command, "github.com/sqlecs/sqlecs/cmd/sqlecs")
	file, err := os.Create(s.csv)
	testkit.Must(b, err)
	out := bufio.NewWriter(file)
	fmt.Fprintln(out, "id,label,x,y,hp")
	for i := range rows {
		fmt.Fprintf(out, "%d,unit %d,%g,%g,%d\n", i+1, i, positionOf(i).X, positionOf(i).Y, i%100+1)
	}
	testkit.Must(b, out.Flush())
	testkit.Must(b, file.Close())
	return s
}

// run times a program whose output goes to a file.
func (s sheet) run(program string, args ...string) time.Duration {
	out, err := os.Create(s.csv + ".out")
	testkit.Must(s.b, err)
	defer out.Close()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdout = out
	return timed(func() { testkit.Must(s.b, cmd.Run()) })
}

func (s sheet) fill(path, program string, args ...string) time.Duration {
	testkit.Must(s.b, os.RemoveAll(path))
	took := s.run(program, args...)
	expect(s.b, testkit.Shell(s.b, path, "SELECT count(*) FROM unit"), strconv.Itoa(s.rows))
	return took
}

func (s sheet) importWorld() time.Duration {
	return s.fill(s.csv+".world", s.command, "import", s.csv+".world", s.csv)
}

func (s sheet) importPlain() time.Duration {
	const table = "CREATE TABLE unit (id INTEGER, label TEXT, x REAL, y REAL, hp INTEGER)"
	return s.fill(s.csv+".plain", s.shell, s.csv+".plain", table, ".import --csv --skip 1 '"+s.csv+"' unit")
}

func (s sheet) dump(program string, args ...string) time.Duration {
	took := s.run(program, args...)
	out, err := os.Stat(s.csv + ".out")
	testkit.Must(s.b, err)
	expect(s.b, out.Size() > int64(40*s.rows), true)
	return took
}

func (s sheet) exportWorld() time.Duration { return s.dump(s.command, "export", s.csv+".world") }

func (s sheet) exportPlain() time.Duration {
	return s.dump(s.shell, s.csv+".plain", ".mode json", "SELECT * FROM unit")
}

// BenchmarkExchange sets the command against the sqlite3 shell's .import and .mode json, on a million rows.
func BenchmarkExchange(b *testing.B) {
	s := newSheet(b, 1_000_000)
	s.importWorld()
	s.importPlain()
	b.Run("import", func(b *testing.B) { s.b = b; compare(b, s.rows, 2, s.importWorld, s.importPlain) })
	b.Run("export", func(b *testing.B) { s.b = b; compare(b, s.rows, 2, s.exportWorld, s.exportPlain) })
}

// BenchmarkExchangeGrowth sets the cost of a row against that in a file a tenth of the size.
func BenchmarkExchangeGrowth(b *testing.B) {
	for _, rows := range []int{1_000_000, 10_000_000} {
		b.Run(label(rows), func(b *testing.B) {
			large, small := newSheet(b, rows), newSheet(b, rows/10)
			large.importWorld()
			small.importWorld()
			b.Run("import", func(b *testing.B) {
				large.b, small.b = b, b
				compare(b, rows, 1.5, large.importWorld, func() time.Duration { return 10 * small.importWorld() })
			})
			b.Run("export", func(b *testing.B) {
				large.b, small.b = b, b
				compare(b, rows, 1.5, large.exportWorld, func() time.Duration { return 10 * small.exportWorld() })
			})
		})
	}
}
