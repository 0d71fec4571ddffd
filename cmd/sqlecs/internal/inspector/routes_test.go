package inspector_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/inspector"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/store"
)

func TestAnswers(t *testing.T) {
	s := serve(t, readOnly, oddities+crowd(120))
	for route, parts := range map[string][]string{
		"world": {`"name":"harbor.db","write":false,"entities":152`, `"rules":["tree","cascade"],"fields":[],"rows":143`},

		"colour?x=position.x&y=position.y&q=cargo":                                    {`"cargo.goods"`},
		"colour?x=position.x&y=position.y&q=child_of(0, @lighthouse), position.y = 1": {`""`},

		"resources":        {`"cells":[{"text":"12"},{"text":"rising"}]`},
		"rows":             {`{"cells":[{"text":"1"}],"components":["position"]}`, `"more":true`},
		"count?q=position": {`{"rows":150,"more":false}`},

		"rows?q=health.hp < 10, ?moored": {
			`"sql":"SELECT`, `"name":"health.hp"`, `"10":"puffin"`, `[{"text":"10"},{"text":"8"},{"text":"false"}]`,
		},
		"rows?q=position&skip=149": {`"rows":[{"cells":[{"text":"220"},{"text":"119"},{"text":"1"}]}],"more":false`},
		"rows?q=position&skip=999": {`"rows":[],"more":false`},

		"entity?entity=albatross": {
			`"id":6`, `"name":"moored"`,
			`[{"relation":"allied","side":"both"},{"relation":"child_of","side":"out"},{"relation":"child_of","side":"in"}]`,
		},
		"entity?entity=" + oddID: {
			`[{"text":"-9223372036854775807"},{"text":"18446744073709551615"},{"text":"0"},{"text":"NaN"}`,
			`null,{"text":"1"},{"text":"[13,14]"},{"text":"{\"n\":9007199254740993}"}`, `"13":"ada"`,
		},
		"edges?relation=allied&side=both&entity=8":   {`{"id":6,"cells":[{"text":"8"}]`, `{"id":10,"cells":[{"text":"6"}]`},
		"edges?relation=child_of&side=out&entity=6":  {`"total":1,"ends":[{"id":2,`},
		"edges?relation=child_of&side=roots":         {`"total":4,"ends":[{"id":1,"components":["position"],"children":4}`},
		"plot?x=health.hp&y=position.x&q=moored":     {`"ids":[6,7,11],"x":[180,35,150],"y":[12,12,24]}`},
		"plot?x=odd.real&y=odd.big":                  {`"total":2,"every":1,"skipped":1,"ids":[40]`},
		"plot?x=odd.huge&y=odd.big&colour=odd.real":  {`"shades":[0,null]`},
		"plot?x=odd.huge&y=odd.big&colour=odd.on":    {`"shades":["false","false"]`},
		"plot?x=health.hp&y=health.hp&colour=moored": {`"shades":[null,null,null,null,"moored"`},

		"plot?x=health.hp&y=health.hp&colour=child_of&q=moored": {`"shades":["north_pier","south_pier","north_pier"]`},
	} {
		t.Run(route, func(t *testing.T) { s.get(route).want(t, http.StatusOK, parts...) })
	}
}

func TestMistakes(t *testing.T) {
	s := serve(t, readOnly, oddities)
	for _, c := range []struct {
		route  string
		status int
		says   string
	}{
		{"rows?q=position, helth", 400, `did you mean \"health\"?","offset":10`},
		{"count?q=)", 400, `"offset":0`},
		{"rows?q=child_of(0, @nobody)", 404, `no entity is named \"nobody\"`},
		{`rows?q=cargo.goods = "@x", child_of(0, @"tren")`, 404, `did you mean \"tern\"?","offset":32`},
		{"rows?skip=-1", 400, "not a number of rows"},
		{"entity?entity=999", 404, "entity 999 is not alive"},
		{"entity?entity=99999999999999999999", 404, "is no entity"},
		{"entity", 404, "no entity is named"},
		{"edges?relation=health&side=in&entity=1", 400, "is not a relation"},
		{"edges?relation=allied&side=in&entity=1", 400, "has no side"},
		{"edges?relation=allied&side=roots", 400, "is not a tree"},
		{`edges?relation=x"--&side=roots`, 400, "unknown type"},
		{"plot?x=odd.text&y=odd.big", 400, "not numeric"},
		{"plot?x=odd.big&y=odd", 400, "not a field"},
		{"plot?x=odd.big&y=odd.bog", 400, `did you mean \"big\"?`},
		{"plot?x=odd.big&y=odd.big&colour=clock.day", 400, "is not a component"},
	} {
		t.Run(c.route, func(t *testing.T) { s.get(c.route).want(t, c.status, c.says) })
	}
}

func TestEdgesArePagedInOrder(t *testing.T) {
	s := serve(t, readOnly, crowd(120))
	var want []int
	s.program()(func(tx *store.Tx) {
		for e := range 120 { // a symmetric relation is read from both columns, and this edge to itself is in both
			want = append(want, 101+e)
			relations.Lookup(tx, "allied").Set(tx, 160, store.Entity(101+e), nil)
		}
	})
	var got []int
	for skip := 0; skip <= 150; skip += 50 {
		page := decode[struct {
			Total int
			Ends  []struct{ ID int }
		}](t, s.get(fmt.Sprint("edges?relation=allied&side=both&entity=160&skip=", skip)))
		if page.Total != len(want) || len(page.Ends) > 50 {
			t.Errorf("after %d: %d edges of %d", skip, len(page.Ends), page.Total)
		}
		for _, end := range page.Ends {
			got = append(got, end.ID)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSorting(t *testing.T) {
	s := serve(t, readOnly, crowd(120))
	type page struct {
		Columns []struct{ Name string }
		Rows    []struct{ Cells []struct{ Text string } }
		More    bool
	}
	const optionalHP = "hp FROM position LEFT JOIN health USING (entity) ORDER BY 1"
	for _, c := range []struct{ q, sort, sql string }{
		{"position, health", "health.hp", "hp FROM health ORDER BY 1"},
		{"position.x desc, health", "health.hp&order=desc", "hp FROM health ORDER BY 1 DESC"},
		{"child_of(0, 1) down, position(1)", "position(1).y", "y FROM child_of JOIN position ON entity = target ORDER BY 1"},
		{"allied(0, 1) once", "allied.trust&order=desc", "trust FROM allied ORDER BY 1 DESC"},

		// No term of a query can sort by these.
		{"", "entity&order=desc", "id FROM entities ORDER BY 1 DESC"},
		{"child_of", "entity(1)", "target FROM child_of ORDER BY 1"},
		{"position, ?health", "health.hp", optionalHP},
		{"position, ?health", "health.hp&order=desc", optionalHP + " DESC"},
		{"position, ?moored", "moored&order=desc",
			"iif(entity IN (SELECT entity FROM moored), 'true', 'false') FROM position ORDER BY 1 DESC"},
	} {
		plain := decode[page](t, s.get("rows?q="+c.q))
		var last []string
		for more := true; more; {
			sorted := decode[page](t, s.get(fmt.Sprintf("rows?q=%s&sort=%s&skip=%d", c.q, c.sort, len(last))))
			if !slices.Equal(sorted.Columns, plain.Columns) {
				t.Errorf("%s: sorting made the columns %v", c.q, sorted.Columns)
			}
			for _, row := range sorted.Rows {
				last = append(last, cmp.Or(row.Cells[len(row.Cells)-1].Text, "null"))
			}
			more = sorted.More
		}
		want := testkit.Shell(t, s.path, "WITH sorted(v) AS (SELECT "+c.sql+") SELECT ifnull(v, 'null') FROM sorted")
		want = strings.ReplaceAll(want, ".0", "")
		if got := strings.Join(last, "\n"); got != want {
			t.Errorf("%s by %s: got %q, want %q", c.q, c.sort, got, want)
		}
	}
	s.get("rows?sort=entity&skip=999").want(t, http.StatusOK, `"rows":[]`, "then sorts these rows by entity")
}

func TestLongValuesAreCut(t *testing.T) {
	s := serve(t, readOnly, oddities+`{"entity":41,"components":{"odd":{"text":"`+strings.Repeat("€", 30_000)+`"}}}`)
	s.get("rows?q=odd").want(t, http.StatusOK, `{"text":"`+strings.Repeat("€", 256/3)+`","cut":true}`)
	s.get("entity?entity=41").want(t, http.StatusOK, `{"text":"`+strings.Repeat("€", 65536/3)+`","cut":true}`)
}

func TestCountOfAProductEnds(t *testing.T) {
	s := serve(t, readOnly, crowd(500))
	const product = "?q=position(0), position(1), position(2), position(3)"
	s.get("rows"+product).want(t, http.StatusOK, `"more":true`)
	s.get("count"+product).want(t, http.StatusOK, `{"rows":10000000,"more":true}`)
}

func TestSampleIsStable(t *testing.T) {
	s := serve(t, readOnly, "")
	type plot struct {
		Total, Every int
		IDs          []int
	}
	program := s.program()
	grow := func(n int) plot {
		program(func(tx *store.Tx) {
			at := tx.Component("position").Of(nil)
			for range n {
				tx.Spawn(at)
			}
		})
		return decode[plot](t, s.get("plot?x=position.x&y=position.y"))
	}
	before := grow(45_000)
	if n := len(before.IDs); before.Total != 45_030 || before.Every != 2 || n < 21_000 || n > 24_000 {
		t.Fatalf("%d points of %d, one in %d", n, before.Total, before.Every)
	}
	program(func(tx *store.Tx) { tx.Despawn(store.Entity(before.IDs[100])) })
	after := grow(1000)
	want := slices.Delete(before.IDs, 100, 101)
	if len(after.IDs) <= len(want) || !slices.Equal(after.IDs[:len(want)], want) {
		t.Error("a death and some births changed which of the others are in the sample")
	}
}

func TestETagFollowsEveryWriter(t *testing.T) {
	s := serve(t, editable, "")
	program := s.program()
	program(func(tx *store.Tx) {
		tx.SaveSnapshot("a")
		tx.SaveSnapshot("z")
	})
	etag := s.get("world").header.Get("ETag")
	for name, write := range map[string]func(){
		"an edit":    func() { s.put(`{"type":"health","from":6,"field":"hp","text":"1"}`) },
		"the shell":  func() { testkit.Shell(t, s.path, "UPDATE clock SET day = 13") },
		"a name":     func() { program(func(tx *store.Tx) { tx.SetName(1, "port") }) },
		"a snapshot": func() { program(func(tx *store.Tx) { tx.SaveSnapshot("b") }) },
		"a drop":     func() { program(func(tx *store.Tx) { tx.DropSnapshot("a") }) },
		"a type":     func() { program(func(tx *store.Tx) { tx.DefineComponent("sunk") }) },
	} {
		s.get("world", "If-None-Match", etag).want(t, http.StatusNotModified)
		write()
		r := s.get("world", "If-None-Match", etag)
		etag = r.header.Get("ETag")
		if r.status != http.StatusOK {
			t.Errorf("after %s: status %d", name, r.status)
		}
	}
}

func TestReplacedFileIsReported(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be replaced")
	}
	s := serve(t, editable, "")
	testkit.Must(t, os.Rename(harbor(t, ""), s.path))
	s.get("world").want(t, http.StatusGone, "start sqlecs serve again")
	s.put(`{"type":"health","from":6,"field":"hp","text":"1"}`).want(t, http.StatusGone)
}

func TestEdits(t *testing.T) {
	s := serve(t, editable, oddities)
	odd := func(field, text string) string {
		return fmt.Sprintf(`{"type":"odd","from":40,"field":%q,"text":%s}`, field, text)
	}
	for _, c := range []struct{ edit, sql, want string }{
		{odd("big", `" 9223372036854775807 "`), "big FROM odd", "9223372036854775807"},
		{odd("maybe", `" a "`), "quote(maybe) FROM odd", "' a '"},
		{odd("maybe", `null`), "quote(maybe) FROM odd", "NULL"},
		{odd("owner", `"@tern"`), "owner FROM odd", "9"},
		{odd("owner", `null`), "quote(owner) FROM odd", "NULL"},
		{odd("crew", `"[1, 2]"`), "crew FROM odd", "[1,2]"},
		{odd("data", `"{\"n\": 9007199254740993}"`), "data FROM odd", `{"n":9007199254740993}`},
		{odd("at", `"2031-01-01T01:00:00+01:00"`), "at FROM odd", "2031-01-01T00:00:00.000000000Z"},
		{odd("raw", `"AP8="`), "hex(raw) FROM odd", "00FF"},
		{odd("on", `"true"`), `"on", big FROM odd`, "1|9223372036854775807"},
		{`{"type":"clock","field":"day","text":"13"}`, "day, tide FROM clock", "13|rising"},
		{`{"type":"allied","from":8,"to":6,"field":"trust","text":"-2"}`, "min(trust), count(*) FROM allied", "-2|6"},
	} {
		s.put(c.edit).want(t, http.StatusNoContent)
		if got := testkit.Shell(t, s.path, "SELECT "+c.sql+" LIMIT 1"); got != c.want {
			t.Errorf("after %s the shell sees %s, want %s", c.edit, got, c.want)
		}
	}

	before := testkit.Shell(t, s.path, ".dump")
	for _, c := range []struct {
		edit   string
		status int
		says   string
	}{
		{odd("small", `"300"`), 400, "odd.small: 300 does not fit int8"},
		{odd("big", `"1.5"`), 400, "odd.big"},
		{odd("big", `null`), 400, "cannot be null"},
		{odd("big", `7`), 400, "read the edit"},
		{odd("data", `"{"`), 400, "odd.data"},
		{odd("owner", `"nobody"`), 400, "no entity is named"},
		{odd("bog", `"1"`), 400, "did you mean"},
		{odd("text", `"<script>alert(1)</script>"`), 409, "text"},
		{odd("text", `"`+strings.Repeat("a", 1<<20)+`"`), 413, "1 MiB"},
		{`{"type":"health","from":1,"field":"hp","text":"1"}`, 404, "no longer there"},
		{`{"type":"health","from":-1,"field":"hp","text":"1"}`, 404, "no longer there"},
		{`{"type":"allied","from":1,"to":2,"field":"trust","text":"1"}`, 404, "no longer there"},
	} {
		s.put(c.edit).want(t, c.status, c.says)
	}
	if testkit.Shell(t, s.path, ".dump") != before {
		t.Error("a refused edit changed the file")
	}
}

// Each of these tests hangs if the query outlives its reason.

func TestClosedConnectionEndsItsQuery(t *testing.T) {
	s := serve(t, readOnly, crowd(500))
	ctx, hangUp := context.WithCancel(t.Context())
	go func() {
		<-s.started
		hangUp()
	}()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.URL+"/api/rows?q="+url.QueryEscape(endless), nil)
	testkit.Must(t, err)
	if response, err := s.Client().Do(request); !errors.Is(err, context.Canceled) {
		testkit.Must(t, err)
		t.Fatal("the query ended by itself:", response.Status, response.Body.Close())
	}
	s.idle()
}

func TestServeEndsWithItsContext(t *testing.T) {
	l := httptest.NewUnstartedServer(nil).Listener
	in := inspect(t, l.Addr(), inspector.Options{Path: harbor(t, crowd(500))})
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- in.Serve(ctx, l) }()

	idle := ""
	busy := "GET /api/rows?q=" + url.QueryEscape(endless) + " HTTP/1.1\nHost: localhost\n\n"
	for _, request := range []string{idle, busy} {
		conn, err := net.Dial("tcp", l.Addr().String())
		testkit.Must(t, err)
		defer conn.Close()
		_, err = conn.Write([]byte(request))
		testkit.Must(t, err)
	}
	ask(t, http.MethodGet, in.URL()+"api/world", "").want(t, http.StatusOK)
	stop()
	testkit.Must(t, <-served)
}
