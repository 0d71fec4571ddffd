package faulttest_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// The shell can store JSON that a field's Go type cannot decode. That must fail only a read of that value.

type Satchel struct {
	Items []string
	Gold  int
}

var (
	caravan = schema.New()
	satchel = store.Define[Satchel](caravan, "satchel")
	mileage = store.Define[int](caravan, "mileage")
)

const (
	travellers = 600
	spoiltRow  = 300

	spoilRow   = "UPDATE satchel SET items = '[1]' WHERE entity = 300"
	correctRow = `UPDATE satchel SET items = '["rope"]' WHERE entity = 300`
)

// newCaravan returns the path of a world in which each entity has as much gold as its id.
func newCaravan(t *testing.T) string {
	path := newPath(t)
	w := open(t, path, caravan)
	update(t, w, func(tx *store.Tx) {
		for i := range travellers {
			tx.Spawn(satchel.Of(Satchel{[]string{"bread"}, i + 1}), mileage.Of(0))
		}
	})
	must(t, w.Close())
	return path
}

// inEachWritingMode gives a test a new caravan, and the options to open it with.
func inEachWritingMode(t *testing.T, test func(t *testing.T, path string, options ...store.Option)) {
	original := newCaravan(t)
	const limit = 64 << 10 // less than the caravan takes, and enough for the leaf that a loop is in
	for name, options := range map[string][]store.Option{
		"durable":           nil,
		"durable limited":   {store.CacheLimit(limit)},
		"flushing":          {store.WriteBehind(time.Millisecond)},
		"unflushed":         {store.WriteBehind(time.Hour)},
		"unflushed limited": {store.WriteBehind(time.Hour), store.CacheLimit(limit)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, copyOf(t, original), options...)
		})
	}
}

// withSpoiltRow gives a test an open world with a bad value, which was written before Open or after the table was read.
func withSpoiltRow(t *testing.T, test func(t *testing.T, w *store.World, path string)) {
	t.Run("before Open", func(t *testing.T) {
		inEachWritingMode(t, func(t *testing.T, path string, options ...store.Option) {
			shell(t, path, spoilRow)
			test(t, open(t, path, caravan, options...), path)
		})
	})
	t.Run("while running", func(t *testing.T) {
		inEachWritingMode(t, func(t *testing.T, path string, options ...store.Option) {
			w := open(t, path, caravan, options...)
			view(t, w, readSatchels)
			shell(t, path, spoilRow)
			test(t, w, path)
		})
	})
}

func readSatchels(tx *store.Tx) {
	for _, row := range query.New1(query.Read(satchel)).All(tx) {
		row.Get()
	}
}

func addGold(tx *store.Tx, e store.Entity) {
	satchel.Edit(tx, e, func(s *Satchel) { s.Gold += 1000 })
}

func wantSatchel(t *testing.T, w *store.World, e store.Entity, item string, gold int) {
	t.Helper()
	var got Satchel
	view(t, w, func(tx *store.Tx) { got, _ = satchel.Get(tx, e) })
	same(t, fmt.Sprint("the satchel of entity ", e), got, Satchel{[]string{item}, gold})
}

func wantSpoilt(t *testing.T, err error) {
	t.Helper()
	wantError(t, err, store.ErrCorrupt, `"satchel"`, "entity 300", `"items"`)
}

func getSpoiltRow(tx *store.Tx) error {
	satchel.Get(tx, spoiltRow)
	return nil
}

func TestRepairingAnUndecodableValueLosesNoUpdate(t *testing.T) {
	for name, repair := range map[string]string{
		"corrected": correctRow,
		"deleted":   "DELETE FROM satchel WHERE entity = 300",
		"despawned": "DELETE FROM entities WHERE id = 300",
	} {
		t.Run(name, func(t *testing.T) {
			withSpoiltRow(t, func(t *testing.T, w *store.World, path string) {
				for range 3 {
					update(t, w, func(tx *store.Tx) { mileage.Edit(tx, 1, func(n *int) { *n++ }) })
				}
				wantSpoilt(t, w.View(t.Context(), getSpoiltRow))
				shell(t, path, repair)
				update(t, w, readSatchels)
				must(t, w.Sync(t.Context()))
				agree(t, w, path)
				must(t, w.Close())
				same(t, "the saved Updates", shell(t, path, "SELECT value FROM mileage WHERE entity = 1"), 3)
			})
		})
	}
}

func TestOnlyReadingAnUndecodableValueFails(t *testing.T) {
	withSpoiltRow(t, func(t *testing.T, w *store.World, path string) {
		for _, read := range []func(*store.Tx){
			func(tx *store.Tx) { satchel.Get(tx, spoiltRow) },
			func(tx *store.Tx) { addGold(tx, spoiltRow) },
			func(tx *store.Tx) { tx.Clone(spoiltRow) },
			readSatchels,
			func(tx *store.Tx) {
				for chunk := range query.New1(query.Mut(satchel)).Chunks(tx) {
					chunk.Get()[0].Gold = -1
				}
			},
		} {
			wantSpoilt(t, w.Update(t.Context(), func(tx *store.Tx) error {
				read(tx)
				return nil
			}))
		}
		wantSpoilt(t, w.View(t.Context(), getSpoiltRow))

		view(t, w, func(tx *store.Tx) {
			same(t, "whether the row is there", satchel.Has(tx, spoiltRow), true)
			same(t, "the rows", query.New(query.With(satchel, 0)).Count(tx), travellers)
		})
		for _, e := range []store.Entity{1, spoiltRow - 1, spoiltRow + 1, travellers} {
			update(t, w, func(tx *store.Tx) { addGold(tx, e) })
			wantSatchel(t, w, e, "bread", int(e)+1000)
		}
		update(t, w, func(tx *store.Tx) { tx.Despawn(spoiltRow + 2) })
		wantSpoilt(t, w.View(t.Context(), getSpoiltRow))
		wantSpoilt(t, w.Check(t.Context()))
		must(t, w.Close())
		same(t, "the edited rows", shell(t, path, "SELECT entity FROM satchel WHERE gold != entity"), "1\n299\n301\n600")
		same(t, "the bad row", shell(t, path, "SELECT items, gold FROM satchel WHERE entity = 300"), "[1]|300")
	})
}

func TestALoopThatLeavesOutAnUndecodableValueWorks(t *testing.T) {
	withSpoiltRow(t, func(t *testing.T, w *store.World, path string) {
		update(t, w, func(tx *store.Tx) {
			mileage.Remove(tx, spoiltRow)
			for _, row := range query.New1(query.Mut(satchel)).Where(query.With(mileage, 0)).All(tx) {
				row.Get().Gold = 0
			}
		})
		must(t, w.Close())
		same(t, "the rows with gold", shell(t, path, "SELECT entity, items FROM satchel WHERE gold != 0"), "300|[1]")
	})
}

func TestAProgramCanReplaceAnUndecodableValue(t *testing.T) {
	for name, c := range map[string]struct {
		write func(*store.Tx)
		saved string
	}{
		"Set":        {func(tx *store.Tx) { satchel.Set(tx, spoiltRow, Satchel{[]string{"rope"}, 7}) }, `["rope"]|7`},
		"Set a zero": {func(tx *store.Tx) { satchel.Set(tx, spoiltRow, Satchel{[]string{}, 0}) }, `[]|0`},
		"Remove":     {func(tx *store.Tx) { satchel.Remove(tx, spoiltRow) }, ""},
		"Despawn":    {func(tx *store.Tx) { tx.Despawn(spoiltRow) }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			withSpoiltRow(t, func(t *testing.T, w *store.World, path string) {
				undo := fmt.Errorf("%s is undone", name)
				wantError(t, w.Update(t.Context(), func(tx *store.Tx) error {
					c.write(tx)
					return undo
				}), undo)
				wantSpoilt(t, w.View(t.Context(), getSpoiltRow))

				update(t, w, c.write)
				view(t, w, readSatchels)
				agree(t, w, path)
				same(t, "the saved row", shell(t, path, "SELECT items, gold FROM satchel WHERE entity = 300"), c.saved)
			})
		})
	}
}

func TestAnUndecodableEditKeepsUnsavedChanges(t *testing.T) {
	for name, edited := range map[string]store.Entity{"to a neighbour": spoiltRow + 1, "to that row": spoiltRow} {
		t.Run(name, func(t *testing.T) {
			inEachWritingMode(t, func(t *testing.T, path string, options ...store.Option) {
				w := open(t, path, caravan, options...)
				update(t, w, func(tx *store.Tx) { addGold(tx, edited) })
				shell(t, path, spoilRow)
				update(t, w, func(tx *store.Tx) { addGold(tx, spoiltRow-1) })
				must(t, w.Sync(t.Context()))

				// The program and the shell changed different fields, so the file has both changes.
				same(t, "the edited rows", shell(t, path, "SELECT entity FROM satchel WHERE gold = entity + 1000"),
					fmt.Sprint("299\n", edited))
				same(t, "the shell's value", shell(t, path, "SELECT items FROM satchel WHERE entity = 300"), "[1]")
				wantSpoilt(t, w.View(t.Context(), getSpoiltRow))
				wantSpoilt(t, w.Check(t.Context()))

				shell(t, path, correctRow)
				wantSatchel(t, w, spoiltRow-1, "bread", spoiltRow-1+1000)
				agree(t, w, path)
			})
		})
	}
}

func TestAReadOnlyWorldReadsAroundAnUndecodableValue(t *testing.T) {
	path := newCaravan(t)
	shell(t, path, spoilRow)
	w := open(t, path, caravan, store.ReadOnly())
	wantSpoilt(t, w.View(t.Context(), getSpoiltRow))
	wantSatchel(t, w, spoiltRow+1, "bread", spoiltRow+1)
	wantSpoilt(t, w.Check(t.Context()))
	shell(t, path, correctRow)
	wantSatchel(t, w, spoiltRow, "rope", spoiltRow)
}
