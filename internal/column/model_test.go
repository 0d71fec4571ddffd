package column

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/layout"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// The model test does the same random things to a tree and to a map. It stands in for the world: it begins and ends
// writers, holds old versions, saves to a real table, and edits that table behind the tree's back.

type (
	flatRow struct{ N int64 }
	textRow struct {
		N    int64
		Text string
	}
)

// A rowKey names a row, or with a second end an edge.
type rowKey struct{ from, to Entity }

func compareRowKeys(a, b rowKey) int {
	return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to))
}

type modelRow struct {
	n              int64
	added, changed Tick
}

// A version is a tree, and the rows that it must have.
type version struct {
	tree Tree
	rows map[rowKey]modelRow
	gen  Gen
	tick Tick
}

// A heldVersion is read as a View would read it, through a read transaction of its own.
type heldVersion struct {
	version
	access *Access
	conn   *sqlite.Conn
	floor  Gen
}

// spreads are the ways in which ids may lie. Each gives the id of a number below some thousands.
var spreads = map[string]func(i Entity) Entity{
	"dense":     func(i Entity) Entity { return 1 + i },
	"aged":      func(i Entity) Entity { return 1 + i*200 + i*i%199 },
	"clustered": func(i Entity) Entity { return 1 + (i/90)*(i/90)<<21 + i%90 },
	"vast":      func(i Entity) Entity { return value.MaxEntity - i*(value.MaxEntity/5000) },
	"geometric": func(i Entity) Entity { return 1<<(i%53) + i/53 },
}

// irregularSpread returns a random spread of some ids. They lie in clusters of any size and density, with gaps of any
// width between them. Regular spreads alone would miss most of the ways in which spans can meet.
func irregularSpread(random *rand.Rand, n int) func(Entity) Entity {
	widestGap := 10 + random.IntN(24) // in bits
	var ids []Entity
	for next := Entity(1); len(ids) < n; {
		next += Entity(random.Int64N(1 << (widestGap - random.IntN(4))))
		widestStep := int64(1) << random.IntN(1+random.IntN(widestGap))
		for range 1 + random.IntN(1+random.IntN(n/2)) {
			ids = append(ids, next)
			next += 1 + Entity(random.Int64N(widestStep))
		}
	}
	return func(i Entity) Entity { return ids[i] }
}

func shapeOf[T any](t *testing.T, kind schema.Kind, maxRows int) *Shape {
	def := schema.Describe(kind, "thing", reflect.TypeFor[T]())
	stored, err := catalog.New(0, def)
	testkit.Must(t, err)
	l, err := layout.New(&stored.Type, def)
	testkit.Must(t, err)
	s := RowsOf(l)
	s.maxRows = maxRows
	return s
}

func TestTreeAgainstAMap(t *testing.T) {
	var stream uint64
	const irregularTrials = 20
	for _, spread := range append(slices.Sorted(maps.Keys(spreads)), slices.Repeat([]string{"irregular"}, irregularTrials)...) {
		for _, kind := range []string{"flat", "text", "edges"} {
			stream++
			for seed := range uint64(testkit.Seeds()) {
				random := rand.New(rand.NewPCG(seed, stream))
				limited := (seed+stream)%2 == 0
				t.Run(fmt.Sprint(spread, "/", kind, "/", seed), func(t *testing.T) {
					t.Parallel()
					newTrial(t, random, spread, kind, limited).play(20)
				})
			}
		}
	}
}

// A trial is one run of the model test.
type trial struct {
	*testing.T
	*rand.Rand
	spread     func(Entity) Entity
	population int // how many ids there are to choose from
	maxDepth   int
	path       string
	conn       *sqlite.Conn
	cache      Cache
	pool       *Pool

	access *Access // of the present writer
	live   version
	saved  version   // what the table has
	frozen []version // by the present writer
	held   []heldVersion
}

func newTrial(t *testing.T, random *rand.Rand, spread, kind string, limited bool) *trial {
	tr := &trial{T: t, Rand: random, spread: spreads[spread], path: filepath.Join(t.TempDir(), "table.db")}
	maxRows := []int{1, 4, 16, 32, MaxRows, MaxRows}[tr.IntN(6)]
	tr.population = min(100+20*maxRows, 900)
	if spread == "irregular" {
		tr.spread = irregularSpread(random, tr.population)
	}
	tr.maxDepth = maxDepth(spread)
	shape := shapeOf[flatRow](t, schema.Component, maxRows)
	columns := "entity INTEGER PRIMARY KEY, n, _added, _changed"
	switch kind {
	case "text":
		shape = shapeOf[textRow](t, schema.Component, maxRows)
		columns = "entity INTEGER PRIMARY KEY, n, text, _added, _changed"
	case "edges":
		shape = shapeOf[flatRow](t, schema.Relation, maxRows)
		columns = "source INTEGER, target INTEGER, n, _added, _changed, PRIMARY KEY (source, target)"
	}
	testkit.Must(t, os.WriteFile(tr.path, nil, 0o600))
	tr.conn = tr.connect()
	tr.exec("PRAGMA journal_mode = WAL")
	tr.exec("PRAGMA synchronous = OFF")
	tr.exec("CREATE TABLE thing (" + columns + ")")
	if limited {
		tr.cache.SetLimit(64<<10, tr.floor)
	} else {
		tr.pool = new(Pool)
	}
	t.Cleanup(tr.cache.Close)
	tr.live = version{tree: Cold(shape), rows: map[rowKey]modelRow{}}
	tr.saved = tr.live.clone()
	return tr
}

func (v version) clone() version {
	v.rows = maps.Clone(v.rows)
	return v
}

func (tr *trial) connect() *sqlite.Conn {
	conn, err := sqlite.Open(tr.Context(), tr.path, sqlite.ReadWrite)
	testkit.Must(tr.T, err)
	tr.Cleanup(func() { _ = conn.Close() })
	return conn
}

func (tr *trial) exec(sql string, args ...value.Value) {
	testkit.Must(tr.T, tr.conn.Exec(sql, args...))
}

func (tr *trial) oneIn(n int) bool { return tr.IntN(n) == 0 }

func (tr *trial) floor() Gen {
	floor := tr.saved.gen
	for _, h := range tr.held {
		floor = min(floor, h.floor)
	}
	return floor
}

// A testOwner reads through one connection, and ends the test at any failure.
type testOwner struct {
	*trial
	conn *sqlite.Conn
}

func (o testOwner) Read(read func(*sqlite.Conn) error) error { return read(o.conn) }
func (o testOwner) Fail(err error)                           { o.Fatal(err) }
func (o testOwner) Abort(err error)                          { o.Fatal(err) }

func (o testOwner) Trees() iter.Seq[Tree] {
	trees := []Tree{o.saved.tree}
	if o.conn == o.trial.conn {
		trees = append(trees, o.live.tree)
		for _, v := range o.frozen {
			trees = append(trees, v.tree)
		}
	}
	for _, h := range o.held {
		trees = append(trees, h.tree)
	}
	return slices.Values(trees)
}

func (tr *trial) play(writers int) {
	for range writers {
		tr.write()
		if tr.oneIn(3) {
			tr.save()
		}
		if tr.oneIn(5) {
			tr.editOutside()
		}
		if tr.oneIn(3) {
			tr.holdOrRelease()
		}
	}
	tr.save()
	tr.verify(tr.access, &tr.live)
	cold := version{tree: Cold(tr.live.tree.Shape), rows: tr.live.rows}
	tr.verify(tr.access, &cold)
}

func (tr *trial) begin() {
	tr.access = &Access{Owner: testOwner{tr, tr.conn}, Cache: &tr.cache, Pool: tr.pool, Now: tr.live.tick + 1}
	tr.live.gen = tr.access.Freeze()
}

// end publishes the live version, and frees what no other holds.
func (tr *trial) end() {
	tr.live.gen = tr.access.Freeze()
	tr.live.tick = tr.access.Now
	if tr.pool != nil {
		var newestHeld Gen
		for _, h := range tr.held {
			newestHeld = max(newestHeld, h.gen)
		}
		tr.pool.Recycle(tr.access.TakeRetired(tr.saved.gen), newestHeld)
	}
	tr.access = &Access{Owner: testOwner{tr, tr.conn}, Cache: &tr.cache}
}

func (tr *trial) write() {
	tr.begin()
	tr.nest()
	tr.end()
	tr.checkStructure(&tr.live.tree)
	if tr.oneIn(3) { // to look every time would leave nothing cold, and no holes
		tr.verify(tr.access, &tr.live)
	}
}

// nest freezes the live version, as a loop or a Try does, and writes on. It then keeps the writes or goes back.
func (tr *trial) nest() {
	a := tr.access
	outer := tr.live.gen
	if n := len(tr.frozen); n > 0 {
		outer = tr.frozen[n-1].gen
	}
	before := tr.live.clone()
	before.gen = a.Freeze()
	tr.frozen = append(tr.frozen, before)
	for range 1 + tr.IntN(5) {
		tr.step()
	}
	if tr.oneIn(4) {
		tr.verify(a, &before)
	}
	if before.tree.membership == tr.live.tree.membership && !slices.Equal(before.keys(), tr.live.keys()) {
		tr.Fatal("rows came or went, and the membership stayed")
	}
	tr.frozen = tr.frozen[:len(tr.frozen)-1]
	if tr.oneIn(6) {
		tr.live.tree = before.tree
		tr.live.rows = before.rows
		a.ForgetRetired()
	}
	a.Thaw(outer)
}

func (tr *trial) step() {
	steps := []func(){tr.put, tr.put, tr.remove, tr.fill, tr.store}
	if tr.live.tree.Shape.Links {
		steps = []func(){tr.link, tr.link, tr.unlink, tr.remove}
	}
	switch {
	case tr.oneIn(40):
		tr.convert()
	case tr.oneIn(20):
		tr.live.tree.Rewrite(tr.access, tr.someRange())
	case tr.oneIn(5) && len(tr.frozen) < 3:
		tr.nest()
	case tr.oneIn(6):
		tr.access.Now++
	default:
		steps[tr.IntN(len(steps))]()
	}
}

// someIDs returns rising ids: a few or many, which are neighbours or have others between them.
func (tr *trial) someIDs() []Entity {
	n := []int{1, 3, 40, tr.population / 4, tr.population}[tr.IntN(5)]
	first := tr.IntN(tr.population - n + 1)
	percent := []int{100, 100, 95, 50, 10}[tr.IntN(5)]
	ids := []Entity{tr.spread(Entity(first))}
	for i := range n {
		if tr.IntN(100) < percent {
			ids = append(ids, tr.spread(Entity(first+i)))
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// inSomeOrder returns ids rising, falling or shuffled.
func (tr *trial) inSomeOrder(ids []Entity) []Entity {
	switch order := tr.IntN(3); {
	case order == 0:
		slices.Reverse(ids)
	case order == 1 && (len(ids) < 100 || !tr.cache.Limited()): // under the limit, each may cost a load and a spill
		tr.Shuffle(len(ids), reflect.Swapper(ids))
	}
	return ids
}

func (tr *trial) someRange() Range {
	ids := tr.someIDs()
	return Range{ids[0], ids[len(ids)-1]}
}

// newValue returns a row whose first field is n. If it has text, a few are large enough to make small leaves.
func (tr *trial) newValue(n int64) raw.Ptr {
	if tr.live.tree.Shape.Fields.Flat {
		return raw.Of(&flatRow{n})
	}
	return raw.Of(&textRow{n, textOf(n)})
}

func textOf(n int64) string {
	if n == 0 {
		return fmt.Sprintf("%9000d", n)
	}
	return fmt.Sprint(n)
}

// wrote notes a write in the model.
func (tr *trial) wrote(k rowKey, n int64) modelRow {
	row, had := tr.live.rows[k]
	if !had {
		row.added = tr.access.Now
	}
	row.n = n
	row.changed = tr.access.Now
	tr.live.rows[k] = row
	return row
}

func (tr *trial) put() {
	a, tree := tr.access, &tr.live.tree
	for _, e := range tr.inSomeOrder(tr.someIDs()) {
		n := tr.Int64N(100)
		_, had := tr.live.rows[rowKey{from: e}]
		var row raw.Ptr
		if had && tr.oneIn(2) {
			leaf := tree.Leaf(a, e)
			row = tree.Overwrite(a, e, leaf, leaf.Slot(e))
		} else {
			var added bool
			row, added = tree.Put(a, e)
			if added == had {
				tr.Fatalf("Put(%d) says that added is %v", e, added)
			}
		}
		tree.Shape.Row.Copy(row, tr.newValue(n), 1)
		if a.Cache.Limited() && !tree.Shape.Row.Flat {
			tree.Grew(a, e, tree.Shape.Row.Weight(row))
		}
		tr.wrote(rowKey{from: e}, n)
	}
}

func (tr *trial) remove() {
	ids := tr.someIDs()
	before := len(tr.live.rows)
	maps.DeleteFunc(tr.live.rows, func(k rowKey, _ modelRow) bool {
		_, found := slices.BinarySearch(ids, k.from)
		return found
	})
	removed := false
	if tr.oneIn(2) {
		removed = tr.live.tree.Remove(tr.access, ids)
	} else {
		for _, e := range tr.inSomeOrder(ids) {
			removed = tr.live.tree.RemoveOne(tr.access, e) || removed
		}
	}
	if removed != (len(tr.live.rows) < before) {
		tr.Fatalf("a removal of %d rows reported %v", before-len(tr.live.rows), removed)
	}
}

func (tr *trial) fill() {
	ids, n := tr.someIDs(), 1+tr.Int64N(3)
	want := false
	for _, e := range ids {
		if row, had := tr.live.rows[rowKey{from: e}]; !had || row.n != n {
			tr.wrote(rowKey{from: e}, n)
			want = true
		}
	}
	if got := tr.live.tree.Fill(tr.access, ids, tr.newValue(n)); got != want {
		tr.Fatalf("Fill reported %v", got)
	}
}

// store edits blocks as a loop does. They are the tree's own leaves, or else cut across them.
func (tr *trial) store() {
	a, tree := tr.access, &tr.live.tree
	var blocks []Block
	if tr.oneIn(2) {
		ids := slices.DeleteFunc(tr.someIDs(), func(e Entity) bool { return !tree.Has(a, e) })
		for part := range slices.Chunk(ids, MaxRows) {
			blocks = append(blocks, BlockOf(part))
		}
	}
	for l := range tree.Leaves(a, tr.someRange()) {
		blocks = append(blocks, BlockOf(l.AppendEntities(nil, l.Rows)))
	}
	var buffer Buffer
	for i := range blocks {
		tr.storeBlock(&blocks[i], &buffer)
	}
}

func (tr *trial) storeBlock(b *Block, buffer *Buffer) {
	a, tree := tr.access, &tr.live.tree
	part, mover := tree.Shape.Row.AsHead(), raw.MoverOf[textRow]()
	if tree.Shape.Row.Flat {
		mover = raw.MoverOf[flatRow]()
	}
	if b.Rows.Len() > 1 && tr.oneIn(4) {
		b.Rows.Remove(uint8(tr.IntN(b.Slots())))
	}
	var places Places
	reader := tree.Reader(a)
	if !reader.Locate(b, &places) {
		tr.Fatalf("the block from %d was not found", b.First())
	}
	buffer.Reserve(a, part.Value, places.Len())
	places.Gather(part, mover, buffer.Values())

	ids := b.AppendEntities(nil, b.Rows)
	if tr.oneIn(5) { // the loop breaks
		ids = ids[:1+tr.IntN(len(ids))]
	}
	var changed Bits
	every := 1 + tr.IntN(3)
	for i, e := range ids {
		row := part.At(buffer.Values(), i)
		n := tr.live.rows[rowKey{from: e}].n
		if got := *raw.As[int64](row); got != n {
			tr.Fatalf("gathered %d for entity %d, want %d", got, e, n)
		}
		if tr.oneIn(every) {
			mover.Copy(row, tr.newValue(n+1), 1)
			changed.Add(uint8(i))
			tr.wrote(rowKey{from: e}, n+1)
		}
	}
	tree.Store(a, &places, part, mover, buffer, len(ids), changed, !tr.oneIn(4))
}

// someEdges returns the edges of one of a few hubs, or else one edge from each of some sources.
func (tr *trial) someEdges() (edges []rowKey) {
	hub, toHub := tr.spread(Entity(tr.IntN(3)*tr.population/3)), tr.oneIn(2)
	for _, e := range tr.inSomeOrder(tr.someIDs()) {
		if toHub {
			edges = append(edges, rowKey{e, hub})
		} else {
			edges = append(edges, rowKey{hub, e})
		}
	}
	return edges
}

func (tr *trial) link() {
	for _, k := range tr.someEdges() {
		row := tr.wrote(k, tr.Int64N(100))
		tr.live.tree.Link(tr.access, k.from, Link{k.to, row.added, row.changed, tr.newValue(row.n)})
	}
}

func (tr *trial) unlink() {
	for _, k := range tr.someEdges() {
		delete(tr.live.rows, k)
		tr.live.tree.Unlink(tr.access, k.from, k.to)
	}
}

// convert gives the tree a new shape with the same fields.
func (tr *trial) convert() {
	to := *tr.live.tree.Shape
	sources := []int{0, 1}[:len(to.Fields.Type.Fields)]
	tr.live.tree = tr.live.tree.Convert(tr.access, Conversion{To: &to, Sources: sources, Lazy: tr.oneIn(2)})
}

// save writes to the table only what Changes and Pairs yield, as it goes, so a change that they miss is lost.
func (tr *trial) save() {
	old, now := &tr.saved.tree, &tr.live.tree
	tr.exec("BEGIN")
	for change := range now.Changes(tr.access, old, AllIDs, tr.saved.gen) {
		for was, is := range change.Pairs(old.Shape, now.Shape, tr.saved.tick) {
			if is.Value.IsNil() {
				tr.deleteRow(rowKey{was.From, was.To})
			} else {
				tr.replaceRow(&is)
			}
		}
	}
	tr.exec("COMMIT")
	tr.saved = tr.live.clone()
}

func (tr *trial) deleteRow(k rowKey) {
	if tr.live.tree.Shape.Links {
		tr.exec("DELETE FROM thing WHERE source = ? AND target = ?", value.Int(int64(k.from)), value.Int(int64(k.to)))
	} else {
		tr.exec("DELETE FROM thing WHERE entity = ?", value.Int(int64(k.from)))
	}
}

func (tr *trial) replaceRow(r *Record) {
	columns := tr.live.tree.Shape.AppendColumns(nil, r)
	tr.exec("REPLACE INTO thing VALUES ("+"?, ?, ?, ?, ?"[:3*len(columns)-2]+")", columns...)
}

// editOutside changes the table as another writer would, and has the tree follow.
func (tr *trial) editOutside() {
	tr.save()
	tr.begin()
	ids, deletes := tr.someIDs(), tr.oneIn(2)
	tr.exec("BEGIN")
	for _, e := range ids {
		k := rowKey{from: e}
		if tr.live.tree.Shape.Links {
			k.to = tr.spread(0)
		}
		if deletes {
			delete(tr.live.rows, k)
			tr.deleteRow(k)
			continue
		}
		row := tr.wrote(k, tr.Int64N(100))
		tr.replaceRow(&Record{From: e, Link: Link{k.to, row.added, row.changed, tr.newValue(row.n)}})
	}
	tr.exec("COMMIT")
	if tr.oneIn(2) {
		tr.live.tree.Invalidate(tr.access, Range{ids[0], ids[len(ids)-1]})
	} else {
		for _, e := range ids {
			tr.live.tree.Invalidate(tr.access, Range{e, e})
		}
	}
	tr.end()
	tr.saved = tr.live.clone()
}

func (tr *trial) holdOrRelease() {
	if len(tr.held) > tr.IntN(3) {
		h := tr.held[0]
		tr.verify(h.access, &h.version)
		tr.checkStructure(&h.tree)
		testkit.Must(tr.T, h.conn.Rollback())
		tr.held = tr.held[1:]
		return
	}
	conn := tr.connect()
	testkit.Must(tr.T, conn.Exec("BEGIN"))
	testkit.Must(tr.T, conn.Exec("SELECT 1 FROM thing LIMIT 1"))
	access := &Access{Owner: testOwner{tr, conn}, Cache: &tr.cache}
	tr.held = append(tr.held, heldVersion{tr.live.clone(), access, conn, tr.saved.gen})
}
