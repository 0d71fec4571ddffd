package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// A mood is an enum that is saved by its name.
type mood int

func (m mood) MarshalText() ([]byte, error) { return []byte([]string{"calm", "angry"}[m]), nil }

func (m *mood) UnmarshalText(text []byte) error {
	known, ok := map[string]mood{"calm": 0, "angry": 1}[string(text)]
	if !ok {
		return errors.New("no such mood")
	}
	*m = known
	return nil
}

func TestAnArkSaveIsExactInTheProgramsWorld(t *testing.T) {
	type vec struct{ X, Y float32 }
	type unit struct {
		Raw    []byte
		Next   *vec
		Size   vec
		Items  map[string]int
		Born   time.Time
		A      int    `json:"hit-points"`
		B      string `json:"b,omitempty"    ecs:"default=x"`
		C      int    `json:"c,omitempty"    ecs:"default=5"`
		Mood   mood   `json:"mood,omitempty"`
		Big    uint64 `json:"big,string"`
		Inner  vec    `json:"2d"`
		Cached int    `ecs:"-"`
	}
	type stock map[string]int
	type boxed struct{ Value []int }
	type aim struct {
		At     store.Entity
		Others []store.Entity
	}
	units := []unit{{
		Raw: []byte{1, 2}, Next: &vec{1, 1}, Size: vec{0.1, 0.5}, Items: map[string]int{"Iron Ore": 1, "Wood": 2},
		Born: time.Date(2024, 3, 18, 1, 2, 3, 4, time.UTC), A: 1, B: "<b>", C: 2, Mood: 1, Big: 1<<64 - 1, Inner: vec{3, 4},
	}, {}}
	stocks := []stock{{"Wood": 1, "Iron Ore": 2}, {"Wood": 3}}
	boxes := []boxed{{[]int{1}}, {}}
	aims := []aim{{3, []store.Entity{2, 0}}, {}}
	savedAims := []json.RawMessage{[]byte(`{"At":[3,1],"Others":[[2,0],[3,0]]}`), []byte(`{"At":[0,0],"Others":null}`)}

	var entities []string
	for i := range 2 {
		text, err := json.Marshal(map[string]any{
			"main.Unit": units[i], "main.Stock": stocks[i], "main.Boxed": boxes[i], "main.Aim": savedAims[i],
		})
		testkit.Must(t, err)
		entities = append(entities, string(text))
	}
	d := newDesk(t)
	d.stdin = fmt.Sprintf(`{"World":{"Entities":[[0,9],[1,9],[2,0],[3,1]],"Alive":[2,3]},"Components":[%s]}`,
		strings.Join(entities, ","))
	d.expect(exitOK, "for an exact import, first open a new world once with the program", "import inferred.db -")

	program := schema.New()
	unitType := store.Define[unit](program, "unit")
	stockType := store.Define[stock](program, "stock")
	boxedType := store.Define[boxed](program, "boxed")
	aimType := store.Define[aim](program, "aim")
	w, err := store.Open(t.Context(), "w.db", program)
	testkit.Must(t, err)
	testkit.Must(t, w.Close())

	d.expect(exitFailure, `the key "hit-points" of "main.Unit" matches no field`, "import w.db -")
	d.expect(exitFailure, "--field hit-points=unit.FIELD", "import w.db -")
	line := "import w.db - --field hit-points=unit.a --field 2d.X=inner_x --field unit.2d.Y=inner_y"
	d.expect(exitFailure, "--ignore unit.Cached", line)
	d.expect(exitOK, "8 added", line+" --ignore unit.Cached")

	w, err = store.Open(t.Context(), "w.db", program)
	testkit.Must(t, err)
	defer w.Close()
	testkit.Must(t, w.View(t.Context(), func(tx *store.Tx) error {
		for i := range 2 {
			e := store.Entity(i + 2)
			gotUnit, _ := unitType.Get(tx, e)
			gotStock, _ := stockType.Get(tx, e)
			gotBox, _ := boxedType.Get(tx, e)
			gotAim, _ := aimType.Get(tx, e)
			got := []any{gotUnit, gotStock, gotBox, gotAim}
			if want := []any{units[i], stocks[i], boxes[i], aims[i]}; !reflect.DeepEqual(got, want) {
				t.Errorf("entity %d has\n%+v\nwant\n%+v", e, got, want)
			}
		}
		return nil
	}))
}
