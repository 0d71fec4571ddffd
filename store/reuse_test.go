package store_test

import (
	"iter"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

func (w *town) coats(tx *store.Tx) (coats []int64) {
	for _, row := range query.New1(query.Read(w.paint)).All(tx) {
		coats = append(coats, *row.Get())
	}
	return coats
}

// holdView begins a View, and returns a function that runs f in it and ends it.
func (w *town) holdView(f func(*store.Tx)) (end func()) {
	resume, end := iter.Pull(func(pause func(struct{}) bool) {
		mustRead(w.t, w.World, func(tx *store.Tx) {
			pause(struct{}{})
			f(tx)
		})
	})
	resume()
	return end
}

// Ticks reuse the memory of versions that have gone. That must never show in one that is still held, nor in the file.
func TestVersionsThatEndInAnyOrderStayAsTheyWere(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a collection would take the memory away
	inEachMode(t, func(t *testing.T, w *town) {
		random := rand.New(rand.NewPCG(1, 2))
		coats := slices.Repeat([]int64{7}, houses)
		var held []func() // each checks a version, and ends it
		var flushes sync.WaitGroup
		defer flushes.Wait()
		for range 150 {
			first, last := random.IntN(houses), random.IntN(2*houses)
			coat := random.Int64N(3) // few, so that a commit which compared with reused memory would miss some
			w.write(func(tx *store.Tx) {
				for e, row := range query.New1(query.Mut(w.paint)).All(tx) {
					if i := int(e - 1); first <= i && i <= last {
						*row.Get() = coat
						coats[i] = coat
					}
				}
			})
			want := slices.Clone(coats)
			check := func(tx *store.Tx) { worldtest.Equal(t, slices.Equal(w.coats(tx), want), true) }
			checkBySQL := func(tx *store.Tx) { // under write-behind, this saves a version that is not the newest
				var got []int64
				testkit.Must(t, tx.SQL().SelectContext(t.Context(), &got, "SELECT value FROM paint ORDER BY entity"))
				worldtest.Equal(t, slices.Equal(got, want), true)
			}
			switch chance := random.IntN(20); {
			case chance < 10:
				s := takeSnapshot(t, w.World)
				held = append(held, func() {
					mustRead(t, s, check)
					testkit.Must(t, s.Close())
				})
			case chance < 13:
				held = append(held, w.holdView(check))
			case chance < 16:
				held = append(held, w.holdView(checkBySQL))
			case chance < 19:
				flushes.Go(func() { worldtest.Equal(t, w.Sync(t.Context()), nil) })
				time.Sleep(time.Microsecond) // so that the flush begins before the next tick
			case w.path != "":
				testkit.Shell(t, w.path, "UPDATE brick SET height = -height WHERE entity = 1")
			}
			for len(held) > 1+random.IntN(10) {
				i := random.IntN(len(held))
				held[i]()
				held = slices.Delete(held, i, i+1)
			}
		}
		for _, end := range held {
			end()
		}
	})
}

// A tripwire calls onNextSave, once, when it is next encoded.
type tripwire struct{ text string }

var onNextSave func()

func (w tripwire) MarshalText() ([]byte, error) {
	if f := onNextSave; f != nil {
		onNextSave = nil
		f()
	}
	return []byte(w.text), nil
}

func (w *tripwire) UnmarshalText(text []byte) error {
	w.text = string(text)
	return nil
}

// The next flush compares with the version that this one saves. So the memory of that version must not be reused, even
// if a tick has replaced it before the flush ends.
func TestATickDuringAFlushLosesNoLaterWrite(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a collection would take the memory away
	s := schema.New()
	paint := store.Define[int64](s, "paint")
	wire := store.Define[struct{ Wire tripwire }](s, "wire")
	w := worldtest.Open(t, s, store.WriteBehind(time.Hour))
	repaint := func(coat int64) {
		w.Write(func(tx *store.Tx) {
			for _, row := range query.New1(query.Mut(paint)).All(tx) {
				*row.Get() = coat
			}
		})
	}
	w.Write(func(tx *store.Tx) {
		tx.Spawn(wire.Of(struct{ Wire tripwire }{}))
		for range houses {
			tx.Spawn(paint.Of(0))
		}
	})
	repaint(1)
	onNextSave = func() { repaint(2) }
	testkit.Must(t, w.Sync(t.Context()))
	worldtest.Equal(t, onNextSave == nil, true)

	takeSnapshot(t, w.World) // so that the next tick frees no memory of its own
	repaint(3)
	repaint(4)
	testkit.Must(t, w.Sync(t.Context()))
	worldtest.Equal(t, testkit.Shell(t, w.Path, "SELECT DISTINCT value FROM paint"), "4")
}
