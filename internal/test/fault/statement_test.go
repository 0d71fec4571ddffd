package faulttest_test

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	lib "modernc.org/sqlite/lib"

	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

var errInjected error = &sqlite.Error{Code: lib.SQLITE_IOERR, Message: "the disk hiccuped"}

const count = "SELECT count(*) FROM purse"

// A mishap is what happens in place of one statement.
type mishap struct {
	name   string
	want   error
	strike func(c *sqlite.Conn, cancel func()) error
}

var mishaps = []mishap{
	{"failure", errInjected, func(*sqlite.Conn, func()) error { return errInjected }},
	// So SQLite behaves on a full disk. Any statement that followed would commit by itself.
	{"rollback", errInjected, func(c *sqlite.Conn, _ func()) error { return errors.Join(errInjected, c.Rollback()) }},
	{"cancel", context.Canceled, func(_ *sqlite.Conn, cancel func()) error { cancel(); return nil }},
}

// at runs work with the mishap at its statement k. It reports whether work got that far, and whether it succeeded.
func (m mishap) at(t *testing.T, path string, k int64, work func(context.Context) error) (struck, ok bool) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var n atomic.Int64
	var statement string
	want := m.want
	stop := intercept(t, path, func(c *sqlite.Conn, sql string) error {
		if n.Add(1) != k {
			return nil
		}
		if statement = sql; sql == count {
			want = nil // the program swallows that error, so the Update can only report a later one
		}
		return m.strike(c, cancel)
	})
	err := work(ctx)
	if stop(); err != nil && (want != nil && !errors.Is(err, want) || errors.Is(err, store.ErrCorrupt)) {
		t.Fatalf("at statement %d, %s: %v", k, statement, err)
	}
	return n.Load() >= k, err == nil
}

func eachMishap(t *testing.T, test func(*testing.T, mishap)) {
	t.Helper()
	for _, m := range mishaps {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			test(t, m)
		})
	}
}

func TestAnUpdateIsAllOrNothingAtEachStatement(t *testing.T) {
	updates := map[string]func(*store.Tx) error{
		"plain": pay,
		"with Try and SQL": func(tx *store.Tx) error {
			purse.Edit(tx, 1, func(p *Purse) { p.Gold++ })
			_ = tx.Try(func() error { // a careless program must not save half either
				move(tx)
				return tx.SQL().GetContext(context.Background(), new(int), count)
			})
			purse.Edit(tx, 2, func(p *Purse) { p.Gold-- })
			return nil
		},
	}
	for name, f := range updates {
		t.Run(name, func(t *testing.T) {
			inEachMode(t, func(t *testing.T, mode store.Option) {
				eachMishap(t, func(t *testing.T, m mishap) {
					path := newBank(t)
					w, witness := open(t, path, bank, mode), open(t, path, bank, store.ReadOnly())
					for k, struck, ok := int64(1), true, false; struck; k++ {
						before := rows(export(t, w))
						struck, ok = m.at(t, path, k, func(ctx context.Context) error { return w.Update(ctx, f) })
						after := rows(export(t, w))
						if !ok {
							same(t, "after a failure", after, before)
						}
						must(t, w.Sync(t.Context()))
						same(t, "the moves", moves(t, witness), moves(t, w))
						same(t, "the file", rows(export(t, witness)), after)
					}
					agree(t, w, path)
				})
			})
		})
	}
}

func TestAFailedFlushKeepsWhatIsUnsaved(t *testing.T) {
	eachMishap(t, func(t *testing.T, m mishap) {
		path := newBank(t)
		w, witness := open(t, path, bank, store.WriteBehind(time.Hour)), open(t, path, bank, store.ReadOnly())
		for k, struck, ok := int64(1), true, false; struck; k++ {
			want := moves(t, w)
			must(t, errors.Join(w.Update(t.Context(), pay), w.Update(t.Context(), pay)))
			if struck, ok = m.at(t, path, k, w.Sync); ok {
				want += 2
			}
			same(t, "the moves in the file", moves(t, witness), want)
			must(t, w.Sync(t.Context()))
			same(t, "the file after a retry", rows(export(t, witness)), rows(export(t, w)))
		}
		agree(t, w, path)
	})
}

func TestAFailedCloseCanBeRepeated(t *testing.T) {
	path := newBank(t)
	for k, struck := int64(1), true; struck; k++ {
		w := open(t, path, bank, store.WriteBehind(time.Hour))
		same(t, "the moves", moves(t, w), k)
		must(t, w.Update(t.Context(), pay))
		struck, _ = mishaps[1].at(t, path, k, func(context.Context) error { return w.Close() })
		must(t, w.Close())
	}
}

func TestAChangeOfTypesIsAllOrNothingAtEachStatement(t *testing.T) {
	original := newBank(t)
	inEachMode(t, func(t *testing.T, mode store.Option) {
		path := copyOf(t, original)
		w := open(t, path, bank, mode)
		before := rows(export(t, w))
		for k, ok := int64(1), false; !ok; k++ {
			_, ok = mishaps[k%3].at(t, path, k, func(ctx context.Context) error {
				return w.Update(ctx, func(tx *store.Tx) error {
					move(tx)
					tx.DefineComponent("loan", schema.Field{Name: "sum", Type: schema.Int64}).Set(tx, 1, nil)
					tx.Drop("receipt.note")
					return nil
				})
			})
			if !ok {
				same(t, "after a failure", rows(export(t, w)), before)
			}
		}
		agree(t, w, path)
		same(t, "the file", shell(t, path, "SELECT entity, moves FROM loan, ledger"), "1|2")
	})
}

// stride is the distance between the statements of an Open that are tried. A long run tries them all.
func stride() int64 { return int64(max(1, 170/rounds(10))) }

func TestAMigrationThatFailsKeepsWholeSteps(t *testing.T) {
	original := newBank(t)
	want := stages(t, original)
	eachMishap(t, func(t *testing.T, m mishap) {
		for k, struck := int64(len(m.name))%stride()+1, true; struck; k += stride() {
			path := copyOf(t, original)
			migrate := func(ctx context.Context) error { return openAndClose(ctx, path, bank2, bank2Steps...) }
			if struck, _ = m.at(t, path, k, migrate); !slices.Contains(want, stored(t, path)) {
				t.Fatalf("statement %d left the file in the middle of a step", k)
			}
			must(t, migrate(t.Context()))
			same(t, "the migrated world", stored(t, path), want[len(want)-1])
		}
	})
}

func TestACreationThatFailsCanBeRepeated(t *testing.T) {
	want := export(t, open(t, newPath(t), bank, bank2Steps...))
	eachMishap(t, func(t *testing.T, m mishap) {
		for k, struck := int64(len(m.name))%stride()+1, true; struck; k += stride() {
			path := newPath(t)
			struck, _ = m.at(t, path, k, func(ctx context.Context) error {
				return openAndClose(ctx, path, bank, append(bank2Steps[:2:2], store.WriteBehind(time.Hour))...)
			})
			w := open(t, path, bank, bank2Steps...)
			same(t, "the new world", rows(export(t, w)), rows(want))
			must(t, w.Close())
		}
	})
}

func TestAStepThatIgnoresARollbackIsNotRecorded(t *testing.T) {
	const doomed = "SELECT 'doomed'"
	path := newBank(t)
	intercept(t, path, func(c *sqlite.Conn, sql string) error {
		if sql == doomed {
			return errors.Join(errInjected, c.Rollback())
		}
		return nil
	})
	steps := []store.Option{bank2Steps[0], store.Migration(2, func(tx *store.Tx) error {
		tx.Despawn(1)
		_ = tx.SQL().GetContext(t.Context(), new(string), doomed)
		return nil
	})}
	wantError(t, openAndClose(t.Context(), path, nil, steps...), nil, "migration 2")
	same(t, "the last step", shell(t, path, "SELECT max(version_id) FROM goose_steps"), 1)
}

func TestAContextEndsAtAnyMoment(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode store.Option) {
		path := newBank(t)
		w, want := open(t, path, bank, mode), int64(1)
		for delay := range 150 {
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(delay*delay)*100*time.Nanosecond)
			err := w.Update(ctx, func(tx *store.Tx) error {
				move(tx)
				return tx.SQL().GetContext(ctx, new(int), "SELECT sum(a.gold) FROM purse a, purse b WHERE b.entity < 5")
			})
			if cancel(); err == nil {
				want++
			} else {
				wantError(t, err, context.DeadlineExceeded)
			}
			same(t, "the moves", moves(t, w), want)
		}
		agree(t, w, path)
	})
}

func TestAQueryThatTimesOutLeavesItsUpdateWhole(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode store.Option) {
		path := newBank(t)
		w := open(t, path, bank, mode)
		update(t, w, func(tx *store.Tx) {
			move(tx)
			ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
			defer cancel()
			const endless = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"
			wantError(t, tx.SQL().GetContext(ctx, new(int), endless), context.DeadlineExceeded)
			move(tx)
		})
		same(t, "the moves", moves(t, w), 3)
		agree(t, w, path)
	})
}
