package faulttest_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

type Unit struct {
	HP   int32 `ecs:"hp"`
	Name string
	Luck *float64
}

// newArmy returns a closed world of three units, in which 2 and 3 follow 1, and 3 follows 2 as well.
func newArmy(t *testing.T) string {
	t.Helper()
	s, path := schema.New(), newPath(t)
	unit, follows := store.Define[Unit](s, "unit"), relations.Define[Tag](s, "follows")
	play(t, path, s, func(tx *store.Tx) {
		tx.Spawn(unit.Of(Unit{10, "ann", new(0.5)}))
		tx.Spawn(unit.Of(Unit{300, "bo", nil}), follows.To(1, Tag{}))
		tx.Spawn(unit.Of(Unit{10, "cy", new(2.0)}), follows.To(1, Tag{}), follows.To(2, Tag{}))
	})
	return path
}

// A version is a later program: its types, and how it prints what it sees.
type version struct {
	*schema.Schema
	show func(*store.Tx) string
}

func with[T any](name string, options ...schema.Option) version {
	s := schema.New()
	c := store.Define[T](s, name, options...)
	return version{s, func(tx *store.Tx) string {
		v, _ := c.Get(tx, 2)
		return fmt.Sprint(v)
	}}
}

func withFollows(options ...schema.Option) version {
	s := schema.New()
	r := relations.Define[Tag](s, "follows", options...)
	return version{s, func(tx *store.Tx) string { return fmt.Sprint(len(r.Targets(tx, 2))) }}
}

func TestSafeChangesKeepTheData(t *testing.T) {
	original := newArmy(t)
	for want, v := range map[string]version{
		"{300 7 new}": with[struct {
			HP    int32  `ecs:"hp"`
			Armor int    `ecs:",default=7"`
			Rank  string `ecs:",default=new"`
		}]("unit"),
		"{bo 300}": with[struct {
			Name string `ecs:",unique"`
			HP   int16  `ecs:"hp,index"`
		}]("unit"),
		"{300}": with[struct {
			Life float32 `ecs:",was=health|hp"`
		}]("unit"),
		"{300 bo}": with[struct {
			Name  int64  `ecs:",was=hp"`
			Title string `ecs:",was=name"`
		}]("soldier", schema.Was("unit"), schema.Tracked),
		"{[98 111]}":     with[struct{ Name []byte }]("UNIT"),
		"{300 bo <nil>}": with[Unit]("trooper", schema.Was("pawn", "unit")),
		"{0}":            with[Purse]("purse"),
		"2":              withFollows(schema.Symmetric),
		"1":              withFollows(schema.Cascade, schema.Tracked),
	} {
		t.Run(want, func(t *testing.T) {
			inEachMode(t, func(t *testing.T, mode store.Option) {
				path := copyOf(t, original)
				look := func(tx *store.Tx) { same(t, "entity 2", v.show(tx), want) }
				play(t, path, v.Schema, look, mode)
				untouched(t, path, func() { play(t, path, v.Schema, look) })
				view(t, open(t, path, v.Schema, store.ReadOnly()), look)
			})
		})
	}
}

func TestOtherChangesAreRefusedWithARowThatStandsInTheWay(t *testing.T) {
	path, resource := newArmy(t), schema.New()
	store.DefineResource[Unit](resource, "unit")
	shell(t, path, "CREATE TABLE notes (body)")
	for words, v := range map[string]version{
		`"hp",entity 2,300`: with[struct {
			HP int8 `ecs:"hp"`
		}]("unit"),
		`"hp",entity 3,unique`: with[struct {
			HP int32 `ecs:"hp,unique"`
		}]("unit"),
		`"serial",entity 2,default`: with[struct {
			Serial int `ecs:",unique"`
		}]("unit"),
		`"name",entity 1`:      with[struct{ Name int }]("soldier", schema.Was("unit")),
		`"luck",entity 2,null`: with[struct{ Luck float64 }]("unit"),
		`"luck",entity 1,0.5`:  with[struct{ Luck *int }]("unit"),
		`"follows",entity 3`:   withFollows(schema.Tree),
		`"unit",transient`:     with[Unit]("unit", schema.Transient),
		`"notes",a table`:      with[Unit]("notes"),
		`"unit",kind`:          {Schema: resource},
	} {
		store.Define[Tag](v.Schema, "harmless") // this must not be kept either
		wantError(t, refused(t, path, v.Schema), store.ErrMigration, strings.Split(words, ",")...)
	}
}

func TestAReadOnlyWorldIsNeverMigrated(t *testing.T) {
	path := newArmy(t)
	for _, v := range []version{
		with[struct{ Armor int }]("unit"), with[Unit]("soldier", schema.Was("unit")), with[struct{ Name int }]("unit"),
		with[Unit]("follows"),
	} {
		wantError(t, refused(t, path, v.Schema, store.ReadOnly()), store.ErrMigration, "for writing")
	}
	untouched(t, path, func() {
		v := with[Purse]("purse")
		w := open(t, path, v.Schema, store.ReadOnly())
		view(t, w, func(tx *store.Tx) { same(t, "a type that the file lacks", v.show(tx), "{0}") })
		must(t, w.Close())
	})
}

func TestWhatAProgramLacksIsKept(t *testing.T) {
	type Slim struct {
		HP int32 `ecs:"hp"`
	}
	inEachMode(t, func(t *testing.T, mode store.Option) {
		path, slim := newArmy(t), schema.New()
		unit := store.Define[Slim](slim, "unit")
		play(t, path, slim, func(tx *store.Tx) {
			unit.Set(tx, 1, Slim{11})
			unit.Edit(tx, 3, func(u *Slim) { u.HP++ })
			tx.Clone(3, unit.Of(Slim{12}))
			tx.Spawn(unit.Of(Slim{13}))
			tx.Despawn(2)
		}, mode)
		play(t, path, nil, func(tx *store.Tx) { tx.Clone(1) }, mode)

		full := schema.New()
		whole, follows := store.Define[Unit](full, "unit"), relations.Define[Tag](full, "follows")
		play(t, path, full, func(tx *store.Tx) {
			u, _ := whole.Get(tx, 4)
			same(t, "the clone", []any{u.HP, u.Name, *u.Luck}, "[12 cy 2]")
			same(t, "the followers", follows.Sources(tx, 1), []store.Entity{3, 4})
		}, mode)
		same(t, "the file", strings.Fields(shell(t, path, "SELECT entity, hp, name, luck FROM unit")),
			"[1|11|ann|0.5 3|11|cy|2.0 4|12|cy|2.0 5|13|| 6|11|ann|0.5]")
	})
}

func TestAUniqueFieldThatAProgramLacksDoesNotStopIt(t *testing.T) {
	type Old struct {
		Gold int64
		Mail string  `ecs:",unique"`
		Nick *string `ecs:",unique"`
	}
	path, old, next := newPath(t), schema.New(), schema.New()
	before, after := store.Define[Old](old, "user"), store.Define[Purse](next, "user")
	play(t, path, old, func(tx *store.Tx) { tx.Spawn(before.Of(Old{1, "a@b", new("al")})) })
	play(t, path, next, func(tx *store.Tx) {
		tx.Spawn(after.Of(Purse{2}))
		tx.Spawn(after.Of(Purse{3}))
		tx.Clone(1)
	})
	same(t, "the first user", shell(t, path, "SELECT mail, nick FROM user WHERE entity = 1"), "a@b|al")
	wantError(t, refused(t, path, old), store.ErrMigration, `"mail"`, "unique")
}

func TestARunningProgramFollowsAChangeOfTypesOrSaysWhyNot(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode store.Option) {
		path := newBank(t)
		w := open(t, path, bank, mode)
		must(t, w.Update(t.Context(), pay))
		wider := with[struct {
			Gold  int64
			Owner string `ecs:",default=nobody"`
		}]("purse")
		play(t, path, wider.Schema, func(tx *store.Tx) {
			tx.Component("purse").Set(tx, 22, store.Record{"owner": "al"})
		})
		must(t, w.Update(t.Context(), pay)) // it takes from purse 22
		same(t, "the moves", moves(t, w), 3)
		agree(t, w, path)
		same(t, "the purse", shell(t, path, "SELECT gold, owner FROM purse WHERE entity = 22"), "97|al")

		for _, change := range []func(*store.Tx){
			func(tx *store.Tx) { tx.Rename("purse.gold", "coins") },
			func(tx *store.Tx) { tx.Rename("purse", "wallet") },
			func(tx *store.Tx) { tx.Drop("wallet") },
		} {
			play(t, path, nil, change)
			before := stored(t, path)
			wantError(t, w.Update(t.Context(), pay), store.ErrSchemaChanged, "urse")
			agree(t, w, path)
			same(t, "the file", rows(stored(t, path)), rows(before))
		}
	})
}

func TestAUsersOwnThingsSurviveEverything(t *testing.T) {
	path, backup := newBank(t), newPath(t)
	shell(t, path, `CREATE TABLE notes (entity REFERENCES entities ON DELETE CASCADE, body);
		INSERT INTO notes VALUES (1, 'keep');
		CREATE VIEW richest AS SELECT max(gold) AS most FROM purse;
		CREATE INDEX by_gold ON purse (gold);
		ALTER TABLE purse ADD COLUMN mine TEXT; UPDATE purse SET mine = 'too' WHERE entity = 15`)
	play(t, path, bank, func(tx *store.Tx) { move(tx); tx.SetName(1, "first") })
	w := open(t, path, bank2, bank2Steps...)
	update(t, w, func(tx *store.Tx) { tx.Drop("wallet.owner"); tx.Drop("receipt") })
	must(t, w.Backup(t.Context(), backup))
	for _, path := range []string{path, backup} {
		same(t, "what the user made", shell(t, path, `SELECT body, most, mine
			FROM notes, richest, wallet INDEXED BY by_gold WHERE coins = 196`), "keep|204|too")
	}
	agree(t, w, path)
}

func TestWhatOnlyTheShellUnderstandsStopsNothing(t *testing.T) {
	for name, c := range map[string]struct{ script, query, want string }{
		"strings in double quotes": {
			`CREATE TABLE notes (body CHECK (body <> "rude"));
			ALTER TABLE purse ADD COLUMN mine TEXT CHECK (mine <> "rude");
			CREATE INDEX some ON purse (gold) WHERE mine = "kind";
			CREATE VIEW tenth AS SELECT gold AS amount FROM purse WHERE entity = 10 AND mine IS NOT "kind";
			CREATE TRIGGER noting AFTER UPDATE OF gold ON purse BEGIN INSERT INTO notes VALUES ("paid"); END`,
			"UPDATE wallet SET coins = 7 WHERE entity = 10; SELECT * FROM tenth, notes", "7|paid",
		},
		"a function and a collation": {
			"CREATE TABLE notes (body COLLATE uint PRIMARY KEY CHECK (body REGEXP 'a')); INSERT INTO notes VALUES ('a1')",
			"SELECT * FROM notes", "a1",
		},
		"a row that breaks a user's own rule": {
			"CREATE TABLE notes (n CHECK (n > 0)); PRAGMA ignore_check_constraints = ON; INSERT INTO notes VALUES (0)",
			"SELECT * FROM notes", "0",
		},
	} {
		t.Run(name, func(t *testing.T) {
			path, backup, restored := newBank(t), newPath(t), newPath(t)
			shell(t, path, c.script)
			must(t, open(t, path, bank).Backup(t.Context(), backup))
			same(t, "the files", slices.Collect(maps.Keys(folder(t, backup))), []string{"world.db"})
			must(t, world.Restore(t.Context(), backup, restored, false))
			agree(t, open(t, restored, bank2, bank2Steps...), restored)
			same(t, "what the user made", shell(t, restored, c.query), c.want)
		})
	}
}

func TestAQuotedColumnThatGoesIsNoString(t *testing.T) {
	path := newBank(t)
	shell(t, path, `CREATE INDEX by_gold ON purse ("gold")`)
	err := open(t, path, nil).Update(t.Context(), func(tx *store.Tx) error { tx.Drop("purse.gold"); return nil })
	wantError(t, err, store.ErrMigration, "by_gold")
}

func TestChangesOfTypeThatCancelOutStillReachARunningProgram(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode store.Option) {
		path := newBank(t)
		w := open(t, path, bank, mode)
		same(t, "the moves", moves(t, w), 1)
		play(t, path, nil, func(tx *store.Tx) { tx.Drop("purse.gold") })
		must(t, openAndClose(t.Context(), path, bank))
		agree(t, w, path)

		plain, symmetric := schema.New(), schema.New()
		knows := relations.Define[Tag](plain, "knows")
		relations.Define[Tag](symmetric, "knows", schema.Symmetric)
		w = open(t, path, plain, mode)
		update(t, w, func(tx *store.Tx) { knows.Set(tx, 1, accounts, Tag{}) })
		agree(t, w, path)
		must(t, openAndClose(t.Context(), path, symmetric))
		must(t, openAndClose(t.Context(), path, plain))
		view(t, w, func(tx *store.Tx) { same(t, "the way back", knows.Sources(tx, 1), []store.Entity{accounts}) })
		agree(t, w, path)
	})
}

func TestAFieldThatIsNotStoredOutlastsANewOne(t *testing.T) {
	type Sprite struct {
		Frame  int `ecs:",index"`
		Handle int `ecs:"-"`
	}
	inEachMode(t, func(t *testing.T, mode store.Option) {
		path, s := newPath(t), schema.New()
		sprite := store.Define[Sprite](s, "sprite")
		w := open(t, path, s, mode)
		update(t, w, func(tx *store.Tx) { tx.Spawn(sprite.Of(Sprite{1, 7})) })
		for _, name := range []string{"a", "b"} {
			must(t, w.Sync(t.Context()))
			play(t, path, nil, func(tx *store.Tx) {
				tx.Define(schema.Type{Name: "sprite", Kind: schema.Component, Fields: []schema.Field{{Name: name, Type: schema.Int64}}})
				tx.Component("sprite").Set(tx, 1, store.Record{"frame": 2, name: 3})
			})
			update(t, w, func(tx *store.Tx) {
				got, _ := sprite.Get(tx, 1)
				same(t, "the sprite", []any{got, sprite.Find(tx, "frame", 2)}, "[{2 7} [1]]")
			})
			agree(t, w, path)
		}
	})
}
