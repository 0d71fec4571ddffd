package faulttest_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/jsonl"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// exercise does a bit of everything to each type of a world. Any of it may fail, but it must return.
func exercise(t *testing.T, w *store.World) error {
	var errs []error
	var texts []string
	run := func(f func(*store.Tx)) {
		errs = append(errs, w.Update(t.Context(), func(tx *store.Tx) error { f(tx); return nil }))
	}
	run(func(tx *store.Tx) {
		for _, def := range tx.Schema().Types() {
			switch {
			case def.Kind == schema.Component:
				texts = append(texts, def.Name)
			case def.Is(schema.Tree):
				texts = append(texts, def.Name+"(0, 1) down", def.Name+"(0, 1) up")
			case def.Kind == schema.Relation:
				texts = append(texts, def.Name+"(0, 1)")
			}
		}
		errs = append(errs, jsonl.Export(tx, io.Discard))
	})
	for _, text := range texts {
		for _, engine := range []query.Engine{query.Cache, query.SQL} {
			run(func(tx *store.Tx) {
				terms, err := query.Parse(tx.Schema(), text)
				if err != nil && tx.Err() == nil {
					t.Error(err)
				}
				for _, row := range query.New(terms...).Using(engine).All(tx) {
					for i := range row.Len() {
						row.Record(i)
					}
				}
			})
		}
	}
	for e := range store.Entity(4) {
		run(func(tx *store.Tx) { tx.Clone(e + 1) })
		run(func(tx *store.Tx) { tx.Despawn(e + 1) })
	}
	return errors.Join(append(errs, w.Sync(t.Context()))...)
}

// survive uses a damaged world, and returns what Open or Check said of it.
func survive(t *testing.T, path string, s *schema.Schema, options ...store.Option) error {
	t.Helper()
	w, err := store.Open(t.Context(), path, s, options...)
	if err == nil {
		err = w.Check(t.Context())
		_, _ = exercise(t, w), w.Close()
	}
	return err
}

const pageSize = 4096

func TestATruncatedFileIsRefusedUntouched(t *testing.T) {
	whole := folder(t, newBank(t))["world.db"]
	for _, size := range []int{1, 15, 16, 99, 100, 101, pageSize, pageSize + 1, len(whole) / 2, len(whole) - pageSize} {
		path := newPath(t)
		must(t, os.WriteFile(path, []byte(whole[:size]), 0o600))
		if err := refused(t, path, bank); !errors.Is(err, store.ErrNotWorld) {
			wantError(t, err, store.ErrCorrupt, "restore a backup")
		}
	}
}

func TestAnOverwrittenPageIsAnError(t *testing.T) {
	whole := []byte(folder(t, newBank(t))["world.db"])
	for at := 0; at < len(whole); at += pageSize {
		path, spoilt := newPath(t), slices.Clone(whole)
		clear(spoilt[at : at+pageSize])
		must(t, os.WriteFile(path, spoilt, 0o600))
		if err := survive(t, path, bank); !errors.Is(err, store.ErrNotWorld) {
			wantError(t, err, store.ErrCorrupt)
		}
	}
}

// SQLite has no checksums, so a flipped byte may pass for a value. Then the world must work.
func TestFlippedBytesCrashNothing(t *testing.T) {
	whole, random := []byte(folder(t, newBank(t))["world.db"]), rand.New(rand.NewPCG(4, 4))
	noticed := 0
	for range rounds(30) {
		path, spoilt := newPath(t), slices.Clone(whole)
		for page := random.IntN(len(whole) / pageSize); page < len(whole)/pageSize; page += 1 + random.IntN(20) {
			spoilt[(page+1)*pageSize-1-random.IntN(64)] ^= byte(1 + random.IntN(255)) // rows lie at a page's end
		}
		must(t, os.WriteFile(path, spoilt, 0o600))
		if survive(t, path, bank) != nil {
			noticed++
		}
	}
	same(t, "some damage was noticed", noticed > 0, true)
}

func TestRowsThatGotPastTheGuardsAreReported(t *testing.T) {
	for damage, report := range map[string]string{
		"INSERT INTO sample (entity) VALUES (99)":                            "sample: entity 99",
		"INSERT INTO sample (entity) VALUES (-5), (0), (1 << 62)":            "sample: entity -5",
		"INSERT INTO entities (id) VALUES (-1), (0), (0x7fffffffffffffff)":   "entities: entity -1",
		"DELETE FROM entities WHERE id = 1":                                  "child_of: edge 2 -> 1",
		"INSERT INTO child_of (source, target) VALUES (1, 3)":                "cycle",
		"INSERT INTO child_of (source, target) VALUES (1, 1)":                "child_of: edge 1 -> 1",
		"INSERT INTO child_of (source, target) VALUES (1, -7), (4, 1 << 60)": "child_of: edge 1 -> -7",
		"INSERT INTO friend (source, target) VALUES (3, 2), (2, 99)":         "friend: edge 3 -> 2",
		"UPDATE sample SET i8 = 300 WHERE entity = 1":                        "sample: entity 1",
		"UPDATE sample SET flag = 2, f32 = 1e300 WHERE entity = 2":           "sample: entity 2",
		"UPDATE sample SET text = CAST(x'ff' AS TEXT) WHERE entity = 1":      "sample: entity 1",
		"UPDATE sample SET at = 'noon' WHERE entity = 1":                     "sample: entity 1",
		"UPDATE sample SET doc = '{', others = '[-1]' WHERE entity = 1":      "sample: entity 1",
		"UPDATE sample SET other = -1, maybe_f64 = x'00' WHERE entity = 1":   "sample: entity 1",
		"UPDATE sample SET _changed = 1 << 62, _added = -1":                  "sample: entity 1",
		"UPDATE account SET mail = 'same'":                                   "account: entity 2",
		"UPDATE entities SET name = 'same'":                                  "entities: entity 2",
		"DELETE FROM clock":                                                  "clock",
		"DROP TABLE friend":                                                  "friend",
		`DROP TRIGGER "ecs_sample.insert"`:                                   "ecs_sample.insert",
		"DROP INDEX ecs_pages_by_version":                                    "ecs_pages_by_version",
		"DROP TABLE ecs_leases":                                              "ecs_leases",
		"DROP TABLE ecs_cursors":                                             "ecs_cursors",
		"DELETE FROM ecs_world":                                              "ecs_world",
	} {
		t.Run(fmt.Sprintf("%.40s", damage), func(t *testing.T) {
			inEachMode(t, func(t *testing.T, mode store.Option) {
				path := copyOf(t, format1)
				shell(t, path, ".dbconfig enable_trigger off\n"+damage)
				wantError(t, survive(t, path, everything, mode, store.Migration(7, pay)), store.ErrCorrupt, report)
			})
		})
	}
}

func TestCheckFindsWhatOnlyTheGoTypeRefuses(t *testing.T) {
	type Bag struct{ Items []string }
	path, s := newPath(t), schema.New()
	bag := store.Define[Bag](s, "bag")
	play(t, path, s, func(tx *store.Tx) {
		for range accounts {
			tx.Spawn(bag.Of(Bag{}))
		}
	})
	shell(t, path, "UPDATE bag SET items = '[1]' WHERE entity = 555")
	wantError(t, open(t, path, s).Check(t.Context()), store.ErrCorrupt, `"bag"`, "entity 555", `"items"`)
}

func TestCheckFindsBadBytesAndBadText(t *testing.T) {
	for table, edit := range map[string]string{"dice": "x'00'", "motto": "CAST(x'ff' AS TEXT)"} {
		path, s := newPath(t), schema.New()
		dice, motto := store.Define[rand.PCG](s, "dice"), store.Define[string](s, "motto")
		play(t, path, s, func(tx *store.Tx) { tx.Spawn(dice.Of(rand.PCG{}), motto.Of("")) })
		shell(t, path, "UPDATE "+table+" SET value = "+edit)
		wantError(t, open(t, path, s).Check(t.Context()), store.ErrCorrupt, table)
	}
}

func TestMakingAnIndexAgainCostsNoUnsavedUpdate(t *testing.T) {
	path := newBank(t)
	w := open(t, path, bank, store.WriteBehind(time.Hour))
	must(t, w.Update(t.Context(), pay))
	shell(t, path, "DROP INDEX ecs_names")
	must(t, world.Examine(t.Context(), path, false, func(other *world.World) error {
		_, err := other.Fix(t.Context())
		return err
	}))
	same(t, "the moves", moves(t, w), 2)
	agree(t, w, path)
}
