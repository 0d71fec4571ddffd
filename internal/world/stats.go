package world

import "time"

// Stats are a world's counters. The store package documents each.
type Stats struct {
	CacheBytes  int64
	Reads       int64
	RowsWritten int64
	Unsaved     int
	Lag         time.Duration
	LastFlush   time.Duration
	WALBytes    int64
}

// Stats returns the world's counters.
func (w *World) Stats() (stats Stats) {
	if w == nil || w.isClosed() {
		return stats
	}
	w.mu.Lock()
	s := w.retain(w.current)
	for _, group := range w.behind.lag {
		stats.Unsaved += group.count
	}
	if len(w.behind.lag) > 0 {
		stats.Lag = time.Since(w.behind.lag[0].since)
	}
	w.mu.Unlock()
	defer w.release(s)
	for _, en := range s.tables {
		stats.CacheBytes += en.rows.Weigh(&w.cache) + en.back.Weigh(&w.cache)
	}
	stats.Reads = w.reads.Load()
	stats.RowsWritten = w.rowsWritten.Load()
	stats.LastFlush = time.Duration(w.lastFlush.Load())
	stats.WALBytes = w.file.WALBytes()
	return stats
}
