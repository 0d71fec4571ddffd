package modeltest

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

var (
	plane = query.NewSpace(positions).Fields("a", "b")
	ring  = plane.Wrap(300, 4)

	lowAndBare = query.New(query.Compare(positions, 0, "b", query.Less, 2), query.Without(tags, 0),
		query.NotExists(query.Related(likes, 0, 1), query.With(items, 1)))
)

// verifySearches checks what the world keeps from one search to the next: grids, prepared queries and indexes.
func (r *run) verifySearches(tx *store.Tx, m *model) {
	r.note("verify searches")
	r.verifyDistances(tx, m)
	r.verifyOrder(tx, m)
	for range 3 {
		e := r.entity(m)
		p, placed := m.tables["position"].rows[key{From: e}]
		_, tagged := m.tables["tag"].rows[key{From: e}]
		likesItem := slices.ContainsFunc(m.tables["likes"].ends(e, false), func(to entity) bool {
			_, ok := m.tables["item"].rows[key{From: to}]
			return ok
		})
		r.same(fmt.Sprint("Matches of ", e), lowAndBare.Matches(tx, e), placed && p.values[1] < 2 && !tagged && !likesItem)
	}
}

// verifyDistances searches often enough for a grid to be made.
func (r *run) verifyDistances(tx *store.Tx, m *model) {
	t := m.tables["position"]
	all := t.where(nil)
	space, wrap, radius := plane, values{}, pick(r, []int64{20, 30, 200})
	if r.oneIn(3) {
		space, wrap = ring, values{300, 4}
	}
	for i := range 7 {
		center := r.values(t)
		var want, got []string
		var entities []entity
		for _, k := range all {
			squared := int64(0)
			for axis, size := range wrap {
				d := t.rows[k].values[axis] - center[axis]
				if d = max(d, -d); size > 0 {
					d = min(d%size, size-d%size)
				}
				squared += d * d
			}
			if squared <= radius*radius {
				want = append(want, fmt.Sprint(k.From, t.rows[k].values))
				entities = append(entities, k.From)
			}
		}
		for e, p := range space.Within(tx, pair{center[0], center[1]}, float64(radius)) {
			got = append(got, fmt.Sprint(e, values{p.A, p.B}))
		}
		r.same(fmt.Sprint("within ", radius, " of ", center, " wrap ", wrap), got, want)
		if i == 0 {
			near := space.NearPoint(0, pair{center[0], center[1]}, float64(radius))
			r.same(near.String(), query.New(near).Entities(tx), entities)
		}
	}
}

func (r *run) verifyOrder(tx *store.Tx, m *model) {
	t := m.tables["item"]
	i, direction := r.IntN(2), pick(r, []int{1, -1})
	term := query.Ascending(items, 0, t.fields[i])
	if direction < 0 {
		term = query.Descending(items, 0, t.fields[i])
	}
	want := t.where(nil)
	slices.SortStableFunc(want, func(a, b key) int { return direction * cmp.Compare(t.rows[a].values[i], t.rows[b].values[i]) })
	var got []key
	for e := range query.New(term).All(tx) {
		got = append(got, key{From: e})
	}
	r.same(term.String(), got, want)
}
