package world

// UniqueViolations returns how many times a unique value has been given to a second row since the last check.
// An import watches it to learn which line to blame.
func (tx *Tx) UniqueViolations() int { return len(tx.violations) }

// UniqueViolation returns the error that violation i would end the transaction with, or nil if it no longer stands.
func (tx *Tx) UniqueViolation(i int) error {
	c := tx.violations[i]
	if en, field, keys := tx.holders(c); len(keys) > 1 {
		return errTaken(en.Table, field, c.value, keys)
	}
	return nil
}
