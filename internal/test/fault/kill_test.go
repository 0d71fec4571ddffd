package faulttest_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/store"
)

func TestAKillTearsNothingAndLosesNothingSaved(t *testing.T) {
	for _, role := range []string{"pay", "pay behind"} {
		t.Run(role, func(t *testing.T) {
			path, random := newBank(t), rand.New(rand.NewPCG(1, 1))
			// A child may save a move that it never prints, whose cursor would discard a removal after its last mark.
			play(t, path, bank, func(tx *store.Tx) { tx.Cursor("keeps the removals") })
			for range rounds(5) {
				c := newChild(t, role, path)
				must(t, c.start.Close())
				c.out.Scan()
				first := c.out.Text()
				last := cmp.Or(c.killAfter(t, time.Duration(random.IntN(40_000))*time.Microsecond), first)
				var acknowledged, saved int64
				var id store.Entity
				var mark store.Tick
				_, err := fmt.Sscan(last, &acknowledged, &saved, &id, &mark)
				must(t, err)

				play(t, path, bank, func(tx *store.Tx) {
					must(t, balance(tx))
					if n := ledger.Get(tx).Moves; n < saved || n > acknowledged+1 {
						t.Fatalf("the file has move %d, after %d were made and %d saved", n, acknowledged, saved)
					}
					if e := move(tx); e <= id {
						t.Fatalf("the id %d was handed out after %d", e, id)
					}
					if removed := receipt.Removed(tx, mark); len(removed) == 0 {
						t.Fatalf("a removal is no newer than the mark %d from before the kill", mark)
					}
				})
			}
		})
	}
}

func TestAKillWhileMigratingLeavesWholeSteps(t *testing.T) {
	original, random := newBank(t), rand.New(rand.NewPCG(2, 2))
	want, took := stages(t, original), race(t, copyOf(t, original), "migrate")
	for range rounds(4) {
		path := copyOf(t, original)
		c := newChild(t, "migrate", path)
		must(t, c.start.Close())
		c.killAfter(t, time.Duration(random.Int64N(int64(took))))
		if !slices.Contains(want, stored(t, path)) {
			t.Fatal("the file is in the middle of a step")
		}
		w := open(t, path, bank2, bank2Steps...)
		same(t, "the migrated world", export(t, w), want[len(want)-1])
		must(t, w.Check(t.Context()))
		must(t, w.Close())
	}
}

func TestAKillWhileCreatingLeavesAFileThatOpens(t *testing.T) {
	random, took := rand.New(rand.NewPCG(3, 3)), race(t, newPath(t), "create")
	for range rounds(4) {
		path := newPath(t)
		c := newChild(t, "create", path)
		must(t, c.start.Close())
		c.killAfter(t, time.Duration(random.Int64N(int64(took))))
		play(t, path, bank, found, bank2Steps...) // a step that ran would rename a field from under it
		same(t, "the fields", shell(t, path, "SELECT count(*) FROM ecs_fields WHERE name = 'coins'"), 0)
	}
}

func TestProcessesRaceToCreate(t *testing.T) {
	for range rounds(3) {
		path := newPath(t)
		race(t, path, "create", "create", "create")
		play(t, path, bank, found, bank2Steps...)
		same(t, "the steps", shell(t, path, "SELECT group_concat(version_id) FROM goose_steps"), "0,1,2")
	}
}

func TestProcessesRaceToMigrate(t *testing.T) {
	original := newBank(t)
	want := stages(t, original)
	for range rounds(3) {
		path := copyOf(t, original)
		race(t, path, "migrate", "migrate", "migrate")
		same(t, "the migrated world", stored(t, path), want[len(want)-1])
	}
}

func TestProcessesShareAWorld(t *testing.T) {
	path := newBank(t)
	w := open(t, path, bank)
	same(t, "the moves before", moves(t, w), 1)
	race(t, path, "pay often", "pay often", "pay often")
	same(t, "the moves after", moves(t, w), 1+3*often)
	agree(t, w, path)
}
