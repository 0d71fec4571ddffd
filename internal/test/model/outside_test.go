package modeltest

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

func TestNoShellEditIsLost(t *testing.T) {
	const edits = 200
	w, path := openBehind(t, 600, time.Millisecond)
	seen := map[entity]bool{}
	stop := repeat(t, func() error {
		return w.Update(t.Context(), func(tx *store.Tx) error {
			for _, e := range query.New(query.Changed(tags, 0)).Since(tx.Cursor("tags")).Entities(tx) {
				seen[e] = true
			}
			return tick(tx)
		})
	})
	var script strings.Builder
	for i := range edits {
		script.WriteString("UPDATE position SET b = b + 1 WHERE entity IN (1, 500);\n")
		fmt.Fprintf(&script, "INSERT INTO tag (entity) VALUES (%d);\n", i+1)
	}
	testkit.Shell(t, path, script.String())
	stop()
	update(t, w, func(tx *store.Tx) {
		for _, e := range query.New(query.Changed(tags, 0)).Since(tx.Cursor("tags")).Entities(tx) {
			seen[e] = true
		}
	})
	expect(t, "inserts that the cursor saw", len(seen), edits)
	testkit.Must(t, w.Close())
	expect(t, "edits, and rows that missed a tick", testkit.Shell(t, path,
		"SELECT sum(b), sum(a <> (SELECT a FROM clock)) FROM position"), fmt.Sprint(2*edits, "|0"))
}

func TestEditsThatNoLongerFit(t *testing.T) {
	for name, c := range map[string]struct {
		saved, unsaved   func(*store.Tx)
		edit, ask, wants string
	}{
		"dead entity": {
			unsaved: func(tx *store.Tx) { tx.Despawn(1) },
			edit:    "INSERT INTO tag (entity) VALUES (1)", ask: "SELECT count(*) FROM tag", wants: "0",
		},
		"dead target beside other edges": {
			saved:   func(tx *store.Tx) { likes.Set(tx, 1, 2, pair{}) },
			unsaved: func(tx *store.Tx) { tx.Despawn(3) },
			edit:    "INSERT INTO likes (source, target) VALUES (1, 3)", ask: "SELECT target FROM likes", wants: "2",
		},
		"cycle": {
			saved:   func(tx *store.Tx) { childOf.Set(tx, 2, 3, pair{}) },
			unsaved: func(tx *store.Tx) { childOf.Set(tx, 1, 2, pair{}) },
			edit:    "UPDATE child_of SET target = 1",
			ask:     "SELECT source, target FROM child_of ORDER BY 1", wants: "1|2\n2|3",
		},
		"unique, whose other field stays": {
			saved:   func(tx *store.Tx) { items.Set(tx, 1, item{1, 1}) },
			unsaved: func(tx *store.Tx) { items.Set(tx, 2, item{2, 2}) },
			edit:    "UPDATE item SET a = 7, b = 2", ask: "SELECT a, b FROM item ORDER BY entity", wants: "7|1\n2|2",
		},
		"name": {
			unsaved: func(tx *store.Tx) { tx.SetName(2, "ada") },
			edit:    "UPDATE entities SET name = 'ada' WHERE id = 1",
			ask:     "SELECT id FROM entities WHERE name = 'ada'", wants: "2",
		},
		"restrict, with the cascade and the edges": {
			saved:   func(tx *store.Tx) { childOf.Set(tx, 1, 2, pair{}); likes.Set(tx, 3, 2, pair{}) },
			unsaved: func(tx *store.Tx) { owns.Set(tx, 4, 2, pair{}) },
			edit:    "DELETE FROM entities WHERE id = 2",
			ask:     "SELECT count(*) FROM position, child_of, likes, owns", wants: "4",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var log strings.Builder
			w, path := openBehind(t, 4, never, store.Logger(slog.New(slog.NewTextHandler(&log, nil))))
			if c.saved != nil {
				update(t, w, c.saved)
				testkit.Must(t, w.Sync(t.Context()))
			}
			update(t, w, c.unsaved)
			testkit.Shell(t, path, c.edit)
			testkit.Must(t, w.Check(t.Context()))
			expect(t, "the file", testkit.Shell(t, path, c.ask), c.wants)
			expect(t, "warnings in "+log.String(), strings.Count(log.String(), "dropped an outside edit"), 1)
		})
	}
}

func TestMarksMissNoOutsideEdit(t *testing.T) {
	w, path := openBehind(t, 4, never)
	worlds := []*store.World{w, open(t, path), open(t, path, store.WriteBehind(never))}
	marks := make([]store.Tick, len(worlds))
	for i, w := range worlds {
		view(t, w, func(tx *store.Tx) { marks[i] = tx.Mark() })
	}
	update(t, w, func(tx *store.Tx) { positions.Set(tx, 1, pair{1, 1}) })
	testkit.Shell(t, path, `UPDATE position SET a = 1 WHERE entity = 2; UPDATE position SET a = 0 WHERE entity = 2;
		DELETE FROM position WHERE entity = 3; INSERT INTO position VALUES (3, 0, 0, NULL, NULL)`)
	for range 3 { // each restamps what the other saves, and that must come to rest
		for _, w := range []*store.World{worlds[2], w} {
			update(t, w, func(*store.Tx) {})
			testkit.Must(t, w.Sync(t.Context()))
		}
	}
	for i, w := range worlds {
		view(t, w, func(tx *store.Tx) {
			for _, engine := range []query.Engine{query.Cache, query.SQL} {
				changed := query.New(query.Changed(positions, 0)).Since(marks[i]).Using(engine)
				expect(t, fmt.Sprint("changed in world ", i), changed.Entities(tx), []int{1, 2, 3})
			}
			expect(t, fmt.Sprint("removed in world ", i), positions.Removed(tx, marks[i]), []int{3})
		})
	}
}

// A View that meets an outside edit while an Update runs makes a state of its own, which must not reach the file.
func TestAViewsOwnReplayIsNeverSaved(t *testing.T) {
	w, path := openBehind(t, 600, never)
	taken, proceed, done := make(chan struct{}), make(chan struct{}), make(chan error)
	update(t, w, func(tx *store.Tx) {
		testkit.Shell(t, path, "UPDATE position SET b = 1 WHERE entity = 1")
		go func() {
			done <- w.View(t.Context(), func(tx *store.Tx) error {
				close(taken)
				<-proceed
				return tx.SQL().GetContext(t.Context(), new(int), "SELECT 1")
			})
		}()
		<-taken
		positions.Set(tx, 600, pair{5, 0})
	})
	update(t, w, func(*store.Tx) {})
	close(proceed)
	testkit.Must(t, errors.Join(<-done, w.Close()))
	expect(t, "the file", testkit.Shell(t, path, "SELECT sum(a), sum(b) FROM position"), "5|1")
}

func TestAViewsSQLMissesALaterOutsideEdit(t *testing.T) {
	w, path := openBehind(t, 1, never)
	view(t, w, func(tx *store.Tx) {
		testkit.Shell(t, path, "UPDATE position SET a = 1")
		update(t, w, func(*store.Tx) {})
		var a int
		testkit.Must(t, tx.SQL().GetContext(t.Context(), &a, "SELECT a FROM position"))
		expect(t, "the snapshot's value", a, 0)
	})
}

func TestTypesAlteredUnderUnsavedChanges(t *testing.T) {
	w, path := openBehind(t, 3, never)
	update(t, w, func(tx *store.Tx) {
		scores := tx.DefineComponent("score", number("a"), number("b"))
		scores.Set(tx, 1, nil)
		scores.Set(tx, 2, nil)
	})
	second := open(t, path)
	update(t, w, func(tx *store.Tx) {
		tx.Component("score").Set(tx, 1, store.Record{"a": 7})
		tags.Set(tx, 1, struct{}{})
	})
	update(t, second, func(tx *store.Tx) {
		tx.Rename("score.a", "points")
		tx.Drop("score.b")
		tx.Rename("score", "rank")
		tx.Drop("tag")
		tx.Despawn(2)
	})
	testkit.Must(t, w.Check(t.Context()))
	expect(t, "the file", testkit.Shell(t, path, "SELECT entity, points FROM rank"), "1|7")
	err := w.View(t.Context(), func(tx *store.Tx) error { tags.Has(tx, 1); return nil })
	expect(t, fmt.Sprint("whether this is ErrSchemaChanged: ", err), errors.Is(err, store.ErrSchemaChanged), true)

	unique := func(field string) func(*store.Tx) {
		return func(tx *store.Tx) {
			tx.Define(schema.Type{Name: "rank", Kind: schema.Component, Fields: []schema.Field{
				{Name: field, Type: schema.Int64, Unique: true},
			}})
		}
	}
	update(t, second, unique("points"))
	update(t, w, func(tx *store.Tx) {
		expect(t, "Find under the new rule", tx.Component("rank").Find(tx, "points", 7), []int{1})
		tx.Component("rank").Set(tx, 3, nil)
	})
	update(t, second, unique("seat")) // which the unsaved row may break
	err = w.Close()
	expect(t, fmt.Sprint("whether Close gives ErrSchemaChanged: ", err), errors.Is(err, store.ErrSchemaChanged), true)
}

func TestAnEditDuringAnUpdateThatUsesSQL(t *testing.T) {
	w, path := openBehind(t, 3, never)
	update(t, w, func(tx *store.Tx) {
		testkit.Must(t, tick(tx))
		testkit.Shell(t, path, "UPDATE position SET b = 9 WHERE entity = 1; DELETE FROM entities WHERE id = 2")
		testkit.Must(t, tx.SQL().GetContext(t.Context(), new(int), "SELECT 1"))
		childOf.Set(tx, 3, 2, pair{})
	})
	expect(t, "the file", testkit.Shell(t, path, "SELECT entity, a, b FROM position"), "1|1|9")
	view(t, w, func(tx *store.Tx) { expect(t, "memory", readPositions.Entities(tx), []int{1}) })
	testkit.Must(t, w.Check(t.Context()))
}
