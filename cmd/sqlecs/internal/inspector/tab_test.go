package inspector_test

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
)

// patience only ends a test that would hang.
const patience = time.Minute

//go:embed testdata/wait.js
var waitScript string

// A browser has one tab, which tests take in turn: a new one would cost more than most of them.
type browser struct{ ctx context.Context }

func startBrowser(t *testing.T) browser {
	t.Helper()
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(testkit.Program(t, "chromium")), chromedp.WindowSize(1280, 800),
		chromedp.WSURLReadTimeout(patience),
		// A page that is left must hang up, which BackForwardCache prevents. The rest only saves processes, and so time.
		chromedp.Flag("disable-features", "BackForwardCache,SpareRendererForSitePerProcess,RenderDocument,"+
			"WebUIOmniboxPopup,WebUIOmniboxAimPopup"),
		chromedp.Flag("enable-features", "NetworkServiceInProcess2"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium refuses to run as root otherwise
	}
	for _, flag := range []string{
		"headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync", "disable-dev-shm-usage",
		"disable-background-networking", "disable-component-update", "disable-site-isolation-trials",
		"disable-extensions", "no-proxy-server", "incognito",
	} {
		options = append(options, chromedp.Flag(flag, true))
	}
	allocator, release := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(release)
	ctx, quit := chromedp.NewContext(allocator)
	t.Cleanup(quit)
	testkit.Must(t, chromedp.Do(ctx))
	_, err := chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument,
		page.AddScriptToEvaluateOnNewDocumentParams{Source: waitScript})
	testkit.Must(t, err)
	return browser{ctx}
}

// A tab shows the inspector. It fails its test on any exception, and on anything that the content policy blocks.
type tab struct {
	*testing.T
	ctx context.Context
}

func (b browser) open(t *testing.T, url string) tab {
	t.Helper()
	ctx, leave := context.WithCancel(b.ctx)
	messages := chromedp.Console(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for m, err := range messages {
			if err != nil {
				return
			}
			if m.IsException() || m.Type == "error" && m.Source != "network" {
				t.Error("the console says:", m)
			}
		}
	}()
	p := tab{t, ctx}
	t.Cleanup(func() { leave(); <-done })
	t.Cleanup(func() { p.do(chromedp.Navigate("about:blank")) })
	p.load(chromedp.Navigate(url))
	return p
}

// load returns once a new page has its timeline, without which the arrow keys would do nothing.
func (p tab) load(step chromedp.Action[chromedp.Void]) {
	p.Helper()
	p.do(step)
	p.until(`document.querySelector(".timeline .note")?.textContent`)
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	testkit.Must(p, chromedp.Do(ctx, steps...))
}

func (p tab) eval(script string) string {
	p.Helper()
	text, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("String("+script+")"))
	testkit.Must(p, err)
	return text
}

// until waits for a condition in JavaScript.
func (p tab) until(format string, args ...any) {
	p.Helper()
	condition := fmt.Sprintf(format, args...)
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	wait := chromedp.Evaluate[chromedp.Void]("waitFor(() => ("+condition+"))", chromedp.EvalAwaitPromise)
	if _, err := chromedp.Run(ctx, wait); err != nil {
		p.Fatalf("%s: %v\nat %.1000q", condition, err, p.eval("location.hash + '\\n' + document.body.innerText"))
	}
}

// sees waits until an element that matches a selector has some text in it.
func (p tab) sees(selector, text string) {
	p.Helper()
	p.until("[...document.querySelectorAll(%q)].some((e) => (e.value || e.textContent).includes(%q))", selector, text)
}

func (p tab) lacks(selector string) {
	p.Helper()
	p.until("!document.querySelector(%q)", selector)
}

func (p tab) focused(selector string) {
	p.Helper()
	p.until("document.activeElement.matches(%q)", selector)
}

// holds fails unless a condition in JavaScript is true now.
func (p tab) holds(format string, args ...any) {
	p.Helper()
	if condition := fmt.Sprintf(format, args...); p.eval("Boolean("+condition+")") != "true" {
		p.Errorf("%s is false at %s", condition, p.eval("location.hash"))
	}
}

// visit changes the URL's fragment, as a link would.
func (p tab) visit(fragment string) {
	p.Helper()
	p.eval(fmt.Sprintf("location.hash = %q", fragment))
}

func (p tab) reload() {
	p.Helper()
	p.load(chromedp.Reload())
}

// choose picks an option of the list that has a name.
func (p tab) choose(name, value string) {
	p.Helper()
	list := fmt.Sprintf("document.querySelector('select[name=%q]')", name)
	p.until("[...%s?.options ?? []].some((option) => option.value === %q)", list, value)
	p.eval(fmt.Sprintf("(%s.value = %q, %[1]s.dispatchEvent(new Event('change')))", list, value))
}

// resize makes the window narrow until the test ends.
func (p tab) resize(width, height int64) {
	p.Helper()
	p.do(chromedp.EmulateViewport(width, height))
	p.Cleanup(func() { p.do(chromedp.EmulateViewport(1280, 800)) })
}

// drag presses the mouse on an element, moves it, and lets go. Each place is a share of the element's width.
func (p tab) drag(selector string, places ...float64) {
	p.Helper()
	p.until("document.querySelector(%q)", selector)
	box, err := chromedp.Run(p.ctx, chromedp.Evaluate[struct{ X, Y, Width, Height float64 }](
		fmt.Sprintf("document.querySelector(%q).getBoundingClientRect().toJSON()", selector)))
	testkit.Must(p, err)
	mouse := func(kind input.DispatchMouseEventType, place float64) {
		_, err := chromedp.Call(p.ctx, input.DispatchMouseEvent, input.DispatchMouseEventParams{
			Type: kind, X: box.X + place*box.Width, Y: box.Y + box.Height/2, Button: "left", ClickCount: 1,
		})
		testkit.Must(p, err)
	}
	mouse("mousePressed", places[0])
	for _, place := range places[1:] {
		mouse("mouseMoved", place)
	}
	mouse("mouseReleased", places[len(places)-1])
}

// press activates an element as the keyboard does.
func (p tab) press(selector string) {
	p.Helper()
	p.until("(document.querySelector(%q)?.focus(), document.activeElement.matches(%[1]q))", selector)
	p.keys("\r")
}

// keys types as a keyboard does. Unlike chromedp.KeyEvent, it lets a key's handler keep the character out.
// It sends no key's release, which the page ignores.
func (p tab) keys(keys string) {
	p.Helper()
	for _, r := range keys {
		events := kb.Encode(r)
		down := *events[0]
		down.Text = events[1].Text
		_, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, down)
		testkit.Must(p, err)
	}
}
