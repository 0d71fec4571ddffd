package world

import (
	"errors"
	"sync/atomic"
)

var (
	errLent      = errors.New("the transaction was used in the body of Parallel; use the view that the body is given")
	errWorkerSQL = errors.New("SQL cannot be used in the body of Parallel; use a query")
)

// Lend runs work with the transaction disabled, while other goroutines read its frozen state.
//
// Those goroutines run a user's code, which may use the transaction by mistake. That must be an error and not a data
// race. So meanwhile the transaction looks like one that has failed and ended. In that condition a call writes to
// nothing but the atomic flag tx.lent, and Lend turns that flag into a failure afterwards.
func (tx *Tx) Lend(work func()) {
	tables := tx.tables
	writable := tx.writable
	tx.tables = nil
	tx.shared = true
	tx.writable = false
	tx.done = true
	tx.err = errLent
	tx.lent = new(atomic.Bool)

	work()

	used := tx.lent.Load()
	tx.lent = nil
	tx.err = nil
	tx.done = false
	tx.writable = writable
	tx.tables = tables
	if used {
		tx.Fail(errLent)
	}
}

// noteUse records that the transaction was used while it was lent: see [Tx.Lend].
func (tx *Tx) noteUse() {
	if tx.lent != nil {
		tx.lent.Store(true)
	}
}

// Worker returns a read-only transaction on the frozen state, for one other goroutine.
func (f *Frozen) Worker() *Tx {
	tx := f.tx
	worker := tx.world.newTx(tx.ctx, new(f.state), tx.readTx)
	worker.worker = true
	worker.saved = tx.saved
	worker.past = tx.past
	return worker
}

// CanUseSQL reports whether a query may run on the SQL engine.
func (tx *Tx) CanUseSQL() bool { return !tx.worker }

// EndWorker ends a transaction that [Frozen.Worker] returned.
func (tx *Tx) EndWorker() { tx.finish() }

// FailAs passes on to the transaction the failure, if any, of another that worked for it.
func (tx *Tx) FailAs(worker *Tx) {
	if worker.fatal != nil {
		tx.abort(worker.fatal)
	} else if worker.err != nil {
		tx.Fail(worker.err)
	}
}
