package faulttest_test

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sqlecs/sqlecs/jsonl"
	"github.com/sqlecs/sqlecs/store"
)

// slowAfterOneRow gives one row at once, and then searches for many seconds without finding another.
const slowAfterOneRow = `WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 2e7)
	SELECT i FROM n WHERE i = 1`

func TestAContextStopsAQueryBetweenRows(t *testing.T) {
	w := open(t, newBank(t), bank)
	update(t, w, func(tx *store.Tx) {
		must(t, pay(tx))
		other, err := tx.SQL().QueryContext(t.Context(), "VALUES (1), (2)")
		must(t, err)
		defer other.Close()
		same(t, "the other query's first row", other.Next(), true)

		wantError(t, tx.SQL().SelectContext(briefly(t), new([]int), slowAfterOneRow), context.DeadlineExceeded)

		// Only that query has ended.
		same(t, "the other query's second row", other.Next(), true)
		must(t, other.Err())
		must(t, pay(tx))
	})
	same(t, "the moves", moves(t, w), 3)
}

func TestATransactionsContextStopsItsQueries(t *testing.T) {
	w := open(t, newBank(t), bank)
	for _, query := range []string{slowAfterOneRow, "SELECT count(*) FROM (" + slowAfterOneRow + ")"} {
		var failure error
		err := w.View(briefly(t), func(tx *store.Tx) error {
			failure = tx.SQL().SelectContext(t.Context(), new([]int), query)
			return nil
		})
		wantError(t, failure, context.DeadlineExceeded)
		wantError(t, err, context.DeadlineExceeded)
	}
}

func TestEveryCallHeedsAContextThatHasEnded(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode store.Option) {
		w := open(t, newBank(t), bank, mode)
		must(t, w.Update(t.Context(), pay))
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		wantError(t, w.Backup(ended, newPath(t)), context.Canceled)
		wantError(t, w.Check(ended), context.Canceled)

		for _, call := range []func(*store.Tx) error{
			func(tx *store.Tx) error { return jsonl.Export(tx, io.Discard) },
			func(tx *store.Tx) error {
				_, err := jsonl.Import(tx, strings.NewReader("{}"))
				return err
			},
		} {
			ctx, cancel := context.WithCancel(t.Context())
			err := w.Update(ctx, func(tx *store.Tx) error {
				cancel()
				wantError(t, call(tx), context.Canceled)
				return nil
			})
			wantError(t, err, context.Canceled)
		}
	})
}

// The clock is a fake one. A writer arrives every 7 ms and takes 100 ms, so the last waits for about a minute.
func TestWritersTakeTheirTurnsInOrderHoweverLongTheQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := open(t, "", bank)
		var order []int
		var writers sync.WaitGroup
		for i := range 700 {
			writers.Go(func() {
				err := w.Update(t.Context(), func(*store.Tx) error {
					order = append(order, i)
					time.Sleep(100 * time.Millisecond)
					return nil
				})
				if err != nil {
					t.Error(err)
				}
			})
			time.Sleep(7 * time.Millisecond)
		}
		writers.Wait()
		same(t, "whether the writers ran as they arrived", slices.IsSorted(order), true)
	})
}
