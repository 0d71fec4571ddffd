package query_test

import (
	"fmt"
	"testing"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	wt "github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

func ExampleField() {
	inFleet(func(tx *store.Tx) {
		mana := tx.DefineComponent("mana", schema.Field{Name: "left", Type: schema.Float64})
		ship, _ := tx.Lookup("ship")
		mana.Set(tx, ship, store.Record{"left": 10})

		left := query.Field[float64](mana, "left")
		for _, row := range query.New1(query.Mut(left)).All(tx) {
			*row.Get() -= 2.5
		}
		fmt.Println(mana.Get(tx, ship))
	})
	// Output: map[left:7.5] true
}

func ExampleNewList() {
	inFleet(func(tx *store.Tx) {
		var args []query.Arg[float64]
		for _, name := range []string{"position", "velocity"} {
			args = append(args, query.Read(query.Field[float64](tx.Component(name), "x")))
		}
		for e, row := range query.NewList(args...).All(tx) {
			fmt.Println(tx.Name(e), *row.Get(0), *row.Get(1))
		}
	})
	// Output:
	// ship 10 1
	// comet 0 5
}

const mages = 700

type spellbook struct {
	Rank  int8
	Left  float64
	Most  float64
	Title string
	Runes []byte
	Ward  *int64
	Sigil int64 `ecs:",unique"`
}

var spellbookFields = []schema.Field{
	{Name: "rank", Type: schema.Int8},
	{Name: "left", Type: schema.Float64},
	{Name: "most", Type: schema.Float64},
	{Name: "title", Type: schema.String},
	{Name: "runes", Type: schema.Bytes},
	{Name: "ward", Type: schema.Int64, Null: true},
	{Name: "sigil", Type: schema.Int64, Unique: true},
}

// A guild is a world in which each mage has a book, with its id in the fields left and sigil.
// Mages with an even id also have a focus.
type guild struct {
	*wt.World
	engine     query.Engine
	book       store.Component[store.Record]
	focus      store.Component[float64]
	left, most query.Source[float64]
}

// inGuild runs a test on both engines, with a book that has a Go type and with one that has none.
func inGuild(t *testing.T, test func(*testing.T, guild), options ...store.Option) {
	for name, engine := range engines {
		for _, kind := range []string{"typed", "untyped"} {
			t.Run(name+"/"+kind, func(t *testing.T) {
				s := schema.New()
				g := guild{engine: engine, focus: store.Define[float64](s, "focus")}
				if kind == "typed" {
					store.Define[spellbook](s, "book")
				}
				g.World = wt.Open(t, s, options...)
				g.Write(func(tx *store.Tx) {
					if kind == "untyped" {
						tx.DefineComponent("book", spellbookFields...)
					}
					g.book = tx.Component("book")
					for id := 1; id <= mages; id++ {
						e := tx.Spawn(g.book.Of(firstBook(id)))
						if id%2 == 0 {
							g.focus.Set(tx, e, 0.5)
						}
					}
				})
				g.left = query.Field[float64](g.book, "left")
				g.most = query.Field[float64](g.book, "most")
				test(t, g)
			})
		}
	}
}

func firstBook(id int) store.Record {
	return store.Record{
		"rank": int8(1), "left": float64(id), "most": 1000.0, "title": "tome",
		"runes": []byte{1}, "ward": nil, "sigil": int64(id),
	}
}

// expectBooks checks every field of every book, in memory and in the file, against the first book as edited.
func (g guild) expectBooks(t *testing.T, edit func(id int, book store.Record)) {
	t.Helper()
	g.Verify(func(tx *store.Tx) {
		for id := 1; id <= mages && !t.Failed(); id++ {
			want := firstBook(id)
			edit(id, want)
			wt.Equal(t, wt.Value(tx.Component("book").Get(tx, store.Entity(id))), want)
		}
	})
}

func unchangedBook(int, store.Record) {}

func TestAFieldIsEditedByRowsByChunksAndInParallel(t *testing.T) {
	inGuild(t, func(t *testing.T, g guild) {
		q := query.New3(query.Mut(g.left), query.Read(g.most), query.Read(g.focus)).Using(g.engine)
		refill := func(_ *store.Tx, chunk query.Chunk3[float64, float64, float64]) {
			left, most, focus := chunk.Get()
			for i := range left {
				left[i] += most[i] * focus[i]
			}
		}
		g.Write(func(tx *store.Tx) {
			for _, row := range q.All(tx) {
				left, most, focus := row.Get()
				*left += *most * *focus
			}
			for chunk := range q.Chunks(tx) {
				refill(tx, chunk)
			}
			q.Parallel(tx, refill)
		})
		g.expectBooks(t, func(id int, book store.Record) {
			if id%2 == 0 {
				book["left"] = float64(id + 1500)
			}
		})
	})
}

func TestSeveralFieldsOfOneComponentMayBeMut(t *testing.T) {
	inGuild(t, func(t *testing.T, g guild) {
		q := query.New4(
			query.Mut(query.Field[int8](g.book, "rank")), query.Mut(g.most),
			query.Mut(query.Field[string](g.book, "title")), query.Mut(query.Field[[]byte](g.book, "runes")),
		).Using(g.engine)
		edit := func(tx *store.Tx) {
			for _, row := range q.All(tx) {
				rank, most, title, runes := row.Get()
				*rank++
				*most++
				*title += "!"
				(*runes)[0]++
			}
			for chunk := range q.Chunks(tx) {
				ranks, mosts, titles, runes := chunk.Get()
				for i := range ranks {
					ranks[i]++
					mosts[i]++
					titles[i] += "?"
					runes[i][0]++
				}
			}
		}
		g.Undo(edit) // which must leave nothing behind, not even in a slice
		g.Write(edit)
		g.expectBooks(t, func(_ int, book store.Record) {
			book["rank"] = int8(3)
			book["most"] = 1002.0
			book["title"] = "tome!?"
			book["runes"] = []byte{3}
		})
	})
}

func TestANullableFieldIsAPointer(t *testing.T) {
	inGuild(t, func(t *testing.T, g guild) {
		g.Write(func(tx *store.Tx) {
			for e, row := range query.New1(query.Mut(query.Field[*int64](g.book, "ward"))).Using(g.engine).All(tx) {
				wt.Equal(t, *row.Get(), nil)
				if e == 5 {
					*row.Get() = new(int64(50))
				}
			}
		})
		g.expectBooks(t, func(id int, book store.Record) {
			if id == 5 {
				book["ward"] = int64(50)
			}
		})
	})
}

func TestAnOptionalFieldIsNilWithoutItsComponent(t *testing.T) {
	inGuild(t, func(t *testing.T, g guild) {
		q := query.New2(query.Read(g.left), query.Opt(query.Field[float64](g.focus, "value"))).Using(g.engine)
		g.Read(func(tx *store.Tx) {
			var lefts, focuses float64
			for e, row := range q.All(tx) {
				left, focus := row.Get()
				wt.Equal(t, focus != nil, e%2 == 0)
				lefts += *left
				if focus != nil {
					focuses += *focus
				}
			}
			wt.Equal(t, []float64{lefts, focuses}, []float64{mages * (mages + 1) / 2, mages / 4})
		})
	})
}

func TestAFieldKeepsToTheRulesOfLoops(t *testing.T) {
	inGuild(t, func(t *testing.T, g guild) {
		lefts := query.New1(query.Mut(g.left)).Using(g.engine)
		wt.Fails(t, g.Attempt(func(tx *store.Tx) {
			for e, row := range lefts.All(tx) {
				*row.Get() = -1
				g.book.Set(tx, e, store.Record{"left": -2})
			}
		}), store.ErrConflict, `"book"`)
		wt.Fails(t, g.Attempt(func(tx *store.Tx) {
			for _, row := range query.New1(query.Mut(query.Field[string](g.book, "title"))).Using(g.engine).All(tx) {
				*row.Get() = "\xff"
			}
		}), store.ErrValue, `"title"`)
		wt.Fails(t, g.Attempt(func(tx *store.Tx) {
			for chunk := range query.New1(query.Mut(query.Field[int64](g.book, "sigil"))).Using(g.engine).Chunks(tx) {
				clear(chunk.Get())
			}
		}), store.ErrUnique, "sigil")
		wt.Fails(t, g.View(t.Context(), func(tx *store.Tx) error {
			for _, row := range lefts.All(tx) {
				*row.Get() = -1
			}
			return nil
		}), store.ErrReadOnly)

		g.Write(func(tx *store.Tx) {
			mark := tx.Mark()
			for e, row := range lefts.All(tx) {
				if e == 1 {
					g.book.Set(tx, 300, store.Record{"left": -300})
				}
				if e == 300 {
					*row.Get() *= 2 // Mut is live, and a break stores it
					break
				}
			}
			wt.Entities(t, query.New(query.Changed(g.book, 0)).Since(mark).Entities(tx), 300)
		})
		g.expectBooks(t, func(id int, book store.Record) {
			if id == 300 {
				book["left"] = -600.0
			}
		})
	})
}

func TestCheckedCatchesAWriteToAFieldThatIsRead(t *testing.T) {
	inGuild(t, func(t *testing.T, g guild) {
		wt.Fails(t, g.Attempt(func(tx *store.Tx) {
			for _, row := range query.New1(query.Read(g.left)).Using(g.engine).All(tx) {
				*row.Get()++
			}
		}), store.ErrReadOnly, `"book"`, "Mut")
		g.expectBooks(t, unchangedBook)
	}, store.Checked())
}

// loopFailure returns the error of an Update that loops over rows, of which there must be none.
func loopFailure[T any](t *testing.T, g guild, rows looper[T]) error {
	return g.Attempt(func(tx *store.Tx) {
		for e := range rows(tx) {
			t.Errorf("a query with a mistake gave entity %d", e)
			break
		}
	})
}

func fieldFailure[T any](t *testing.T, g guild, component query.Handle, name string) error {
	return loopFailure(t, g, rowsOf(query.New1(query.Read(query.Field[T](component, name))).Using(g.engine), false))
}

func TestMistakesInAFieldAreNamed(t *testing.T) {
	inGuild(t, func(t *testing.T, g guild) {
		wt.Fails(t, fieldFailure[int64](t, g, g.book, "left"), nil, "left", "int64", "float64")
		wt.Fails(t, fieldFailure[float32](t, g, g.book, "left"), nil, "left", "float32", "float64")
		wt.Fails(t, fieldFailure[uint8](t, g, g.book, "rank"), nil, "rank", "uint8", " int8")
		wt.Fails(t, fieldFailure[string](t, g, g.book, "runes"), nil, "runes", "string")
		wt.Fails(t, fieldFailure[int64](t, g, g.book, "ward"), nil, "ward", "*int64")
		wt.Fails(t, fieldFailure[float64](t, g, g.book, "lft"), store.ErrUnknownType, "book", "lft")
		wt.Fails(t, fieldFailure[float64](t, g, g.book, ""), nil, "book")
		wt.Fails(t, fieldFailure[float64](t, g, nil, "left"), nil)
		wt.Fails(t, fieldFailure[float64](t, g, store.Component[int]{}, "left"), nil)
		wt.Fails(t, fieldFailure[float64](t, g, position, "x"), store.ErrUnknownType, "position")
		wt.Fails(t, query.New1(query.Read(query.Field[int64](g.book, "left"))).Err(), nil, "int64", "float64")

		wt.Fails(t, loopFailure(t, g, firstOf(query.New2(query.Mut(g.left), query.Mut(g.left)))), nil, "left")
		wt.Fails(t, loopFailure(t, g, firstOf(query.New2(query.Mut(g.left), query.Read(g.book)))), nil, "book")
		wt.Fails(t, loopFailure(t, g, firstOf(query.New2(query.Mut(g.book), query.Mut(g.left)))), nil, "book")
	})
}

func TestAFieldFollowsChangesToItsComponent(t *testing.T) {
	w := wt.Open(t, nil)
	var lefts query.Query1[float64]
	spend := func(tx *store.Tx) {
		for _, row := range lefts.All(tx) {
			*row.Get()--
		}
	}
	w.Write(func(tx *store.Tx) {
		book := tx.DefineComponent("book", spellbookFields...)
		tx.Spawn(book.Of(firstBook(10)))
		lefts = query.New1(query.Mut(query.Field[float64](book, "left")))
		spend(tx)
	})
	w.Write(func(tx *store.Tx) {
		tx.Define(schema.Type{Name: "book", Kind: schema.Component, Fields: []schema.Field{{Name: "pages", Type: schema.Int64}}})
		spend(tx)
	})
	wt.Equal(t, testkit.Shell(t, w.Path, `SELECT "left", most, pages FROM book`), "8.0|1000.0|0")
	w.Write(func(tx *store.Tx) { tx.Drop("book.left") })
	wt.Fails(t, w.Attempt(spend), nil, "left")
}

func TestAListTakesAnyNumberOfArguments(t *testing.T) {
	const width = 9
	inGuild(t, func(t *testing.T, g guild) {
		args := []query.Arg[float64]{query.Mut(g.left), query.Mut(g.most), query.Opt(g.focus)}
		g.Write(func(tx *store.Tx) {
			for len(args) < width {
				charm := store.DefineIn[float64](tx, fmt.Sprint("charm", len(args)))
				for e := range store.Entity(400) {
					charm.Set(tx, e+1, float64(len(args)))
				}
				args = append(args, query.Read(charm))
			}
			list := query.NewList(args...).Using(g.engine)
			clear(args) // the query has its own copy
			for _, row := range list.All(tx) {
				for i := 3; i < width; i++ {
					*row.Get(0) += *row.Get(i)
				}
				if focus := row.Get(2); focus != nil {
					*row.Get(1) *= *focus
				}
			}
		})
		g.expectBooks(t, func(id int, book store.Record) {
			if id <= 400 {
				book["left"] = float64(id + 3 + 4 + 5 + 6 + 7 + 8)
			}
			if id <= 400 && id%2 == 0 {
				book["most"] = 500.0
			}
		})
	})
}

func TestAListIsNarrowedAsOtherQueriesAre(t *testing.T) {
	inGuild(t, func(t *testing.T, g guild) {
		list := query.NewList(query.Read(g.left)).Using(g.engine)
		g.Write(func(tx *store.Tx) {
			lefts := func(q query.ListQuery[float64]) (values []float64) {
				for _, row := range q.All(tx) {
					values = append(values, *row.Get(0))
				}
				return values
			}
			mark := tx.Mark()
			g.book.Set(tx, 600, store.Record{"left": 0.25})
			few := list.Where(query.Compare(g.book, 0, "left", query.Less, 5), query.With(g.focus, 0))
			wt.Equal(t, lefts(few), []float64{2, 4, 0.25})
			wt.Equal(t, lefts(list.Pin(0, 9)), []float64{9})
			wt.Equal(t, lefts(list.Where(query.Changed(g.book, 0)).Since(mark)), []float64{0.25})
			wt.Equal(t, len(lefts(list)), mages)
		})
	})
}

func TestMistakesInAListAreErrors(t *testing.T) {
	inGuild(t, func(t *testing.T, g guild) {
		get := func(list query.ListQuery[float64], i int) error {
			return g.Attempt(func(tx *store.Tx) {
				for _, row := range list.All(tx) {
					wt.Equal(t, row.Get(i), nil)
				}
			})
		}
		list := query.NewList(query.Read(g.left)).Using(g.engine)
		wt.Fails(t, get(list, 1), nil, "1")
		wt.Fails(t, get(list, -1), nil, "-1")
		wt.Fails(t, get(query.NewList[float64](), 0), nil)
		wt.Fails(t, get(query.ListQuery[float64]{}, 0), nil)
		wt.Fails(t, get(query.NewList(query.Read(g.left), query.Arg[float64]{}), 0), nil, "zero Arg")
		wt.Equal(t, query.ListRow[float64]{}.Get(0), nil)
	})
}

func TestLoopsOverFieldsAllocateNothingForEachRow(t *testing.T) {
	inGuild(t, func(t *testing.T, g guild) {
		pair := query.New2(query.Mut(g.left), query.Read(g.most))
		list := query.NewList(query.Mut(g.left), query.Read(g.most))
		g.Undo(func(tx *store.Tx) {
			allocations := testing.AllocsPerRun(3, func() {
				for _, row := range pair.All(tx) {
					left, most := row.Get()
					*left += *most
				}
				for _, row := range list.All(tx) {
					*row.Get(0) += *row.Get(1)
				}
			})
			if allocations > mages/2 {
				t.Errorf("two loops over %d rows allocate %v times", mages, allocations)
			}
		})
	})
}
