package store_test

import (
	"testing"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	wt "github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

type (
	grudge struct {
		Foe   store.Entity
		Rival *store.Entity
		Gang  []store.Entity
	}
	hoard struct {
		Gems  []int
		Cache int `ecs:"-"`
	}
	halo struct {
		Around store.Entity
		Draw   func() int
	}
	badge struct {
		N int `ecs:",unique"`
	}
)

var (
	den     = schema.New()
	might   = store.Define[int](den, "might")
	grudges = store.Define[grudge](den, "grudge")
	hoards  = store.Define[hoard](den, "hoard")
	halos   = store.Define[halo](den, "halo", schema.Transient)
	badges  = store.Define[badge](den, "badge")
	heldBy  = relations.Define[int](den, "held_by", schema.Tree, schema.Cascade)
	boundTo = relations.Define[int](den, "bound_to", schema.Cascade)
	touches = relations.Define[int](den, "touches", schema.Symmetric)
	fears   = relations.Define[int](den, "fears")
)

// The entities of a den. The orc holds the bag, which holds the gem.
const denGem, denKing, denOrc, denBag, denGhost store.Entity = 1, 2, 3, 4, 5

func openDen(t *testing.T) *wt.World {
	t.Helper()
	w := wt.Open(t, den)
	w.Write(func(tx *store.Tx) {
		tx.Spawn(hoards.Of(hoard{Gems: []int{1, 2}, Cache: 7}))
		tx.Spawn(store.Named("king"))
		tx.Spawn(store.Named("orc"), might.Of(10), fears.To(denKing, 1))
		tx.Spawn(heldBy.To(denOrc, 2), halos.Of(halo{denOrc, func() int { return 9 }}))
		tx.Despawn(tx.Spawn())
		heldBy.Set(tx, denGem, denBag, 3)
		boundTo.Set(tx, denOrc, denGem, 4) // which closes a cycle of cascades
		touches.Set(tx, denGem, denOrc, 5)
		touches.Set(tx, denKing, denBag, 6)
		fears.Set(tx, denKing, denOrc, 7)
		grudges.Set(tx, denOrc, grudge{denKing, new(denBag), []store.Entity{denGem, denGhost, 0, denKing}})
	})
	return w
}

// isCopyOfOrc checks a copy that has just been made. The references that led outside are to be king and ghost.
func isCopyOfOrc(t *testing.T, tx *store.Tx, orc, king, ghost store.Entity) {
	t.Helper()
	gem := orc + 1
	bag := orc + 2
	wt.Entities(t, heldBy.Descendants(tx, orc), bag, gem)
	wt.Equal(t, tx.Name(orc), "")
	wt.Equal(t, wt.Value(might.Get(tx, orc)), 10)
	wt.Equal(t, wt.Value(boundTo.Get(tx, orc, gem)), 4)
	wt.Equal(t, wt.Value(touches.Get(tx, orc, gem)), 5)
	wt.Entities(t, touches.Targets(tx, bag), king)
	wt.Entities(t, fears.Targets(tx, orc), king)
	wt.Entities(t, fears.Sources(tx, orc))
	wt.Equal(t, wt.Value(grudges.Get(tx, orc)), grudge{king, &bag, []store.Entity{gem, ghost, 0, king}})
	wt.Equal(t, wt.Value(hoards.Get(tx, gem)), hoard{Gems: []int{1, 2}, Cache: 7})
	glow, _ := halos.Get(tx, bag)
	wt.Equal(t, glow.Around, orc)
	wt.Equal(t, glow.Draw(), 9)
}

// copyAcross runs f as an Update of one world, beside a View of another.
func copyAcross(to, from *wt.World, f func(tx, from *store.Tx)) (err error) {
	from.Read(func(view *store.Tx) {
		err = to.Attempt(func(tx *store.Tx) { f(tx, view) })
	})
	return err
}

func TestCopyInOneTransaction(t *testing.T) {
	w := openDen(t)
	w.Write(func(tx *store.Tx) {
		orc := tx.Copy(tx, denOrc)
		isCopyOfOrc(t, tx, orc, denKing, denGhost)
		hoards.Edit(tx, orc+1, func(h *hoard) { h.Gems[0] = 99 })
		grudges.Edit(tx, orc, func(g *grudge) { *g.Rival = 99 })
	})
	w.Verify(func(tx *store.Tx) {
		wt.Equal(t, wt.Value(hoards.Get(tx, denGem)).Gems, []int{1, 2})
		wt.Equal(t, *wt.Value(grudges.Get(tx, denOrc)).Rival, denBag)
	})
}

func TestCopyInALoopSeesTheRowsThatItHasPassed(t *testing.T) {
	w := wt.Open(t, den)
	w.Write(func(tx *store.Tx) {
		first := tx.Spawn(might.Of(1))
		second := tx.Spawn(might.Of(2))
		var copied store.Entity
		for e, row := range query.New1(query.Mut(might)).All(tx) {
			*row.Get() += 10
			if e == second {
				copied = tx.Copy(tx, first)
			}
		}
		wt.Equal(t, wt.Value(might.Get(tx, copied)), 11)
		wt.Equal(t, wt.Value(might.Get(tx, second)), 12)
	})
}

func TestCopyFromASnapshot(t *testing.T) {
	w := openDen(t)
	w.Write(func(tx *store.Tx) {
		fields := []schema.Field{{Name: "kept", Type: schema.Int64}, {Name: "lost", Type: schema.Int64}}
		tx.DefineComponent("note", fields...).Set(tx, denOrc, store.Record{"kept": 1, "lost": 2})
		tx.DefineComponent("dropped").Set(tx, denOrc, nil)
	})
	then, err := w.Snapshot(t.Context())
	testkit.Must(t, err)
	defer then.Close()
	w.Write(func(tx *store.Tx) {
		tx.Despawn(denOrc)
		tx.Drop("dropped")
		tx.Drop("note.lost")
		tx.Rename("note.kept", "renamed")
		tx.Rename("note", "memo")
		testkit.Must(t, then.View(t.Context(), func(past *store.Tx) error {
			orc := tx.Copy(past, denOrc)
			isCopyOfOrc(t, tx, orc, denKing, denGhost)
			wt.Equal(t, wt.Value(tx.Component("memo").Get(tx, orc)), store.Record{"renamed": int64(1)})

			tx.Despawn(denKing)
			orc = tx.Copy(past, denOrc)
			wt.Entities(t, fears.Targets(tx, orc))
			wt.Equal(t, wt.Value(grudges.Get(tx, orc)).Foe, denKing)
			return nil
		}))
	})
}

func TestCopyAcrossWorlds(t *testing.T) {
	prefabs := openDen(t)
	w := wt.Open(t, den)
	copyOrc := func(tx, from *store.Tx) { wt.Equal(t, tx.Copy(from, denOrc), 0) }
	wt.Fails(t, copyAcross(w, prefabs, copyOrc), store.ErrNoEntity, "copy entity 3", `"king"`)

	testkit.Must(t, copyAcross(w, prefabs, func(tx, from *store.Tx) {
		king := tx.Spawn(store.Named("king"))
		isCopyOfOrc(t, tx, tx.Copy(from, denOrc), king, 0)
	}))

	prefabs.Write(func(tx *store.Tx) { tx.SetName(denKing, "") })
	wt.Fails(t, copyAcross(w, prefabs, copyOrc), store.ErrNoEntity, "entity 2", "no name")
}

func TestCopyNeedsNoNameForAReferenceThatIsOverridden(t *testing.T) {
	prefabs := wt.Open(t, den)
	prefabs.Write(func(tx *store.Tx) {
		shelf := tx.Spawn()
		tx.Spawn(heldBy.To(shelf, 1), grudges.Of(grudge{Foe: shelf}))
	})
	testkit.Must(t, copyAcross(wt.Open(t, den), prefabs, func(tx, from *store.Tx) {
		tx.Spawn()
		room := tx.Spawn()
		e := tx.Copy(from, 2, heldBy.To(room, 2), grudges.Of(grudge{Foe: room}))
		wt.Entities(t, heldBy.Targets(tx, e), room)
		wt.Equal(t, wt.Value(grudges.Get(tx, e)).Foe, room)
	}))
}

func TestCopyMatchesFieldsByName(t *testing.T) {
	type stats struct {
		Speed float32
		HP    int8
		Level int `ecs:",default=3"`
	}
	s := schema.New()
	target := store.Define[stats](s, "stats")
	relations.Define[struct{}](s, "link")
	w := wt.Open(t, s)
	for _, c := range []struct {
		typeName string
		field    schema.Field
		value    any
		failure  error
		word     string
	}{
		{"STATS", schema.Field{Name: "HP", Type: schema.Int64, Null: true}, 7, nil, ""},
		{"stats", schema.Field{Name: "hp", Type: schema.Int64}, 700, store.ErrValue, `"hp"`},
		{"stats", schema.Field{Name: "hp", Type: schema.Int64, Null: true}, nil, store.ErrValue, "null"},
		{"stats", schema.Field{Name: "hp", Type: schema.String}, "7", store.ErrDefinition, "string"},
		{"stats", schema.Field{Name: "mana", Type: schema.Int64}, 7, store.ErrUnknownType, `"mana"`},
		{"other", schema.Field{Name: "hp", Type: schema.Int64}, 7, store.ErrUnknownType, `"other"`},
		{"link", schema.Field{Name: "hp", Type: schema.Int64}, 7, store.ErrDefinition, "relation"},
	} {
		prefabs := wt.Open(t, nil)
		prefabs.Write(func(tx *store.Tx) {
			tx.Spawn(tx.DefineComponent(c.typeName, c.field).Of(store.Record{c.field.Name: c.value}))
			tx.Spawn(tx.DefineComponent("unused").Of(nil))
		})
		var got stats
		err := copyAcross(w, prefabs, func(tx, from *store.Tx) { got, _ = target.Get(tx, tx.Copy(from, 1)) })
		if c.failure != nil {
			wt.Fails(t, err, c.failure, c.word)
			continue
		}
		testkit.Must(t, err)
		wt.Equal(t, got, stats{HP: 7, Level: 3})
	}
}

func TestCopyOfAUniqueValueNeedsAnOverride(t *testing.T) {
	w := wt.Open(t, den)
	w.Write(func(tx *store.Tx) {
		e := tx.Copy(tx, tx.Spawn(badges.Of(badge{1})), badges.Of(badge{2}), store.Named("second"))
		wt.Entities(t, badges.Find(tx, "n", 2), e)
		wt.Equal(t, tx.Name(e), "second")
	})
	wt.Fails(t, w.Attempt(func(tx *store.Tx) { tx.Copy(tx, 1) }), store.ErrUnique)
}

func TestCopyFromABadSource(t *testing.T) {
	w := openDen(t)
	var ended *store.Tx
	w.Read(func(tx *store.Tx) { ended = tx })
	wt.Fails(t, w.Attempt(func(tx *store.Tx) { tx.Copy(ended, denOrc) }), store.ErrTxDone, "copy from")
	wt.Fails(t, w.Attempt(func(tx *store.Tx) { tx.Copy(nil, denOrc) }), store.ErrTxDone, "copy from")
	wt.Fails(t, w.Attempt(func(tx *store.Tx) { tx.Copy(tx, denGhost) }), store.ErrNoEntity, "entity 5")
	wt.Fails(t, w.View(t.Context(), func(tx *store.Tx) error { tx.Copy(tx, denOrc); return nil }), store.ErrReadOnly)

	// The source fails halfway, on a value that its Go type cannot hold.
	prefabs := openDen(t)
	testkit.Shell(t, prefabs.Path, `UPDATE hoard SET gems = '"many"'`)
	err := prefabs.View(t.Context(), func(from *store.Tx) error {
		wt.Fails(t, w.Attempt(func(tx *store.Tx) { tx.Copy(from, denOrc) }), store.ErrCorrupt, "copy from", "gems")
		return nil
	})
	wt.Fails(t, err, store.ErrCorrupt)
	prefabs.Write(func(tx *store.Tx) { hoards.Remove(tx, denGem) })
	w.Read(func(tx *store.Tx) { wt.Equal(t, query.New(query.Entity(0)).Count(tx), 4) })
}

func TestDescendants(t *testing.T) {
	w := openDen(t)
	w.Write(func(tx *store.Tx) {
		axe := tx.Spawn(heldBy.To(denOrc, 0))
		wt.Entities(t, heldBy.Descendants(tx, denOrc), denBag, axe, denGem)
		wt.Entities(t, heldBy.Descendants(tx, denGhost))
	})
	wt.Fails(t, w.Attempt(func(tx *store.Tx) { fears.Descendants(tx, denKing) }), store.ErrDefinition, "needs a tree")
}
