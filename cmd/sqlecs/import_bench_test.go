package main

import (
	"bufio"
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

// compareImports runs two imports in turns, and reports the ratios of their medians.
func compareImports(b *testing.B, job, baseline importJob) {
	var seconds, megabytes [2][]float64
	for b.Loop() {
		for i, j := range []importJob{job, baseline} {
			took, peak := j.run(b)
			seconds[i] = append(seconds[i], took.Seconds())
			megabytes[i] = append(megabytes[i], peak)
		}
	}
	median := func(all []float64) float64 { return slices.Sorted(slices.Values(all))[len(all)/2] }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(seconds[0]), "s")
	b.ReportMetric(median(seconds[0])/median(seconds[1]), "time-ratio")
	b.ReportMetric(median(megabytes[0]), "MiB")
	b.ReportMetric(median(megabytes[0])/median(megabytes[1]), "memory-ratio")
}

var peakMemory = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// run imports in a process of its own, and returns the time that it took and its peak memory in MiB. It reads the peak
// from /proc while the process runs, because the figure that Wait gives includes the memory of this process.
func (j importJob) run(b *testing.B) (took time.Duration, peak float64) {
	if _, err := os.Stat("/proc/self/status"); err != nil {
		b.Skip("it needs /proc to measure memory")
	}
	var report strings.Builder
	world := filepath.Join(b.TempDir(), "w.db")
	cmd := exec.CommandContext(b.Context(), "sqlecs", "import", world, j.path)
	cmd.Stderr = &report
	start := time.Now()
	testkit.Must(b, cmd.Start())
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
	took = time.Since(start)
	want := fmt.Sprintf("new component m: id int64, name string, kind string, hp int64, speed float64, boss bool\nrows: %d added", j.rows)
	if err != nil || !strings.HasPrefix(report.String(), want) {
		b.Fatalf("the import ended with %v and %s", err, &report)
	}
	testkit.Must(b, os.Remove(world))
	return took, peak
}
