package bench

import (
	"encoding/json"
	"os"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

func expectSaved(b *testing.B, db *sqlx.DB, p plain) {
	var got, want float64
	testkit.Must(b, db.Get(&got, "SELECT sum(x) FROM position"))
	for _, at := range p.positions {
		want += at.X
	}
	expect(b, got, want)
}

// BenchmarkCommit times a durable Update that changes every row, against one prepared UPDATE a row.
func BenchmarkCommit(b *testing.B) {
	eachSize(b, func(b *testing.B, n int) {
		path := newPath(b)
		w, db := open(b, path), plainTables(b, n)
		p := populate(b, w, n, 0)
		tick := 1
		compare(b, n, 0.4, func() time.Duration { return update(b, w, moveChunks) }, func() time.Duration {
			tick++
			return timed(func() {
				movePlain(p)
				tx := db.MustBegin()
				stmt, err := tx.Preparex("UPDATE position SET x = ?, y = ?, _changed = ? WHERE entity = ?")
				testkit.Must(b, err)
				for i, at := range p.positions {
					stmt.MustExec(at.X, at.Y, tick, i+1)
				}
				testkit.Must(b, tx.Commit())
			})
		})
		expectSaved(b, db, p)
		expectSaved(b, connect(b, path), p)
	})
}

// BenchmarkScatteredCommit changes 1% of the rows. Its baseline writes the whole world to a file with encoding/json.
func BenchmarkScatteredCommit(b *testing.B) {
	const n = 1_000_000
	type saved struct {
		ID                 int
		Position, Velocity Vec
	}
	path, rng := newPath(b), random()
	w := open(b, path)
	p, entities := populate(b, w, n, 0), make([]saved, n)
	compare(b, 1, 0.1, func() time.Duration {
		return update(b, w, func(tx *store.Tx) {
			for range n / 100 {
				i := rng.IntN(n)
				p.positions[i].X++
				position.Set(tx, store.Entity(i+1), p.positions[i])
			}
		})
	}, func() time.Duration {
		for i := range entities {
			entities[i] = saved{i + 1, p.positions[i], p.velocities[i]}
		}
		return timed(func() {
			text, err := json.Marshal(entities)
			testkit.Must(b, err)
			testkit.Must(b, os.WriteFile(path+".json", text, 0o600))
		})
	})
	expectSaved(b, connect(b, path), p)
}

// BenchmarkGuards sets a commit of every row against the same on a world whose triggers have been dropped.
func BenchmarkGuards(b *testing.B) {
	const n = 1_000_000
	guarded, bare := savedWorld(b, n), savedWorld(b, n)
	db := connect(b, bare)
	var triggers []string
	testkit.Must(b, db.Select(&triggers, "SELECT name FROM sqlite_schema WHERE type = 'trigger'"))
	expect(b, len(triggers) > 0, true)
	for _, name := range triggers {
		db.MustExec(`DROP TRIGGER "` + name + `"`)
	}
	with, without := open(b, guarded), open(b, bare)
	compare(b, n, 1.15,
		func() time.Duration { return update(b, with, moveChunks) },
		func() time.Duration { return update(b, without, moveChunks) })
}

func BenchmarkLoad(b *testing.B) {
	eachSize(b, func(b *testing.B, n int) {
		path := savedWorld(b, n)
		db := connect(b, path)
		compare(b, n, 0.6, func() time.Duration {
			w := open(b, path)
			defer w.Close()
			return view(b, w, func(tx *store.Tx) { expect(b, query.New1(query.Read(position)).Count(tx), n) })
		}, func() time.Duration {
			var rows []struct {
				Entity int64
				Vec
			}
			took := timed(func() { testkit.Must(b, db.Select(&rows, "SELECT entity, x, y FROM position")) })
			expect(b, len(rows), n)
			return took
		})
	})
}

// BenchmarkOpen sets Open and a first Get in a world of a million entities against the same in one of 10,000.
func BenchmarkOpen(b *testing.B) {
	first := func(n int) sample {
		path := savedWorld(b, n)
		return func() time.Duration {
			var w *store.World
			defer func() { testkit.Must(b, w.Close()) }()
			return timed(func() {
				w = open(b, path)
				view(b, w, func(tx *store.Tx) {
					p, _ := position.Get(tx, store.Entity(n/2+1))
					expect(b, p, positionOf(n/2))
				})
			})
		}
	}
	compare(b, 1, 2, first(1_000_000), first(10_000))
}

// BenchmarkOutsideEdit sets taking in one row that another writer has changed against loading the world.
func BenchmarkOutsideEdit(b *testing.B) {
	const n = 1_000_000
	for name, options := range map[string][]store.Option{"durable": nil, "behind": {store.WriteBehind(time.Hour)}} {
		b.Run(name, func(b *testing.B) {
			path, rng := savedWorld(b, n), random()
			w, db := open(b, path, options...), connect(b, path)
			view(b, w, func(tx *store.Tx) { sumChunks(tx) })
			compare(b, 1, 0.01, func() time.Duration {
				e, x := store.Entity(rng.IntN(n)+1), rng.Float64()
				db.MustExec("UPDATE position SET x = ? WHERE entity = ?", x, e)
				return update(b, w, func(tx *store.Tx) {
					p, _ := position.Get(tx, e)
					expect(b, p.X, x)
				})
			}, func() time.Duration {
				cold := open(b, path, store.ReadOnly())
				defer cold.Close()
				return view(b, cold, func(tx *store.Tx) { expect(b, readers.Count(tx), n) })
			})
		})
	}
}
