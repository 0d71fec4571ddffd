package query_test

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// The model's terms that look past one row or edge: comparisons with targets, distances, ancestors, groups and orders.

var everyOp = []string{"=", "!=", "<", "<=", ">", ">="}

// mostLocals is how many targets a question may have beyond those of its rows.
const mostLocals = 3

func entitySamples(n int) []sample {
	samples := []sample{null}
	for e := store.Entity(1); int(e) <= n; e++ {
		samples = append(samples, sample{e, fmt.Sprint("#", int64(e)), fmt.Sprintf("%09d", e)})
	}
	return samples
}

var (
	placeField = []modelField{sampled("place", schema.Entity, entitySamples(9)...)}
	spotFields = []modelField{
		sampled("x", schema.Float64, numbers(0, 0.5, 1, 2, 3, 4.5, 7, -1, 12)...),
		sampled("y", schema.Int8, numbers[int8](0, 1, 2, 3, 4, -3)...),
		sampled("maybe_z", schema.Float32, append(numbers(0, 1, 1.5, 3, float32(math.NaN())), null)...),
	}
)

func (m *model) field(k modelKey, i int) (sample, bool) {
	r, ok := m.rows[k]
	if !ok {
		return null, false
	}
	return k.t.fields[i].samples[r.samples[i]], true
}

// single returns a target or, for a negative one, a fixed entity.
func (m *model) single(target int) (string, modelEnd) {
	for {
		if text, end := m.end(target); text != "*" {
			return text, end
		}
	}
}

func (m *model) targetsTerm(a, b int) modelTerm {
	if m.chance(50) {
		a, b = b, a
	}
	aText, first := m.single(a)
	bText, second := m.single(b)
	op := pick(m, everyOp)
	return modelTerm{
		text: fmt.Sprint(aText, " ", op, " ", bText), last: max(a, b),
		holds: func(row []store.Entity) bool {
			return slices.Contains(holdsFor[cmp.Compare(first(row)[0], second(row)[0])+1], op)
		},
	}
}

// joinTerm compares an entity field of a component of a, or of an edge from a, with b. Ends is where that edge may lead.
func (m *model) joinTerm(a, b int, ends []int) modelTerm {
	t, to := pick(m, modelErrands), a
	subject := fmt.Sprintf("%s(%d)", t.name, a)
	if len(ends) > 0 && m.chance(25) {
		t, to = modelMeets, pick(m, ends)
		subject = fmt.Sprintf("%s(%d, %d)", t.name, a, to)
	}
	op := pick(m, []string{"=", "=", "!="})
	return modelTerm{
		text: fmt.Sprintf("%s.place %s Entity(%d)", subject, op, b), last: max(a, b, to),
		holds: func(row []store.Entity) bool {
			place, _ := m.field(keyOf(t, row[a], row[to]), 0)
			return place.value != nil && (place.value == row[b]) == (op == "=")
		},
	}
}

func (m *model) nearTerm(a, b int) modelTerm {
	t, axes := modelSpot, []int{0, 1, 2}[:2+m.IntN(2)]
	if m.chance(20) { // with extreme values of every number type
		t, axes = modelComponents[0], m.Perm(7)[:len(axes)]
	}
	pointOf := func(e store.Entity) (point []float64) {
		for _, i := range axes {
			s, _ := m.field(modelKey{t, e, e}, i)
			x := math.NaN()
			if exact, ok := s.key.(*big.Float); ok {
				x, _ = exact.Float64()
			}
			point = append(point, x)
		}
		return point
	}
	farText, farEnd := m.single(b)
	far := func(row []store.Entity) []float64 { return pointOf(farEnd(row)[0]) }
	if b < 0 && m.chance(50) {
		point := pointOf(pick(m, m.entities))
		farText, far = bracketed(point), func([]store.Entity) []float64 { return point }
	}
	radius := pick(m, []float64{0, 1, 1.5, 2, 2, 3, 5, 40, 1 << 53, 1e200, math.Inf(1)})
	var fields []string
	for _, i := range axes {
		fields = append(fields, t.fields[i].Name)
	}
	text := fmt.Sprintf("%s(%d)[%s] within %v of %s", t.name, a, strings.Join(fields, ", "), radius, farText)
	var wrap []float64
	if m.chance(35) {
		wrap = []float64{8, 5, 3.5}[:len(axes)]
		text += " wrap " + bracketed(wrap)
	}
	return modelTerm{text: text, last: max(a, b), holds: func(row []store.Entity) bool {
		return isWithin(pointOf(row[a]), far(row), wrap, radius)
	}}
}

func bracketed(numbers []float64) string {
	return "(" + strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ", ") + ")"
}

func isWithin(a, b, wrap []float64, radius float64) bool {
	sum := 0.0
	for i := range a {
		if math.IsInf(a[i], 0) || math.IsInf(b[i], 0) {
			return false
		}
		d := math.Abs(a[i] - b[i])
		if wrap != nil {
			d = math.Mod(d, wrap[i])
			d = math.Min(d, wrap[i]-d)
		}
		sum += float64(d * d)
	}
	return sum <= radius*radius
}

// ancestryTerm is a path with * or nearest.
func (m *model) ancestryTerm(from, to int, mayOrder bool) modelTerm {
	if m.chance(50) {
		from, to = to, from
	}
	t, stop := pick(m, modelRelations), pick(m, modelComponents)
	fromText, froms := m.end(from)
	toText, tos := m.end(to)
	sign, suffix := "*", ""
	leads := func(a, b store.Entity) bool { return slices.Contains(m.entities, a) && (a == b || m.reach(t, a)[b]) }
	if m.chance(70) {
		t, sign, suffix = pick(m, modelTrees), pick(m, []string{"*", "+"}), " nearest "+stop.name
		leads = func(a, b store.Entity) bool {
			for e, first := a, true; e != 0; e, first = append(m.ends[modelKey{t: t, from: e}], 0)[0], false {
				if _, ok := m.rows[modelKey{stop, e, e}]; ok && (sign == "*" || !first) {
					return e == b
				}
			}
			return false
		}
	}
	term := modelTerm{last: max(from, to)}
	negated := m.chance(20)
	if negated {
		term.text = "!"
	} else if suffix != "" && mayOrder && fromText != "*" && m.chance(40) {
		direction := pick(m, []int{1, -1})
		suffix += map[int]string{1: " down", -1: " up"}[direction]
		term.order = func(a, b []store.Entity) int {
			return direction * (len(m.reach(t, froms(a)[0])) - len(m.reach(t, froms(b)[0])))
		}
	}
	term.text += fmt.Sprintf("%s%s(%s, %s)%s", t.name, sign, fromText, toText, suffix)
	term.holds = func(row []store.Entity) bool {
		return negated != slices.ContainsFunc(froms(row), func(a store.Entity) bool {
			return slices.ContainsFunc(tos(row), func(b store.Entity) bool { return leads(a, b) })
		})
	}
	return term
}

// link returns a term of any kind between two targets.
func (m *model) link(a, b int, mayOrder bool) modelTerm {
	if m.chance(50) {
		a, b = b, a
	}
	switch n := m.IntN(100); {
	case n < 8:
		return m.targetsTerm(a, b)
	case n < 20:
		return m.joinTerm(a, b, []int{a, b})
	case n < 32:
		return m.nearTerm(a, b)
	case n < 47:
		return m.ancestryTerm(a, b, mayOrder)
	}
	return m.relationTerm(a, b, mayOrder)
}

// loneTerm returns a term about one target, which may be an alternative.
func (m *model) loneTerm(target int) modelTerm {
	switch n := m.IntN(100); {
	case n < 10:
		return m.targetsTerm(target, -1)
	case n < 25:
		return m.nearTerm(target, -1)
	case n < 40:
		return m.ancestryTerm(target, -1, false)
	case n < 60:
		return m.relationTerm(target, -1, false)
	}
	return m.componentTerm(target)
}

func (m *model) orderTerm(targets []int) modelTerm {
	from := pick(m, targets)
	t, to := pick(m, modelComponents[:2]), from
	subject := fmt.Sprintf("%s(%d)", t.name, from)
	if m.chance(20) {
		t, to = pick(m, modelRelations[:3]), pick(m, targets)
		subject = fmt.Sprintf("%s(%d, %d)", t.name, from, to)
	}
	i, direction := m.IntN(len(t.fields)), pick(m, []int{1, -1})
	key := func(row []store.Entity) any {
		s, _ := m.field(keyOf(t, row[from], row[to]), i)
		if s.key == (nan{}) {
			return nil
		}
		return s.key
	}
	return modelTerm{
		text: fmt.Sprintf("%s.%s %s", subject, t.fields[i].Name, map[int]string{1: "asc", -1: "desc"}[direction]),
		last: max(from, to),
		holds: func(row []store.Entity) bool {
			_, ok := m.rows[keyOf(t, row[from], row[to])]
			return ok
		},
		order: func(a, b []store.Entity) int {
			switch x, y := key(a), key(b); {
			case x == nil && y != nil || y != nil && compares(x, "<", y):
				return -direction
			case x != nil && y == nil || y != nil && compares(x, ">", y):
				return direction
			}
			return 0
		},
	}
}

// groupTerm returns a group that may name some outer targets, and whose own are numbered from firstLocal on.
func (m *model) groupTerm(outer []int, firstLocal, locals int) modelTerm {
	own := m.IntN(min(locals, 2) + 1)
	visible := slices.Clone(outer)
	var terms []modelTerm
	for local := firstLocal; local < firstLocal+own; local++ {
		if m.chance(85) {
			terms = append(terms, m.link(pick(m, visible), local, false))
		} else {
			terms = append(terms, m.loneTerm(local))
		}
		visible = append(visible, local)
	}
	for range m.IntN(2) + max(1-own, 0) {
		switch n := m.IntN(100); {
		case n < 25:
			terms = append(terms, m.groupTerm(visible, firstLocal+own, locals-own))
		case n < 40:
			terms = append(terms, either(m.loneTerm(pick(m, visible)), m.loneTerm(pick(m, visible))))
		case n < 55:
			terms = append(terms, m.link(pick(m, visible), pick(m, visible), false))
		default:
			terms = append(terms, m.loneTerm(pick(m, visible)))
		}
	}

	var canHold func(row []store.Entity, local int) bool
	canHold = func(row []store.Entity, local int) bool {
		if local == firstLocal+own {
			return !slices.ContainsFunc(terms, func(term modelTerm) bool { return !term.holds(row) })
		}
		return slices.ContainsFunc(m.entities, func(e store.Entity) bool {
			row[local] = e
			return canHold(row, local+1)
		})
	}
	var texts []string
	for _, term := range terms {
		texts = append(texts, term.text)
	}
	sign := pick(m, []string{"", "!"})
	return modelTerm{
		text: sign + "(" + strings.Join(texts, ", ") + ")", last: slices.Max(outer),
		holds: func(row []store.Entity) bool { return canHold(row, firstLocal) == (sign == "") },
	}
}

func either(a, b modelTerm) modelTerm {
	return modelTerm{
		text: a.text + " | " + b.text, last: max(a.last, b.last),
		holds: func(row []store.Entity) bool { return a.holds(row) || b.holds(row) },
	}
}

// optionalEdge introduces an optional target, from one before it.
func (m *model) optionalEdge(from, target int) modelTerm {
	t, backwards := pick(m, modelRelations), m.chance(50)
	text := fmt.Sprintf("?%s(%d, %d)", t.name, from, target)
	if backwards {
		text = fmt.Sprintf("?%s(%d, %d)", t.name, target, from)
	}
	edge := func(a, b store.Entity) bool {
		if backwards {
			a, b = b, a
		}
		_, ok := m.rows[keyOf(t, a, b)]
		return ok
	}
	return modelTerm{text: text, last: target, holds: func(row []store.Entity) bool {
		if row[target] != 0 {
			return edge(row[from], row[target])
		}
		return !slices.ContainsFunc(m.entities, func(e store.Entity) bool { return edge(row[from], e) })
	}}
}
