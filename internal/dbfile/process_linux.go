package dbfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// processStart returns when a process began, if the system will say.
func processStart(pid int) (start time.Time, known bool) {
	// The second field is the command's name in parentheses, which may hold anything. See proc_pid_stat(5).
	const startField, firstAfterName, clockTick = 22, 3, time.Second / 100
	process, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return start, false
	}
	fields := strings.Fields(string(process[strings.LastIndexByte(string(process), ')')+1:]))
	if len(fields) <= startField-firstAfterName {
		return start, false
	}
	sinceBoot, err := strconv.ParseInt(fields[startField-firstAfterName], 10, 64)
	if err != nil {
		return start, false
	}
	system, err := os.ReadFile("/proc/stat")
	if err != nil {
		return start, false
	}
	_, rest, _ := strings.Cut(string(system), "\nbtime ")
	var boot int64
	if _, err := fmt.Sscan(rest, &boot); err != nil {
		return start, false
	}
	return time.Unix(boot, 0).Add(time.Duration(sinceBoot) * clockTick), true
}

// processHasOpen reports whether a process has a file open. That is not known of another user's process.
// It never opens the file itself, since closing it would drop SQLite's locks.
func processHasOpen(pid int, path string) (open, known bool) {
	file, err := os.Stat(path)
	if err != nil {
		return false, false
	}
	folder := fmt.Sprintf("/proc/%d/fd", pid)
	descriptors, err := os.ReadDir(folder)
	if err != nil {
		return false, false
	}
	for _, d := range descriptors {
		target, err := os.Stat(filepath.Join(folder, d.Name()))
		switch {
		case os.IsPermission(err):
			return false, false
		case err == nil && os.SameFile(file, target):
			return true, true
		}
	}
	return false, true
}
