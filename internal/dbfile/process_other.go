//go:build !linux

package dbfile

import "time"

// Only Linux is asked about other processes. Elsewhere a lease is judged by its heartbeat.

func processStart(int) (start time.Time, known bool) { return start, false }

func processHasOpen(int, string) (open, known bool) { return false, false }
