package ingest

// syncEvery is how many index writes are made before the changes are sent to SQLite. It bounds memory, since the
// transaction holds names and indexed values until then.
const syncEvery = 1 << 19

// afterIndexWrite must follow each write of a name or an indexed value. It records the current line for any unique
// violation that the write caused.
func (im *Import) afterIndexWrite() {
	for im.firstViolation+len(im.violations) < im.tx.UniqueViolations() {
		im.violations = append(im.violations, im.At)
	}
	im.unsynced++
	if im.unsynced == syncEvery {
		im.unsynced = 0
		im.tx.Conn() // asking for the connection sends it the changes so far
	}
}

// checkUnique reports a unique violation that still stands. The transaction would find it too when it ends, but could
// not name the line.
func (im *Import) checkUnique() error {
	for i, at := range im.violations {
		if err := im.tx.UniqueViolation(im.firstViolation + i); err != nil {
			return at.Wrap(err)
		}
	}
	return nil
}
