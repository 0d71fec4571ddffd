package world

import (
	"iter"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
)

// owner is a Tx as the cache sees it.
type owner Tx

func (o *owner) Fail(err error) { (*Tx)(o).Fail(err) }

func (o *owner) Abort(err error) { (*Tx)(o).abort(err) }

func (o *owner) Read(read func(*sqlite.Conn) error) error {
	if o.done {
		return fault.ErrTxDone
	}
	if err := o.ctx.Err(); err != nil {
		return err
	}
	o.world.reads.Add(1)
	o.readTx.mu.Lock()
	defer o.readTx.mu.Unlock()
	return read(o.readTx.conn)
}

func (o *owner) Trees() iter.Seq[column.Tree] {
	o.world.mu.Lock()
	states := []*state{&o.state, o.base, o.world.current, o.world.saved}
	states = o.world.appendSnapshotStates(states)
	o.world.mu.Unlock()
	states = append(states, o.observation.seen...)
	for _, f := range o.frozen {
		states = append(states, &f.state)
	}
	for _, t := range o.tries {
		states = append(states, &t.before)
	}
	if o.fileTx != nil {
		states = append(states, o.fileTx.written)
	}
	if o.replayPeer != nil {
		states = append(states, o.replayPeer)
	}
	return func(yield func(column.Tree) bool) {
		for _, s := range states {
			for _, en := range s.tables {
				if en.Table != nil && (!yield(en.rows) || en.edges && !yield(en.back)) {
					return
				}
			}
		}
	}
}
