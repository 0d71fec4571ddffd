package bench

import (
	"context"
	"math/rand/v2"
	"path/filepath"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

type (
	Vec    struct{ X, Y float64 }
	Tag    struct{}
	Serial struct {
		N int64 `ecs:"n,index"`
	}
)

var (
	game     = schema.New()
	position = store.Define[Vec](game, "position")
	velocity = store.Define[Vec](game, "velocity")
	force    = store.Define[Vec](game, "force")
	frozen   = store.Define[Tag](game, "frozen")
	serial   = store.Define[Serial](game, "serial")
	childOf  = relations.Define[Tag](game, "child_of", schema.Tree)

	readers = query.New2(query.Read(position), query.Read(velocity)).Where(query.Without(frozen, 0))
	movers  = query.New2(query.Mut(position), query.Read(velocity)).Where(query.Without(frozen, 0))

	ctx = context.Background()
)

// Whole numbers and halves, so that sums are exact in any order and each loop's can be checked.
func positionOf(i int) Vec { return Vec{float64(i%1000) + 0.5, float64(i%700) + 1.5} }
func velocityOf(i int) Vec { return Vec{float64(i%7) + 1, float64(i%5) + 1} }

func random() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func newPath(b *testing.B) string { return filepath.Join(b.TempDir(), "world.db") }

func open(b *testing.B, path string, options ...store.Option) *store.World {
	w, err := store.Open(ctx, path, game, options...)
	testkit.Must(b, err)
	b.Cleanup(func() { testkit.Must(b, w.Close()) })
	return w
}

// update returns how long the whole Update took.
func update(b *testing.B, w *store.World, f func(*store.Tx)) time.Duration {
	return timed(func() { testkit.Must(b, w.Update(ctx, func(tx *store.Tx) error { f(tx); return nil })) })
}

// view returns how long f took.
func view(b *testing.B, w *store.World, f func(*store.Tx)) (took time.Duration) {
	testkit.Must(b, w.View(ctx, func(tx *store.Tx) error {
		took = timed(func() { f(tx) })
		return nil
	}))
	return took
}

// plain is the world as two slices.
type plain struct{ positions, velocities []Vec }

// populate spawns n movers, of which a share is frozen at random, and returns the others as slices.
func populate(b *testing.B, w *store.World, n int, share float64) (p plain) {
	rng := random()
	update(b, w, func(tx *store.Tx) {
		for i := range n {
			e := tx.Spawn(position.Of(positionOf(i)), velocity.Of(velocityOf(i)))
			if rng.Float64() < share {
				frozen.Set(tx, e, Tag{})
			} else {
				p.positions, p.velocities = append(p.positions, positionOf(i)), append(p.velocities, velocityOf(i))
			}
		}
	})
	testkit.Must(b, w.Sync(ctx))
	return p
}

// savedWorld returns the path of a closed world of n movers.
func savedWorld(b *testing.B, n int) string {
	path := newPath(b)
	w := open(b, path)
	populate(b, w, n, 0)
	testkit.Must(b, w.Close())
	return path
}

func connect(b *testing.B, path string) *sqlx.DB {
	db, err := sqlx.Open("sqlite", path+"?_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)")
	testkit.Must(b, err)
	db.SetMaxOpenConns(1)
	b.Cleanup(func() { testkit.Must(b, db.Close()) })
	return db
}

// plainTables returns a database with a world's tables for n movers, and with no triggers or other bookkeeping.
func plainTables(b *testing.B, n int) *sqlx.DB {
	db := connect(b, newPath(b))
	db.MustExec("CREATE TABLE entities (id INTEGER PRIMARY KEY, name TEXT) STRICT")
	for _, table := range []string{"position", "velocity", "force"} {
		db.MustExec("CREATE TABLE " + table + " (entity INTEGER PRIMARY KEY, x REAL, y REAL, _added INT, _changed INT) STRICT")
	}
	fillPlainTables(db, n)
	return db
}

func fillPlainTables(db *sqlx.DB, n int) {
	db.MustExec("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?) INSERT INTO entities (id) SELECT i FROM n", n)
	db.MustExec("INSERT INTO position SELECT id, (id - 1) % 1000 + 0.5, (id - 1) % 700 + 1.5, 1, 1 FROM entities")
	db.MustExec("INSERT INTO velocity SELECT id, (id - 1) % 7 + 1, (id - 1) % 5 + 1, 1, 1 FROM entities")
}
