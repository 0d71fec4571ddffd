package column

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

// shuffledIDs returns the first n ids of a spread, each once, in a random order.
func shuffledIDs(random *rand.Rand, spread func(Entity) Entity, n int) (ids []Entity) {
	var seen Set
	for _, i := range random.Perm(n) {
		if e := spread(Entity(i)); seen.Add(e) {
			ids = append(ids, e)
		}
	}
	return ids
}

func newWriter() *Access {
	a := &Access{Cache: new(Cache), Now: 1}
	a.Freeze()
	return a
}

func TestLeavesFollowTheRows(t *testing.T) {
	const rows, survivors = 30_000, 1000
	for _, name := range []string{"dense", "aged", "clustered"} {
		ids := shuffledIDs(rand.New(rand.NewPCG(1, 1)), spreads[name], rows)
		a, tree := newWriter(), Empty(linkShape)
		check := func(when string, rows int) {
			leaves := len(slices.Collect(tree.root.tips(AllIDs)))
			if leaves > rows/(MaxRows/4) {
				t.Errorf("%s ids, %s: %d leaves for %d rows", name, when, leaves, rows)
			}
		}
		for _, e := range ids {
			tree.Put(a, e)
		}
		check("once they are added", rows)
		for _, e := range ids[survivors:] {
			tree.RemoveOne(a, e)
		}
		check("once most are removed", survivors)
	}
}

// A tick copies every branch, so their slots must follow the rows too, where most entities die young.
func TestBranchesFollowTheRows(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	a, tree := newWriter(), Empty(linkShape)
	var young []Entity
	for e := Entity(1); e <= 1_000_000; e++ {
		tree.Put(a, e)
		if random.IntN(100) > 0 {
			young = append(young, e)
		}
		if e%5000 == 0 {
			tree.Remove(a, young)
			young = nil
		}
	}
	var countSlots func(n *node) int
	countSlots = func(n *node) (slots int) {
		if b := n.branch.Load(); b != nil {
			slots = len(b.slots)
			for child := range b.children(AllIDs) {
				slots += countSlots(child)
			}
		}
		return slots
	}
	leaves := len(slices.Collect(tree.root.tips(AllIDs)))
	if slots := countSlots(tree.root); slots > 4*leaves {
		t.Errorf("%d slots for %d leaves", slots, leaves)
	}
}

func TestABranchHoldsNodesOfAnyWidthAndSpread(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		var nodes []*node
		next := Entity(random.Int64N(1 << random.IntN(30)))
		for range 2 + random.IntN(40) {
			if random.IntN(3) == 0 {
				next += Entity(random.Int64N(1 << random.IntN(24)))
			}
			bits := uint8(random.IntN(1 + random.IntN(22)))
			n := coldNode(spanAt(next+1<<bits-1, bits))
			nodes = append(nodes, n)
			next = n.last() + 1
		}
		root := nodeOver(everything, nodes, 1)
		tips := slices.Collect(root.tips(AllIDs))
		if slots := len(root.branch.Load().slots); slots > maxSlots || !slices.Equal(tips, nodes) {
			t.Fatalf("a branch of %d slots has %d of %d nodes", slots, len(tips), len(nodes))
		}
	}
}

func TestKeysAgainstASortedList(t *testing.T) {
	for name, spread := range spreads {
		random := rand.New(rand.NewPCG(2, 2))
		a := newWriter()
		var keys Keys
		var sorted []Entity
		for _, e := range shuffledIDs(random, spread, MaxRows) {
			if random.IntN(8) == 0 {
				a.Freeze()
			}
			slot := keys.seek(e)
			keys.insert(a, slot, e)
			sorted = slices.Insert(sorted, slot, e)
			built := keysOf(sorted, 0)
			if !slices.IsSorted(sorted) || !keys.Same(&built) {
				t.Fatalf("%s ids: %d went to slot %d of %v", name, e, slot, sorted)
			}
			checkKeys(t, &keys, sorted)
			checkKeys(t, &built, sorted)
		}
	}
}

func checkKeys(t *testing.T, keys *Keys, sorted []Entity) {
	t.Helper()
	for _, e := range sorted {
		for near := e - 1; near <= e+1; near++ {
			slot, found := slices.BinarySearch(sorted, near)
			if keys.seek(near) != slot || (keys.find(near) == slot) != found {
				t.Fatalf("in %v, %d is sought in slot %d and found in %d", sorted, near, keys.seek(near), keys.find(near))
			}
		}
	}
}

func TestKeysThatWereEqualDifferOnceTheyChange(t *testing.T) {
	a := newWriter()
	one, other := keysOf([]Entity{1, 5, 9}, a.Gen()), keysOf([]Entity{1, 5, 9}, a.Gen())
	if !one.Same(&other) {
		t.Fatal("equal keys differ")
	}
	one.insert(a, 1, 2)
	other.insert(a, 1, 3)
	if one.Same(&other) {
		t.Error("different keys are the same")
	}
}

func TestBitsAgainstAList(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for percent := range 101 {
		var set Bits
		var want []uint8
		for slot := range MaxRows {
			if random.IntN(100) < percent {
				set.Add(uint8(slot))
				want = append(want, uint8(slot))
			}
		}
		var ofRuns Bits
		for from, to := range set.Runs() {
			ofRuns = ofRuns.Or(Between(from, to))
		}
		if !slices.Equal(slices.Collect(set.All()), want) || !slices.Equal(set.List(new(List)), want) ||
			set.Len() != len(want) || !ofRuns.Is(set) || len(want) > 0 && set.First() != int(want[0]) {
			t.Fatalf("the set of %v is listed wrongly", want)
		}

		at := random.IntN(MaxRows)
		var opened Bits
		for _, slot := range want {
			if int(slot) < at {
				opened.Add(slot)
			} else if slot < MaxRows-1 {
				opened.Add(slot + 1)
			}
		}
		if !set.openSlot(at).Is(opened) {
			t.Fatalf("the set of %v is opened wrongly at %d", want, at)
		}
	}
}

func TestSetAgainstAMap(t *testing.T) {
	for name, spread := range spreads {
		random := rand.New(rand.NewPCG(4, 4))
		var set Set
		want := map[Entity]bool{}
		for range 2000 {
			e := spread(Entity(random.IntN(500)))
			if set.Has(e) != want[e] {
				t.Fatalf("%s ids: Has(%d) is %v", name, e, set.Has(e))
			}
			if random.IntN(3) == 0 {
				set.Remove(e)
				delete(want, e)
				continue
			}
			if set.Add(e) == want[e] {
				t.Fatalf("%s ids: Add(%d) reported %v", name, e, want[e])
			}
			want[e] = true
		}
		if set.Len() != len(want) || !slices.Equal(set.Sorted(), slices.Sorted(maps.Keys(want))) {
			t.Errorf("%s ids: the set has %v", name, set.Sorted())
		}
	}
}
