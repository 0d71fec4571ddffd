package inspector_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

// inSight is a condition for p.until: the element of a selector can be seen at its centre.
const inSight = `((el) => {
	const box = el?.getBoundingClientRect();
	return box && box.left >= 0 && box.right <= innerWidth &&
		el.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
})(document.querySelector(%q))`

func browseRenamedAndDeleted(t *testing.T, b browser) {
	s := serve(t, editable, oddities)
	p := b.open(t, s.URL)
	p.resize(800, 300)
	p.sees(".types", "health")
	p.keys("g  tern \r")
	p.sees("h1", "#9 tern")
	s.shell("UPDATE entities SET name = 'sea swallow' WHERE id = 9; UPDATE health SET hp = 4321 WHERE entity = 9;"+
		"UPDATE entities SET name = 'tern' WHERE id = 7", "")
	p.sees("h1", "#9 sea swallow")
	p.sees(".value", "4321")

	p.eval(`document.querySelector("main").scrollTop = 1000`)
	s.shell("DELETE FROM entities WHERE id = 9", "")
	p.sees(".notice", "entity 9 is not alive")
	p.until(inSight, ".notice")
	p.lacks(".edit")

	p.visit("tree?relation=child_of&root=albatross")
	p.sees(".node", "ada")
	p.until(`location.hash.includes("root=6")`)
	s.shell("DELETE FROM entities WHERE id = 6", "")
	p.sees(".notice", "entity 6 is not alive")
	p.lacks(".node")

	p.visit("entity?entity=" + oddID) // whose crew went down with the albatross
	p.sees(".value a[data-gone]", "#13")
}

func browseLocked(t *testing.T, b browser) {
	s := serve(t, editable, "")
	p := b.open(t, s.URL+"#entity?entity=6")
	unlock := s.lock()
	p.press("#edit-health-6-hp")
	p.keys("1\r")
	p.sees(".editor", "Saving…")
	<-s.started
	p.press(".editor .cancel")
	s.idle()
	unlock()
	s.shell("SELECT hp FROM health WHERE entity = 6", "180")

	// A save that fails says so, wherever the user has gone meanwhile.
	s.holdWrites(func() {
		p.press("#edit-health-6-hp")
		p.keys("2\r")
		p.press("#edit-position-6-x")
		p.press(`.tabs a[href="#resources"]`)
		p.press("#edit-clock-day")
		s.shell("DELETE FROM health WHERE entity = 6", "")
	})
	p.sees(".stray .problem", "no longer there")
	p.focused(`[aria-label="clock.day"]`)
}

func browseOpenForms(t *testing.T, b browser) {
	s := serve(t, editable, oddities+crowd(120))
	s.shell("INSERT INTO allied (source, target, trust) SELECT 6, id, 1 FROM entities WHERE id BETWEEN 101 AND 220", "")
	p := b.open(t, s.URL+"#entity?entity=6")
	p.press("#edit-allied-6-8-trust")
	p.keys("42")
	p.press(`[data-edges="allied.both"] [aria-label="Next page"]`)
	p.sees(".stray textarea", "42")
	p.press(`[data-edges="allied.both"] [aria-label="First page"]`)
	p.press(`[data-edges="allied.both"] textarea`)
	p.lacks(".editor")
	s.shell("SELECT trust FROM allied WHERE source = 6 AND target = 8", "42")

	p.visit("entity?entity=40")
	p.press("#edit-odd-40-maybe")
	p.keys("\r")
	p.lacks(".editor")
	s.shell("SELECT quote(maybe) FROM odd WHERE entity = 40", "NULL")
	p.press("#edit-odd-40-maybe")
	p.keys("a" + kb.Backspace + "\r")
	p.lacks(".editor")
	s.shell("SELECT quote(maybe) FROM odd WHERE entity = 40", "''")
}

func browseNarrow(t *testing.T, b browser) {
	long := strings.Repeat("long_", 11) + "name"
	s := serve(t, editable, fmt.Sprintf(`{"component":%q,"fields":[{"name":%[1]q,"type":"string"}]}
{"entity":40,"name":%[1]q,"components":{%[1]q:{%[1]q:"a few short words"}}}`, long)).withPast()
	p := b.open(t, s.URL+"#entity?entity=40")
	p.resize(320, 568)
	p.sees(".value", "a few short words")
	p.holds(`document.querySelector(".value > span").offsetHeight <= 40`)
	p.until(inSight, ".edit")
	p.press(".edit")
	p.keys("x")

	p.visit("query?q=position&sql=on")
	p.until(inSight, ".stray")
	p.press(".stray .cancel")
	p.sees("pre", "SELECT")
	p.holds(`document.querySelector("#results").offsetHeight > 5 * document.querySelector("tbody tr").offsetHeight`)

	for view, content := range map[string]string{
		"": ".types", "query?q=" + long: ".results", "tree?open=1.2": ".node .entity", "plot": ".legend span",
		"resources": ".chart", "changes?from=monday": ".changes", "entity?entity=6&at=monday": ".chart",
	} {
		p.visit(view)
		p.until("document.querySelector(%q)", content)
		p.holds(`["html", "main"].map((s) => document.querySelector(s)).every((el) => el.scrollWidth <= el.clientWidth)`)
		p.until(inSight, "#time")
	}
}

func browseSpots(t *testing.T, b browser) {
	p := b.open(t, serve(t, readOnly, crowd(120)).URL)
	for view, scroller := range map[string]string{"query?q=position&skip=50": ".scroll", "tree?root=4": ".tree"} {
		const link = `main a[href$="entity=145"]`
		top := fmt.Sprintf("document.querySelector(%q)?.scrollTop", scroller)
		p.visit(view)
		p.until("document.querySelector(%q)?.focus() ?? %s > 0", link, top)
		before := p.eval(top)
		p.keys("\r")
		p.sees("h1", "#145")
		p.eval("history.back()")
		p.focused(link)
		p.until("%s === %s", top, before)
		p.reload()
		p.focused(link)
		p.until("%s === %s", top, before)
	}

	p.visit("tree?root=210")
	p.press(".up")
	p.sees(".pager", "101–")
	p.focused(`[data-id="210"] a`)
	p.until(inSight, `[data-id="210"] a`)
}

func browseCompletion(t *testing.T, b browser) {
	p := b.open(t, serve(t, readOnly, `{"entity":40,"name":"north gate"}`).URL+"#query")
	p.sees(".tally", "31 rows")
	p.keys("/posit")
	p.keys("on" + kb.ArrowLeft + kb.ArrowLeft + "i\t")
	p.holds(`document.querySelector("#query").value === "position"`)

	p.keys(", child_of(0, @norht_pier)\r")
	p.sees(".problem", `did you mean "north_pier"?`)
	p.until(`document.querySelector("mark").textContent === "@norht_pier"`)
	p.keys(strings.Repeat(kb.ArrowLeft, 6) + strings.Repeat(kb.Backspace, 2))
	p.sees(".offers", `"north gate"entitynorth_pier`)
	p.keys(kb.ArrowDown + kb.ArrowDown + "\t\r")
	p.sees("#query", "position, child_of(0, @north_pier)")
	p.sees(".tally", "2 rows")

	// The bar is the caret.
	for text, want := range map[string]string{
		"child_of|":                                   "child_of child_of+ child_of*",
		"health, ?al|":                                "allied health",
		"!(allied(0, 1), he|":                         "health",
		"(moored | (ca|":                              "cargo",
		"allied(0, 2), 0 != |":                        "1 2 @ #",
		"0|":                                          "0 != 1",
		"0 < @\"north g|ate\"":                        `"north gate"`,
		"child_of*(0, 1) |":                           "nearest",
		"child_of+(0, 1) nearest p|":                  "position",
		"child_of+ nearest health |":                  "down up",
		"health(0).hp de|":                            "desc",
		"allied.trust a|":                             "asc",
		"position(0) |":                               "within",
		"position(0)[x, |":                            "x y",
		"position(0) within 2.5 |":                    "of",
		"position(0)[x, y] within 5 of (1, 2) |":      "wrap",
		"position within 5 of 1 wrap (100, 100), mo|": "moored",
		`cargo.goods = "a, he|`:                       "",
		"child_of(0, |":                               "",
	} {
		caret := strings.LastIndex(text, "|")
		if got := p.offers(text[:caret]+text[caret+1:], caret); got != want {
			t.Errorf("at %s the offers are %q, want %q", text, got, want)
		}
	}
}

// offers returns the words that complete a text at a caret.
func (p tab) offers(text string, caret int) string {
	p.Helper()
	p.eval(fmt.Sprintf(`(async () => {
		window.offered = undefined;
		const { complete } = await import("./completion.js");
		const { types } = await (await fetch("api/world")).json();
		window.offered = complete(%q, %d, types, () => ["north gate", "tern"]).offers;
	})()`, text, caret))
	p.until("Array.isArray(window.offered)")
	return p.eval(`window.offered.map(({ word }) => word).join(" ")`)
}

func browseColours(t *testing.T, b browser) {
	// Entities 1 to 12 own 1 to 12 dots.
	world := `{"component":"dot","fields":[{"name":"x","type":"int32"},{"name":"y","type":"int32"},` +
		`{"name":"owner","type":"entity"},{"name":"shown","type":"bool"}]}` + "\n"
	var dots strings.Builder
	for owner := 1; owner <= 12; owner++ {
		for i := range owner {
			fmt.Fprintf(&dots, `{"components":{"dot":{"x":%d,"y":%d,"owner":%d,"shown":true}}}`+"\n", owner, i, owner)
		}
	}
	s := serve(t, readOnly, world+dots.String())
	s.shell("UPDATE entities SET name = iif(id IN (9, 10), NULL, 'owner ' || id) WHERE id <= 12", "")
	p := b.open(t, s.URL+"#plot?x=dot.x&y=dot.y")
	p.sees(`[name="Colour"]`, "dot.owner")
	p.sees(".legend", "#9#10owner 5owner 6owner 7owner 8owner 11owner 12other")
}

func browseHeader(t *testing.T, b browser) {
	s := serve(t, readOnly, "")
	p := b.open(t, s.URL)
	p.sees(".types", "health")
	p.keys("gcorm")
	p.sees("#found option", "cormorant")
	p.keys("orent\r")
	p.sees(".problem", `did you mean "cormorant"?`)

	s.down.Store(true)
	p.sees(".live", "Disconnected")
	p.press(".live")
	s.down.Store(false)
	p.sees(".live", "Live")
	p.press(".live")
	p.sees(".live", "Paused")
}
