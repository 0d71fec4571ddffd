package inspector_test

import (
	"net"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/inspector"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/store"
)

func TestInBrowser(t *testing.T) {
	b := startBrowser(t)
	for name, test := range map[string]func(*testing.T, browser){
		"query": browseQuery, "history": browseHistory, "odd values": browseOddValues, "tree": browseTree,
		"plot": browsePlot, "editing": browseEditing, "following": browseFollowing, "cancel": browseCancel,
		"token": browseWithToken, "sorting": browseSorting,

		"timeline": browseTimeline, "play": browsePlay, "changes": browseChanges, "charts": browseCharts,
		"save and revert": browseSaveAndRevert, "odd past": browseOddPast,

		"renamed and deleted": browseRenamedAndDeleted, "locked": browseLocked, "open forms": browseOpenForms,
		"narrow": browseNarrow, "spots": browseSpots, "completion": browseCompletion, "colours": browseColours,
		"header": browseHeader,
	} {
		t.Run(name, func(t *testing.T) { test(t, b) })
	}
}

func browseQuery(t *testing.T, b browser) {
	p := b.open(t, serve(t, readOnly, "").URL)
	p.sees(".types tr", "child_ofrelation treecascade23")
	p.keys("/hea")
	p.sees(".offers li", "health")
	p.keys("\t." + kb.ArrowDown + "\r < 10\r")
	p.sees("#query", "health.hp < 10")
	p.sees(".tally", "3 rows")
	p.sees(".results tr", "#10 puffin8")
	p.sees("pre", `FROM "health"`)

	p.keys(`, cargo.goods = "`)
	p.eval(`document.execCommand("insertText", false, "ñ🐟")`) // the mark must allow for wide characters
	p.keys("\", mored\r")
	p.sees(".problem", `did you mean "moored"?`)
	p.until(`document.querySelector("mark").textContent === "mored"`)
	p.keys(kb.Backspace)
	p.lacks("mark")
}

func browseSorting(t *testing.T, b browser) {
	p := b.open(t, serve(t, readOnly, crowd(120)).URL+"#query?skip=50&q="+url.QueryEscape("position, ?child_of(0, 1)"))
	const first = ".results tbody tr:first-child"
	p.press(`.sort[name="position.x"]`)
	p.sees(".pager", "1–50")
	p.sees(".results td", "absent")
	p.keys("\r") // the heading has kept the focus
	p.sees(`[aria-sort="descending"]`, "position.x")
	p.sees("pre", "DESC")
	p.until(`document.querySelector(%q).cells[2].textContent >= 119`, first)
	p.keys("\r")
	p.sees(first, "#1 harborabsent")
	p.press(`.sort[name="entity"]`)
	p.keys("\r")
	p.sees(first, "#220")
}

func browseHistory(t *testing.T, b browser) {
	p := b.open(t, serve(t, readOnly, crowd(120)).URL)
	p.press(`.side a[href$="q=position"]`)
	p.sees(".tally", "150 rows")
	p.press(`[aria-label="Next page"]`)
	p.sees(".pager", "51–100")
	p.keys("\r") // the button has kept the focus
	p.sees(".pager", "101–150")
	p.press(`.results a[href$="=220"]`)
	p.press(`[data-edges="child_of.out"] tbody a`)
	p.sees("h1", "#4 lighthouse")
	p.press(`[data-edges="child_of.in"] [aria-label="Last page"]`)
	p.sees(`[data-edges="child_of.in"] a`, "#220")

	p.reload()
	p.sees(`[data-edges="child_of.in"] a`, "#220")
	p.eval("history.go(-2)")
	p.sees(".pager", "101–150")
	p.sees("#query", "position")
	p.eval("history.forward()")
	p.sees("h1", "#220")
	p.keys("gtern\r")
	p.sees("h1", "#9 tern")
	p.keys("nobody\r")
	p.sees(".problem", `no entity is named "nobody"`)
}

func browseOddValues(t *testing.T, b browser) {
	p := b.open(t, serve(t, readOnly, oddities).URL+"#query?q=odd")
	for _, view := range []string{".results", ".fields"} {
		for _, text := range []string{
			"-9223372036854775807", "18446744073709551615", `{"n":9007199254740993}`, "NaN", "#13 ada, #14 bram",
			"<script>alert(1)</script>", "2030-01-02T03:04:05.000000006Z",
		} {
			p.sees(view+" td", text)
		}
		p.sees("main", "#"+oddID+" <img src=x onerror=alert(1)>")
		p.lacks("main img, main script, .edit")
		if view == ".results" {
			p.press(`.results a[href$="` + oddID + `"]`)
		}
	}
}

func browseTree(t *testing.T, b browser) {
	p := b.open(t, serve(t, readOnly, crowd(120)).URL+"#tree")
	p.sees(".toolbar", "4 roots")
	p.lacks(`[data-id="2"]`)
	p.press(`[data-id="1"] .twist`)
	p.sees(".node", "lighthouse")
	p.keys(kb.ArrowDown + kb.ArrowDown + kb.ArrowDown + kb.ArrowRight)
	p.press(`[data-id="4"] [aria-label="Last page"]`)
	p.sees(`[data-id="4"] .node`, "#220")
	p.reload()
	p.sees(`[data-id="4"] .node`, "#220")

	p.press(`[data-id="2"] .children`)
	p.sees(".toolbar", "2 childrenof #2 north_pier")
	p.press(`[data-id="6"] .twist`)
	p.sees(".node", "ada")
	p.keys(kb.ArrowDown + kb.ArrowLeft)
	p.focused(`[data-id="6"] > .node a`)
	p.keys(kb.ArrowLeft)
	p.lacks(`[data-id="13"]`)
}

func browsePlot(t *testing.T, b browser) {
	s := serve(t, readOnly, "")
	p := b.open(t, s.URL+"#plot?colour=child_of&q=moored")
	p.sees(".tally", "3 entities")
	p.sees(".legend", "north_piersouth_pier")
	p.sees(`[name="Y"]`, "position.y")

	const picture = `document.querySelector("canvas").toDataURL()`
	p.eval("window.before = " + picture)
	program := s.program()
	program(func(tx *store.Tx) {
		tx.Component("position").Set(tx, 7, store.Record{"x": 18, "y": 43})
		tx.SetName(3, "old_pier")
	})
	p.sees(".legend", "old_pier")
	p.until("%s !== before", picture)
	p.press("canvas")
	p.keys(kb.ArrowRight)
	p.sees(".readout", "#7 position.x = 18, position.y = 43")
	p.keys(kb.ArrowRight + "\r")
	p.sees("h1", "heron")

	program(func(tx *store.Tx) {
		at := tx.Component("position").Of(nil)
		moored := tx.Component("moored").Of(nil)
		for range 41_000 {
			tx.Spawn(at, moored)
		}
	})
	p.press(`.tabs a[href^="#plot"]`)
	p.sees(".tally", "41,003 entities · showing a sample of")
}

func browseEditing(t *testing.T, b browser) {
	s := serve(t, editable, oddities)
	p := b.open(t, s.URL+"#entity?entity=40")
	p.press("#edit-odd-40-small")
	p.keys("300\r")
	p.sees(".editor .problem", "300 does not fit int8")
	p.keys(kb.Backspace + "\r")
	p.focused("#edit-odd-40-small")
	p.press("#edit-odd-40-huge")
	p.keys("18446744073709551614\r")
	p.sees(".fields .value", "18446744073709551614")
	p.press("#edit-odd-40-text")
	p.keys(kb.End + kb.ArrowLeft + "s\r") // the carriage return survives
	p.lacks(".editor")
	p.press("#edit-odd-40-big")
	p.keys("5" + kb.Escape)
	p.lacks(".editor")

	p.keys("gcormorant\r")
	p.press("#edit-allied-8-6-trust")
	p.keys("77\r")
	p.sees(`[data-edges="allied.both"] .value`, "77")
	p.press(`.tabs a[href="#resources"]`)
	p.press("#edit-clock-tide")
	p.keys("ebbing\r")
	p.sees(".fields .value", "ebbing")

	const sql = "SELECT small, huge, big, text = 'line' || char(13, 10) || 'ends', tide, " +
		"(SELECT max(trust) FROM allied) FROM odd, clock WHERE entity = 40"
	if got, want := testkit.Shell(t, s.path, sql), "30|-2|0|1|ebbing|77"; got != want {
		t.Errorf("the shell sees %s, want %s", got, want)
	}
}

func browseFollowing(t *testing.T, b browser) {
	s := serve(t, editable, "")
	game := s.program(store.WriteBehind(time.Millisecond))
	p := b.open(t, s.URL+"#query?q=health")
	p.sees(".tally", "23 rows")
	p.keys("/" + kb.End + ", mo")
	game(func(tx *store.Tx) { tx.Spawn(tx.Component("health").Of(nil), tx.DefineComponent("sunk").Of(nil)) })
	p.sees(".tally", "24 rows")
	p.sees(".side a", "sunk1")
	p.keys("\t\r")
	p.sees(".tally", "3 rows")

	p.press(`.results a[href$="=6"]`)
	p.press("#edit-position-6-x")
	p.keys("12")
	game(func(tx *store.Tx) { tx.Component("position").Set(tx, 6, store.Record{"x": 1, "y": 4321}) })
	p.sees(".fields .value", "4321")
	p.keys("34\r")
	p.sees(".fields .value", "1234")
	game(func(tx *store.Tx) {
		if at, _ := tx.Component("position").Get(tx, 6); at["x"] != 1234.0 || at["y"] != 4321.0 {
			t.Errorf("the game sees %v", at)
		}
	})

	p.press("#edit-health-6-hp")
	p.keys("5")
	game(func(tx *store.Tx) { tx.Component("health").Remove(tx, 6) })
	p.sees(".stray", "no longer on this page")
	p.keys("6\r")
	p.sees(".stray .problem", "no longer there")
	p.sees(".editor textarea", "56")

	testkit.Shell(t, s.path, "DELETE FROM entities WHERE id = 6")
	p.sees(".problem", "entity 6 is not alive")
	s.Close()
	p.sees(".live", "Disconnected")
}

func browseCancel(t *testing.T, b browser) {
	s := serve(t, readOnly, crowd(500))
	p := b.open(t, s.URL+"#query?q="+url.QueryEscape(endless))
	for range 2 {
		p.sees(".progress", "Running…")
		p.press(".progress button")
		p.sees(".progress", "Cancelled")
		s.idle()
		p.press(".progress button")
	}
	p.press(`.side a[href$="q=moored"]`)
	p.sees(".tally", "3 rows")
}

func browseWithToken(t *testing.T, b browser) {
	in := inspect(t, &net.TCPAddr{IP: net.IPv4zero}, inspector.Options{Path: harbor(t, ""), Write: true})
	printed, err := url.Parse(in.URL())
	testkit.Must(t, err)
	server := httptest.NewServer(in)
	t.Cleanup(server.Close)
	p := b.open(t, server.URL+printed.Path+"#resources")
	p.press("#edit-clock-day")
	p.keys("4321\r")
	p.sees(".fields .value", "4321")
}
