package query

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/store"
)

// A parallelLoop runs a body on the chunks of a query, on several goroutines.
//
// It works in waves. The calling goroutine lists some blocks as tasks. The workers take them in turn: each copies a
// block's values from the loop's frozen state, runs the body, and compares. The caller then stores the results, in the
// order of the blocks. So the workers only read what they share, and the outcome does not depend on how many there are.
// That holds for a failure too: the one that counts is that of the first block to fail.
type parallelLoop struct {
	loop    *loop
	body    func(view *store.Tx, chunk Chunk)
	workers []*loop // each on a read-only transaction of its own

	tasks   []task
	taken   atomic.Int64 // how many of the wave's tasks have gone to a worker
	stopped atomic.Bool
}

// A task is one block, and what became of it.
type task struct {
	block  column.Block
	drafts []world.Draft // one for each Mut argument

	done     bool
	failed   *world.Tx // the worker, if its transaction failed
	panicked any       // what the body panicked with
}

// parallel is the Parallel of every arity.
func (q core) parallel(tx *store.Tx, hasBody bool, body func(view *store.Tx, chunk Chunk)) {
	if !hasBody {
		inner(tx).Fail(errors.New("query: the body of Parallel is nil"))
	}
	l := q.startLoop(tx, byChunks)
	defer l.close()
	if l.closed || len(l.drafted) > 0 && !l.tx.Writable() {
		return
	}
	p := parallelLoop{loop: l, body: body}
	defer func() {
		for _, worker := range p.workers {
			worker.tx.EndWorker()
		}
	}()
	for l.tx.Err() == nil {
		wave := p.nextWave()
		if len(wave) == 0 || l.tx.Err() != nil {
			return
		}
		p.runWave(wave)
		p.storeWave(wave)
	}
}

// waveSize returns how many tasks a wave has: enough to keep the workers busy, and few enough to fit in memory.
func (p *parallelLoop) waveSize() int {
	const perWorker = 128
	size := int64(perWorker * runtime.GOMAXPROCS(0))
	bytes := 1
	for i := range p.loop.buffers {
		bytes += maxBatch * p.loop.buffers[i].draft.Part.Size
	}
	if limit := p.loop.tx.CacheLimit(); limit > 0 {
		size = min(size, max(limit/8/int64(bytes), int64(runtime.GOMAXPROCS(0))))
	}
	return int(size)
}

// nextWave lists the next tasks. They take over the memory of the wave before.
func (p *parallelLoop) nextWave() []task {
	l := p.loop
	n := 0
	for size := p.waveSize(); n < size && l.matcher.NextBlock(&l.block); n++ {
		if n == len(p.tasks) {
			p.tasks = append(p.tasks, task{drafts: make([]world.Draft, len(l.drafted))})
		}
		t := &p.tasks[n]
		*t = task{block: l.block, drafts: t.drafts}
		next := 0
		for i := range l.buffers {
			if buf := &l.buffers[i]; buf.mut {
				d := &t.drafts[next]
				d.Table = buf.draft.Table
				d.Part = buf.draft.Part
				d.Mover = buf.draft.Mover
				d.Reserve(l.tx, t.block.Rows.Len())
				next++
			}
		}
	}
	return p.tasks[:n]
}

func (p *parallelLoop) runWave(wave []task) {
	for len(p.workers) < min(len(wave), runtime.GOMAXPROCS(0)) {
		worker := newLoop(p.loop.spec, p.loop.frozen.Worker(), byChunks)
		worker.inBlocks = true
		p.workers = append(p.workers, worker)
		frozen := worker.tx.Freeze()
		if frozen == nil {
			p.loop.tx.FailAs(worker.tx)
			return
		}
		worker.makeBuffers(frozen)
	}
	p.taken.Store(0)
	p.loop.tx.Lend(func() {
		var running sync.WaitGroup
		for _, worker := range p.workers {
			running.Go(func() { p.work(worker, wave) })
		}
		running.Wait()
	})
}

// work runs tasks until none is left, or one has failed.
func (p *parallelLoop) work(worker *loop, wave []task) {
	var t *task
	defer func() {
		if t != nil && !t.done { // it has failed or panicked, or the body has called runtime.Goexit
			t.panicked = recover()
			p.stopped.Store(true)
		}
	}()
	for !p.stopped.Load() {
		i := int(p.taken.Add(1)) - 1
		if i >= len(wave) {
			return
		}
		t = &wave[i]
		p.runTask(worker, t)
		if worker.tx.Err() != nil {
			t.failed = worker.tx
			return
		}
		t.done = true
	}
}

func (p *parallelLoop) runTask(l *loop, t *task) {
	l.block = t.block
	l.startBlock()
	l.dense = l.n
	drafts := t.drafts
	for i := range l.buffers {
		switch buf := &l.buffers[i]; {
		case buf.mut:
			l.show(i, drafts[0].Copy(l.tx, &buf.column, &l.block))
			drafts = drafts[1:]
		case buf.checked:
			l.show(i, buf.draft.Copy(l.tx, &buf.column, &l.block))
		default:
			l.show(i, buf.draft.Read(l.tx, &buf.column, &l.block))
		}
	}
	if l.tx.Err() != nil {
		return
	}

	p.body((*store.Tx)(l.tx), Chunk{l})

	for i := range t.drafts {
		t.drafts[i].Compare(l.tx, &l.block, l.n)
	}
	for i := range l.buffers {
		buf := &l.buffers[i]
		for row := 0; buf.checked && row < l.n && !l.tx.Failed(); row++ {
			k := buf.key(l, row)
			checkUnchanged(l.tx, buf.table, buf.draft.Part, k, buf.draft.Part.At(buf.values, row), buf.column.Value(buf.table, k))
		}
	}
	l.n = 0
	l.dense = 0
}

// storeWave stores the results as far as the first task that did not end well, and passes on what went wrong with that.
func (p *parallelLoop) storeWave(wave []task) {
	tx := p.loop.tx
	for i := 0; i < len(wave) && !tx.Failed(); i++ {
		switch t := &wave[i]; {
		case t.done:
			for j := range t.drafts {
				t.drafts[j].Store(tx, &t.block, t.block.Rows.Len(), true)
			}
		case t.failed != nil:
			tx.FailAs(t.failed)
		case t.panicked != nil:
			panic(t.panicked)
		default:
			runtime.Goexit()
		}
	}
}
