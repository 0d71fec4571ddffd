package faulttest_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/store"
)

func TestOnSavedWaitsForAFlushThatSucceeds(t *testing.T) {
	path := newBank(t)
	w := open(t, path, bank, store.WriteBehind(time.Hour))
	full := fill(t, path)
	var calls atomic.Int32
	must(t, w.Update(t.Context(), func(tx *store.Tx) error {
		tx.OnSaved(func() {
			same(t, "the disk is full", full.Load(), false)
			calls.Add(1)
		})
		return payAtLength(tx)
	}))
	wantError(t, w.Sync(t.Context()), nil, "full")
	wantError(t, w.Close(), nil, "full")
	same(t, "the calls before the save", calls.Load(), 0)
	full.Store(false)
	must(t, w.Close())
	same(t, "the calls", calls.Load(), 1)
}
