package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
)

// BenchmarkJSONTable compares a JSON array of a million objects with the same table as CSV.
func BenchmarkJSONTable(b *testing.B) {
	const rows = 1_000_000
	csv := writeMonsters(b, "m.csv", rows, "id,name,kind,hp,speed,boss\n", "%d,%s,%s,%d,%v,%t", "\n", "\n")
	json := writeMonsters(b, "m.json", rows, "[\n", `{"id":%d,"name":%q,"kind":%q,"hp":%d,"speed":%v,"boss":%t}`, ",\n", "\n]\n")
	compareImports(b, importJob{json, rows}, importJob{csv, rows})
}

// BenchmarkWorkbookGrowth compares a workbook with one of a tenth as many rows, so linear growth gives ratios of 10.
func BenchmarkWorkbookGrowth(b *testing.B) {
	compareImports(b, importJob{writeWorkbook(b, 200_000), 200_000}, importJob{writeWorkbook(b, 20_000), 20_000})
}

// monster returns the cells of row i.
func monster(i int) []any {
	return []any{i, "monster " + strconv.Itoa(i), []string{"beast", "undead", "spirit"}[i%3], i % 1000, float64(i%977) / 8, i%7 == 0}
}

func writeMonsters(b *testing.B, name string, rows int, start, row, between, end string) string {
	file, err := os.Create(filepath.Join(b.TempDir(), name))
	testkit.Must(b, err)
	out := bufio.NewWriter(file)
	before := start
	for i := range rows {
		fmt.Fprint(out, before)
		fmt.Fprintf(out, row, monster(i)...)
		before = between
	}
	fmt.Fprint(out, end)
	testkit.Must(b, errors.Join(out.Flush(), file.Close()))
	return file.Name()
}

// writeWorkbook writes texts as shared strings, as Excel does.
func writeWorkbook(b *testing.B, rows int) string {
	book := excelize.NewFile()
	testkit.Must(b, book.SetSheetRow("Sheet1", "A1", &[]any{"id", "name", "kind", "hp", "speed", "boss"}))
	for i := range rows {
		cells := monster(i)
		testkit.Must(b, book.SetSheetRow("Sheet1", "A"+strconv.Itoa(i+2), &cells))
	}
	path := filepath.Join(b.TempDir(), "m.xlsx")
	testkit.Must(b, errors.Join(book.SaveAs(path), book.Close()))
	return path
}

// An importJob is a table of monsters to import into a new world.
type importJob struct {
	path string
	rows int
}

// A cost is what one import took, by the names of its measures.
type cost map[string]float64

// compareImports runs two imports in turns. For each measure it reports the job's median, and the ratio of that to the
// baseline's.
func compareImports(b *testing.B, job, baseline importJob) {
	var jobCosts, baselineCosts []cost
	for b.Loop() {
		jobCosts = append(jobCosts, job.run(b))
		baselineCosts = append(baselineCosts, baseline.run(b))
	}
	b.ReportMetric(0, "ns/op")
	for measure := range jobCosts[0] {
		b.ReportMetric(median(jobCosts, measure), measure)
		b.ReportMetric(median(jobCosts, measure)/median(baselineCosts, measure), measure+"-ratio")
	}
}

func median(costs []cost, measure string) float64 {
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a[measure], b[measure]) })
	return costs[len(costs)/2][measure]
}

var peakMemory = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// run imports in a process of its own. It reads the peak of its memory from /proc while it runs, because the figure that
// Wait gives includes the memory of this process.
func (j importJob) run(b *testing.B) cost {
	if _, err := os.Stat("/proc/self/status"); err != nil {
		b.Skip("it needs /proc to measure memory")
	}
	var report strings.Builder
	world := filepath.Join(b.TempDir(), "w.db")
	cmd := exec.CommandContext(b.Context(), "sqlecs", "import", world, j.path)
	cmd.Stderr = &report
	start := time.Now()
	testkit.Must(b, cmd.Start())
	var peak float64
	for {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
		found := peakMemory.FindSubmatch(status)
		if found == nil { // the process has ended
			break
		}
		kib, _ := strconv.ParseFloat(string(found[1]), 64)
		peak = kib / 1024
		time.Sleep(5 * time.Millisecond)
	}
	err := cmd.Wait()
	took := time.Since(start)
	want := fmt.Sprintf("new component m: id int64, name string, kind string, hp int64, speed float64, boss bool\nrows: %d added", j.rows)
	if err != nil || !strings.HasPrefix(report.String(), want) {
		b.Fatalf("the import ended with %v and %s", err, &report)
	}
	testkit.Must(b, os.Remove(world))
	processor := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return cost{"s": took.Seconds(), "cpu-s": processor.Seconds(), "MiB": peak}
}
