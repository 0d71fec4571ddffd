package inspector_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/store"
)

// The past is read through the cache and the present partly in SQL, so this compares the two ways.
func TestThePastAnswersAsThePresentDid(t *testing.T) {
	s := serve(t, readOnly, oddities+crowd(120))
	routes := []string{
		"world?", "resources?", "count?q=position", "names?text=t", "colour?x=position.x&y=position.y",
		"entity?entity=puffin", "entity?entity=6", "entity?entity=" + oddID,
		"edges?relation=allied&side=both&entity=8", "edges?relation=child_of&side=roots",
		"edges?relation=child_of&side=out&entity=6", "edges?relation=child_of&side=in&entity=2",
		"edges?relation=child_of&side=in&entity=4&skip=100", "edges?relation=child_of&side=in&entity=4&skip=999",
		"edges?relation=child_of&side=in&entity=4&around=170", "plot?x=position.x&y=position.y&colour=child_of",
	}
	then := map[string]string{}
	for _, route := range routes {
		r := s.get(route)
		r.want(t, http.StatusOK)
		then[route] = r.body
	}
	s.program()(func(tx *store.Tx) { tx.SaveSnapshot("monday") })
	s.shell("DELETE FROM entities WHERE id IN (4, 8, 10, 13); UPDATE health SET hp = 1; UPDATE clock SET day = 1", "")
	for _, route := range routes {
		if got := s.get(route + "&at=monday").body; got != then[route] {
			t.Errorf("%s\nwas %.1000s\nand as of the snapshot is %.1000s", route, then[route], got)
		}
	}

	page := decode[struct{ SQL string }](t, s.get("rows?q=health.hp = 180&at=monday"))
	if got := testkit.Shell(t, s.path, page.SQL); !strings.HasPrefix(got, "6|") {
		t.Errorf("in the shell, the SQL of the past gives %q", got)
	}
}

func TestAnswersAboutHistory(t *testing.T) {
	s := serve(t, readOnly, "").withPast()
	for route, parts := range map[string][]string{
		"snapshots": {`[{"name":"monday","time":"`, `{"name":"wednesday"`},
		"series?entity=6": {
			`"snapshots":["monday","tuesday","wednesday",""]`,
			`"health.hp":[{"text":"180"},{"text":"120"},{"text":"120"},{"text":"77"}]`,
		},
		"series?entity=10":      {`"health.hp":[{"text":"8"},null,null,null]`},
		"series?resource=clock": {`{"clock.day":[{"text":"12"},{"text":"13"},{"text":"14"},{"text":"15"}]}`},

		"diff?from=wednesday":               {`[{"type":"clock","added":0,"changed":1,"removed":0},{"type":"health",`},
		"diff?from=wednesday&at=tuesday":    {`{"type":"entities","added":0,"changed":0,"removed":1}`},
		"diff?from=tuesday&at=tuesday":      {`[]`},
		"changes?from=wednesday&type=clock": {`"old":[{"text":"14"},{"text":"rising"}],"new":[{"text":"15"}`, `"fields":["day"]`},
		"changes?from=monday&at=tuesday&type=child_of&only=added": {
			`"rows":[{"type":"child_of","from":6,"to":3,"old":null,"new":[],"fields":[]}]`, `"3":"south_pier"`,
		},
		"changes?from=monday&type=entities&only=removed": {`"10":"puffin"`},
	} {
		t.Run(route, func(t *testing.T) { s.get(route).want(t, http.StatusOK, parts...) })
	}
	s.get("world?at=mondy").want(t, http.StatusNotFound, `did you mean \"monday\"?`)
	s.get("diff").want(t, http.StatusNotFound, "no snapshot named")
	s.get("entity?entity=skua&at=monday").want(t, http.StatusNotFound, "no entity is named")
	s.get("series?resource=health").want(t, http.StatusBadRequest, "is not a resource")
}

func TestAWorldOfTheFirstFormatHasNoPast(t *testing.T) {
	stored, err := os.ReadFile(filepath.Join(testkit.Root(), "testdata", "format1.db"))
	testkit.Must(t, err)
	path := filepath.Join(t.TempDir(), "w.db")
	testkit.Must(t, os.WriteFile(path, stored, 0o600))
	s := serveFile(t, readOnly, path)
	s.get("snapshots").want(t, http.StatusOK, "[]")
	s.get("entity?entity=1").want(t, http.StatusOK, "root")
	s.get("entity?entity=1&at=monday").want(t, http.StatusNotFound, "no snapshot")
}

func TestChangesArePaged(t *testing.T) {
	s := serve(t, readOnly, crowd(120)).withPast()
	s.shell("UPDATE position SET y = 2 WHERE entity BETWEEN 101 AND 220", "")
	type page struct {
		Rows []struct{ From int }
		More bool
	}
	for skip, rows := range map[int]int{0: 50, 50: 50, 100: 20} {
		p := decode[page](t, s.get(fmt.Sprint("changes?from=wednesday&type=position&skip=", skip)))
		if len(p.Rows) != rows || p.Rows[0].From != 101+skip || p.More != (rows == 50) {
			t.Errorf("after %d: %v", skip, p)
		}
	}
}

func TestThePastIsSentOnce(t *testing.T) {
	s := serve(t, readOnly, "").withPast()
	const route = "entity?entity=6&at=monday"
	etag := s.get(route).header.Get("ETag")
	program := s.program()
	s.shell("UPDATE health SET hp = 1", "")
	s.get(route, "If-None-Match", etag).want(t, http.StatusNotModified)

	program(func(tx *store.Tx) { tx.DropSnapshot("monday") })
	s.get(route, "If-None-Match", etag).want(t, http.StatusNotFound)
	program(func(tx *store.Tx) { tx.SaveSnapshot("monday") })
	s.get(route, "If-None-Match", etag).want(t, http.StatusOK, `"cells":[{"text":"1"}]`)

	s.get("entity?entity=6&at=tuesday").want(t, http.StatusOK, `"health"`)
	program(func(tx *store.Tx) { tx.Rename("health", "vigour") })
	s.get("entity?entity=6&at=tuesday").want(t, http.StatusOK, `"vigour"`, `{"text":"120"}`)
}

func TestWritesOfHistoryAreGuarded(t *testing.T) {
	bodies := map[string]string{"snapshot": `{"name":"a"}`, "revert": `{"entity":6,"snapshot":"monday"}`}
	closed := serve(t, readOnly, "")
	s := serve(t, editable, "").withPast()
	before := testkit.Shell(t, s.path, ".dump")
	for route, body := range bodies {
		closed.write(route, body).want(t, http.StatusForbidden, "--write")
		ask(t, http.MethodPut, s.URL+"/api/"+route, body, "Content-Type", "application/json").want(t, http.StatusForbidden)
	}
	s.write("field?at=monday", `{"type":"health","from":6,"field":"hp","text":"1"}`).want(t, 400, "the past cannot")
	s.write("snapshot", `{"name":"monday"}`).want(t, http.StatusConflict, "already")
	s.write("snapshot", `{"name":"10m"}`).want(t, http.StatusBadRequest, "duration")
	s.write("snapshot", `{}`).want(t, http.StatusBadRequest, "blank")
	s.write("revert", `{"entity":-6,"snapshot":"monday"}`).want(t, http.StatusNotFound, "is no entity")
	s.write("revert", `{"entity":6,"snapshot":"sunday"}`).want(t, http.StatusNotFound, "no snapshot")
	s.write("revert", bodies["revert"]).want(t, http.StatusOK, `"digest"`)
	if testkit.Shell(t, s.path, ".dump") != before {
		t.Error("a refused write, or the trial of a revert, changed the file")
	}
}

func TestRevertDoesOnlyWhatWasShown(t *testing.T) {
	s := serve(t, editable, "").withPast()
	program := s.program()
	const skua = 31
	revert := func(entity int, digest string) reply {
		return s.write("revert", fmt.Sprintf(`{"entity":%d,"snapshot":"monday","confirm":%q}`, entity, digest))
	}
	type report struct{ Digest, Undo string }
	shown := decode[report](t, revert(skua, ""))

	// The skua did not exist on monday, and to despawn it now would take a passenger with it.
	program(func(tx *store.Tx) { relations.Lookup(tx, "child_of").Set(tx, 13, skua, nil) })
	revert(skua, shown.Digest).want(t, http.StatusPreconditionFailed, "nothing was reverted")
	s.shell("SELECT count(*) FROM ecs_snapshots; SELECT name FROM entities WHERE id IN (13, 31)", "3\nada\nskua")

	again := revert(skua, "")
	again.want(t, http.StatusOK, `"13":"ada"`)
	program(func(tx *store.Tx) { tx.Component("position").Set(tx, skua, store.Record{"x": 5}) }) // only a value
	done := decode[report](t, revert(skua, decode[report](t, again).Digest))
	s.shell("SELECT count(*) FROM entities WHERE id IN (13, 31)", "0")
	s.get("entity?entity=ada&at="+done.Undo).want(t, http.StatusOK)

	program(func(tx *store.Tx) { tx.SetName(1, "puffin") })
	revert(10, "").want(t, http.StatusConflict, "puffin")
}
