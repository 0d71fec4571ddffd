package inspector_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/sqlecs/sqlecs/store"
)

func browseTimeline(t *testing.T, b browser) {
	s := serve(t, editable, "").withPast()
	p := b.open(t, s.URL+"#entity?entity=6")
	p.sees(".moment", "3 snapshots")
	p.sees(".value", "77Edit")
	p.keys(kb.ArrowLeft)
	p.sees(".past .moment", "Past: wednesday")
	p.sees(".value", "120")
	p.lacks(".edit, .save")
	p.drag("#time", 0.66, 0.3, 0.01)
	p.sees(".value", "180")
	p.sees(`[data-edges="child_of.out"]`, "north_pier")
	p.until(`location.hash.includes("at=monday")`)
	p.reload()
	p.sees(".value", "180")

	// Every link and every view stays at the same point.
	p.press(`.side a[href$="q=health"]`)
	p.sees(".results", "puffin")
	p.press(`.tabs a[href^="#tree"]`)
	p.press(`[data-id="1"] .twist`)
	p.sees(`[data-id="2"] .children`, "2")
	p.press(`.tabs a[href^="#resources"]`)
	p.sees(".value", "12")
	p.keys(kb.ArrowRight)
	p.sees(".value", "13")
	p.press(".brand")
	p.sees(".figures", "Entities2")
	p.keys(kb.ArrowLeft)
	p.sees(".figures", "Entities30")
	p.sees(".side", "All entities30")

	s.program()(func(tx *store.Tx) { tx.DropSnapshot("monday") })
	p.sees(".problem", "no snapshot named “monday”")
	p.lacks(".figures")
	p.press(".now")
	p.sees(".figures", "Entities")
	p.lacks(".past")
}

func browsePlay(t *testing.T, b browser) {
	p := b.open(t, serve(t, readOnly, "").withPast().URL+"#plot?colour=-&q=health")
	p.sees(".tally", "entities")
	p.sees(".moment", "Now")
	// Note the last picture of each stop. Every drawing of the page sets an attribute of main.
	p.eval(`(window.pictures = new Map(), new MutationObserver(() => pictures.set(
		document.querySelector(".moment strong").textContent, document.querySelector("canvas").toDataURL(),
	)).observe(document.querySelector("main"), { attributes: true }))`)
	p.press(`[aria-label="Play"]`)
	p.until(`pictures.has("Past: monday")`)
	p.sees(".moment", "Now")
	p.holds(`[...pictures.keys()].filter((stop) => stop !== "Now").join() === "Past: monday,Past: tuesday,Past: wednesday"`)
	p.holds(`pictures.get("Past: monday") !== pictures.get("Past: tuesday")`)
	p.until(`document.querySelector('[aria-label="Play"]') && !location.hash.includes("at=")`)
}

func browseChanges(t *testing.T, b browser) {
	s := serve(t, readOnly, "").withPast()
	p := b.open(t, s.URL+"#changes")
	p.sees(".counts tr", "health010")
	p.press(`.counts a[href*="type=health"]`)
	p.sees(".changes tbody", "changed health #6 albatrosshp12077")
	s.shell("UPDATE health SET hp = 76 WHERE entity = 6", "")
	p.sees(".changes .new", "76")

	p.keys(kb.ArrowLeft + kb.ArrowLeft) // the old side follows
	p.sees(".changes thead", "Old: mondayNew: tuesday")
	p.sees(".changes tbody", "hp180120")
	p.choose("From", "wednesday")
	p.press(`.counts a[href*="type=entities"][href*="only=removed"]`)
	p.sees(".changes tbody", "removed entities #31 skua")
	p.press(".changes a") // it leads to where the entity was alive
	p.sees("h1", "skua")
	p.sees(".moment", "wednesday")
}

func browseCharts(t *testing.T, b browser) {
	s := serve(t, editable, strings.ReplaceAll(oddities, oddID, "41")).withPast()
	s.shell("UPDATE odd SET big = big + 1, real = 2.5 WHERE entity = 41", "")
	p := b.open(t, s.URL+"#entity?entity=6")
	const hp = `[data-field="health.hp"]`
	p.sees(hp, "77 to 180")
	p.holds(`/^M0 0h0L1 0\.58\d*L2 0\.58\d*L3 1$/.test(document.querySelector('%s .line').getAttribute("d"))`, hp)
	p.keys("p")
	p.drag(hp+" svg", 0.3)
	p.sees(".moment", "tuesday")
	p.holds(`document.querySelector('[aria-label="Play"]')`) // the click has stopped it

	p.visit("entity?entity=41")
	p.sees(`[data-field="odd.big"]`, "-9,223,372,036,854,775,807 to -9,223,372,036,854,775,806")
	p.sees(`[data-field="odd.huge"]`, "constant")
	p.sees(`[data-field="odd.real"]`, "2.5 or NaN")

	p.visit("resources")
	p.sees(`[data-field="clock.day"]`, "12 to 15")
	p.lacks(`[data-field="clock.tide"]`)

	// The page of an entity that has died leads to where it was alive, and so does its revert.
	p.visit("entity?entity=10")
	p.sees(".notice", "not alive")
	p.sees(hp, "8 or no value")
	p.sees(".alive", "monday")
	p.press(".revert")
	p.sees("dialog tbody", "added entities #10 puffin")
	p.press("dialog .cancel")
	p.press(".alive a")
	p.sees(".past h1", "#10 puffin")
}

func browseSaveAndRevert(t *testing.T, b browser) {
	s := serve(t, editable, "").withPast()
	p := b.open(t, s.URL+"#entity?entity=6")
	p.press(".save")
	p.keys("monday\r")
	p.sees("dialog .problem", "already a snapshot")
	p.keys("2\r")
	p.sees(".moment", "4 snapshots")
	p.lacks("dialog[open]")

	p.press(".revert")
	p.sees("dialog", "Nothing would change")
	p.choose("To the snapshot", "monday")
	p.sees("dialog tbody", "changed health #6 albatrosshp77180")
	p.sees("dialog tbody", "added child_of #6 albatross → #2 north_pier")
	p.press("dialog .cancel")
	s.shell("SELECT hp FROM health WHERE entity = 6", "77")

	p.visit("entity?entity=6&at=monday")
	p.sees(".past .value", "180")
	p.press(".revert")
	p.sees("dialog tbody", "hp77180")
	s.shell("DELETE FROM moored WHERE entity = 6", "")
	p.press("dialog .primary")
	p.sees("dialog .problem", "the world has changed")
	p.sees("dialog tbody", "added moored")
	p.press("dialog .primary")
	p.sees("dialog", "The snapshot undo-")
	p.keys("\r")
	p.sees(".value", "180Edit")
	s.shell("SELECT hp, day FROM health JOIN moored USING (entity), clock WHERE entity = 6", "180|15")
}

// browseOddPast puts markup into every text that history shows.
func browseOddPast(t *testing.T, b browser) {
	const name = `<img src=x> & "a"=#?%`
	s := serve(t, editable, oddities)
	s.program()(func(tx *store.Tx) { tx.SaveSnapshot(name) })
	s.shell("UPDATE odd SET text = '<img src=y>', big = 9223372036854775807 WHERE entity = "+oddID, "")
	p := b.open(t, s.URL+"#changes?type=odd")
	for _, view := range []string{"main", "dialog"} {
		for _, text := range []string{
			name, "<img src=x onerror=alert(1)>", "<script>alert(1)</script>", "<img src=y>", "-9223372036854775807",
		} {
			p.sees(view, text)
		}
		p.lacks("main img, .timeline img, dialog img, body script")
		if view == "main" {
			p.visit("entity?entity=" + oddID + "&at=" + url.QueryEscape(name))
			p.sees(".moment", name)
			p.press(".revert")
		}
	}
}
