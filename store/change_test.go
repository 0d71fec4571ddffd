package store_test

import (
	"testing"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	wt "github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

var (
	paid      = query.New(query.Changed(coins, 0))
	firstPaid = query.New(query.Added(coins, 0))
)

func TestAMarkPartsWhatCameBeforeFromWhatComesAfter(t *testing.T) {
	w := openGuild(t)
	var inView, inUpdate store.Tick
	w.Read(func(tx *store.Tx) { inView = tx.Mark() })
	w.Write(func(tx *store.Tx) {
		coins.Set(tx, 1, 10) // as it was
		coins.Set(tx, 2, 21)
		inUpdate = tx.Mark()
		tx.Spawn(coins.Of(0))
		serves.Set(tx, 2, 1, 6)
	})
	w.Verify(func(tx *store.Tx) {
		wt.Entities(t, paid.Since(inView).Entities(tx), 2, 3)
		wt.Entities(t, firstPaid.Since(inView).Entities(tx), 3)
		wt.Entities(t, paid.Since(inUpdate).Entities(tx), 3)
		wt.Entities(t, paid.Since(tx.Mark()).Entities(tx))
		wt.Entities(t, query.New(query.Related(serves, 0, 1).Changed()).Since(inUpdate).Entities(tx), 2)
		wt.Entities(t, query.New(query.Related(serves, 0, 1).Added()).Since(inView).Entities(tx))
	})
}

func TestAMarkFromAFailedUpdateStillHolds(t *testing.T) {
	w := openGuild(t)
	var mark store.Tick
	w.Undo(func(tx *store.Tx) { coins.Set(tx, 1, 11); mark = tx.Mark() })
	w.Write(func(tx *store.Tx) {
		coins.Set(tx, 2, 21)
		wt.Entities(t, paid.Since(mark).Entities(tx), 2)
	})
}

func TestACursorCommitsAndRollsBackWithItsUpdate(t *testing.T) {
	w := openGuild(t)
	sees := func(want ...store.Entity) func(*store.Tx) {
		return func(tx *store.Tx) { wt.Entities(t, paid.Since(tx.Cursor("net")).Entities(tx), want...) }
	}
	w.Undo(sees(1, 2))
	w.Write(func(tx *store.Tx) { sees(1, 2)(tx); coins.Set(tx, 2, 21) })
	w.Reopen()
	w.Write(sees(2))
	w.Write(sees())
	w.Write(func(tx *store.Tx) { wt.Equal(t, tx.DropCursor("net"), true) })
	w.Reopen()
	w.Write(sees(1, 2))
}

func TestRemovalsAreLoggedByEveryRoute(t *testing.T) {
	w := openGuild(t)
	w.Write(func(tx *store.Tx) {
		tx.Cursor("slow")
		coins.Remove(tx, tx.Spawn(coins.Of(3)))
		tx.Despawn(1)
		tx.Spawn(coins.Of(4))
		wt.Entities(t, coins.Removed(tx, 0), 1, 2, 3)
	})
	testkit.Shell(t, w.Path, "DELETE FROM coins")
	w.Write(func(tx *store.Tx) { wt.Entities(t, coins.Removed(tx, tx.Cursor("quick")), 1, 2, 3, 4) })
	w.Reopen()
	w.Write(func(tx *store.Tx) {
		wt.Entities(t, coins.Removed(tx, tx.Cursor("quick")))
		wt.Entities(t, coins.Removed(tx, tx.Cursor("slow")), 1, 2, 3, 4)
	})
	w.Verify(func(tx *store.Tx) { wt.Entities(t, coins.Removed(tx, 0)) }) // every cursor has passed them
	wt.Fails(t, w.Attempt(func(tx *store.Tx) { member.Removed(tx, 0) }), store.ErrDefinition, "Tracked")
}
