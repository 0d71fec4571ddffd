package query_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// The model answers queries by nested loops over plain maps. It shares no code with the engines.

// A sample is a value for a field or a literal.
type sample struct {
	value any    // for a Record
	text  string // in a query
	key   any    // for comparing: a *big.Float, a string, nan{} or nil
}

type nan struct{}

var null = sample{text: "null"}

func numbers[T int8 | int64 | uint64 | float32 | float64](values ...T) (samples []sample) {
	for _, v := range values {
		s := sample{v, fmt.Sprint(v), nan{}}
		if x, ok := any(v).(float64); ok && !math.IsNaN(x) {
			s.key = big.NewFloat(x)
		} else if s.text != "NaN" {
			s.key, _, _ = big.ParseFloat(s.text, 10, 64, big.ToNearestEven)
		}
		samples = append(samples, s)
	}
	return samples
}

func texts[T any](key func(T) string, values ...T) (samples []sample) {
	for _, v := range values {
		text, _ := json.Marshal(v)
		if text[0] != '"' {
			text, _ = json.Marshal(string(text))
		}
		samples = append(samples, sample{v, string(text), key(v)})
	}
	return samples
}

func show[T any](v T) string { return fmt.Sprintf("%s", any(v)) }

var (
	floats   = numbers(0, -1.5, 0.1, 1<<53, 5e-324, 1e300, math.Inf(1), math.Inf(-1), math.NaN())
	int64s   = numbers[int64](0, 1, -2, 1<<53+1, math.MaxInt64, math.MinInt64)
	uint64s  = numbers[uint64](0, 1, math.MaxInt64, 1<<63, math.MaxUint64)
	operands = slices.Concat(floats, int64s, uint64s, numbers(0.5, 127, 128, 1<<63, 1<<64))
	words    = texts(show, "", "a", "A", "a\x00b", "it's", "é", "10", "9", "'); --\n.quit\n")
)

// A modelField is a field, with the distinct values that it is given.
type modelField struct {
	schema.Field
	samples []sample
}

func sampled(name string, t schema.FieldType, samples ...sample) modelField {
	return modelField{schema.Field{Name: name, Type: t, Null: strings.HasPrefix(name, "maybe")}, samples}
}

var everyField = []modelField{
	sampled("order", schema.Int8, numbers[int8](0, 1, -128, 127)...),
	sampled("int", schema.Int64, int64s...),
	sampled("uint", schema.Uint64, uint64s...),
	sampled("single", schema.Float32, numbers(0, 0.5, -1.5, float32(math.Inf(1)), float32(math.NaN()))...),
	sampled("double", schema.Float64, floats...),
	sampled("maybe_double", schema.Float64, append(floats[:9:9], null)...),
	sampled("maybe_uint", schema.Uint64, append(uint64s[:5:5], null)...),
	sampled("id", schema.String, words...),
	sampled("maybe_text", schema.String, append(words[:3:3], null)...),
	sampled("flag", schema.Bool, sample{false, "false", "0"}, sample{true, "true", "1"}),
	sampled("blob", schema.Bytes, append(texts(show, []byte{}, []byte{0}, []byte{0, 255}, []byte{250}), null)...),
	sampled("at", schema.Time, texts(func(t time.Time) string { return fmt.Sprintf("%020d", t.UnixNano()) },
		time.Unix(5, 0).UTC(), time.Unix(5, 1).UTC(), time.Unix(5, 5e8).UTC(),
		time.Unix(6, 0).In(time.FixedZone("", -7200)))...),
	sampled("owner", schema.Entity, null, sample{store.Entity(1), "@first", "1"}, sample{store.Entity(2), "#2", "2"}),
	sampled("crew", schema.Entities, append(texts(func(e []store.Entity) string { return fmt.Sprint(e) },
		[]store.Entity{1}, []store.Entity{2}), null)...),
	sampled("data", schema.JSON, texts(show, json.RawMessage(`[1]`), json.RawMessage(`{"a":1}`))...),
}

type modelType struct {
	name    string
	rules   schema.Rule
	fields  []modelField
	indexed bool
	percent int // of entities that have it; a relation has that many edges for each 100 entities
}

var (
	modelComponents = []*modelType{
		{name: "plain", fields: everyField, percent: 80},
		{name: "keyed", fields: everyField, indexed: true, percent: 80},
		{name: "select", percent: 50},
		{name: "rare", percent: 10},
		{name: "spot", fields: spotFields, percent: 150},
		{name: "errand", fields: placeField, percent: 120},
		{name: "home", fields: placeField, indexed: true, percent: 120},
	}
	modelRelations = []*modelType{
		{name: "likes", fields: everyField[:2], percent: 150},
		{name: "owes", fields: everyField[:1], indexed: true, percent: 80},
		{name: "allied", rules: schema.Symmetric, fields: everyField[:1], indexed: true, percent: 60},
		{name: "near", rules: schema.Symmetric, percent: 100},
		{name: "child_of", rules: schema.Tree, fields: everyField[:1], percent: 150},
		{name: "part_of", rules: schema.Tree, percent: 100},
		{name: "meets", rules: schema.Symmetric, fields: placeField, percent: 120},
	}
	modelSpot    = modelComponents[4]
	modelErrands = modelComponents[5:]
	modelTrees   = modelRelations[4:6]
	modelMeets   = modelRelations[6]
)

// A modelKey names a row. A component has its entity at both ends, and a symmetric edge the lesser first.
type modelKey struct {
	t        *modelType
	from, to store.Entity
}

func keyOf(t *modelType, from, to store.Entity) modelKey {
	if t.rules == schema.Symmetric && from > to {
		from, to = to, from
	}
	return modelKey{t, from, to}
}

type modelRow struct {
	samples        []int
	added, changed int // the round of writes, from 1
}

type model struct {
	*rand.Rand
	entities []store.Entity
	rows     map[modelKey]modelRow
	reached  map[modelKey]map[store.Entity]bool
	ends     map[modelKey][]store.Entity // by type and source, where the edges lead
	since    int
}

// index works out where the edges lead, after some have been written.
func (m *model) index() {
	m.reached = map[modelKey]map[store.Entity]bool{}
	m.ends = map[modelKey][]store.Entity{}
	add := func(t *modelType, from, to store.Entity) {
		source := modelKey{t: t, from: from}
		m.ends[source] = append(m.ends[source], to)
	}
	for k := range m.rows {
		add(k.t, k.from, k.to)
		if k.t.rules == schema.Symmetric {
			add(k.t, k.to, k.from)
		}
	}
}

func pick[T any](m *model, from []T) T { return from[m.IntN(len(from))] }

func (m *model) chance(percent int) bool { return m.IntN(100) < percent }

// reach returns what lies at the end of a path from e.
func (m *model) reach(t *modelType, e store.Entity) map[store.Entity]bool {
	memo := modelKey{t: t, from: e}
	if m.reached[memo] == nil {
		seen := map[store.Entity]bool{}
		for queue := []store.Entity{e}; len(queue) > 0; queue = queue[1:] {
			for _, to := range m.ends[modelKey{t: t, from: queue[0]}] {
				if !seen[to] {
					seen[to], queue = true, append(queue, to)
				}
			}
		}
		m.reached[memo] = seen
	}
	return m.reached[memo]
}

// holdsFor lists the operators that hold for less, equal and greater.
var holdsFor = [3][]string{{"<", "<=", "!="}, {"=", "<=", ">="}, {">", ">=", "!="}}

func compares(field any, op string, operand any) bool {
	var order int
	switch {
	case operand == nil:
		return op == "=" && field == nil || op == "!=" && field != nil
	case field == nil || field == nan{} || operand == nan{}:
		return false
	}
	if x, ok := field.(*big.Float); ok {
		order = x.Cmp(operand.(*big.Float))
	} else {
		order = strings.Compare(field.(string), operand.(string))
	}
	return slices.Contains(holdsFor[order+1], op)
}

// A modelTerm is a term's text and its meaning.
type modelTerm struct {
	text  string
	last  int // its greatest target
	holds func(row []store.Entity) bool
	order func(a, b []store.Entity) int
}

// filter returns the text before and after a term that narrows it, if any, and the test for a row.
func (m *model) filter(t *modelType) (before, after string, passes func(modelKey) bool) {
	test := func(modelRow) bool { return true }
	if len(t.fields) > 0 && m.chance(45) {
		i, op := m.IntN(len(t.fields)), pick(m, everyOp)
		f := t.fields[i]
		operand := pick(m, f.samples)
		if _, numeric := f.samples[0].key.(*big.Float); numeric && m.chance(50) {
			operand = pick(m, operands)
		} else if m.chance(10) {
			operand = null
		}
		after = fmt.Sprintf(".%s %s %s", f.Name, op, operand.text)
		test = func(r modelRow) bool { return compares(f.samples[r.samples[i]].key, op, operand.key) }
	}
	if m.chance(15) {
		before = pick(m, []string{"added ", "changed "})
	}
	return before, after, func(k modelKey) bool {
		r, ok := m.rows[k]
		return ok && test(r) && (before != "added " || r.added > m.since) && (before != "changed " || r.changed > m.since)
	}
}

func (m *model) componentTerm(target int) modelTerm {
	t := pick(m, modelComponents)
	before, after, passes := m.filter(t)
	negated := before+after == "" && m.chance(30)
	if negated {
		before = "!"
	}
	return modelTerm{
		text: fmt.Sprintf("%s%s(%d)%s", before, t.name, target, after), last: target,
		holds: func(row []store.Entity) bool { return passes(modelKey{t, row[target], row[target]}) != negated },
	}
}

// A modelEnd gives the entities that one end of a term may be.
type modelEnd func(row []store.Entity) []store.Entity

// end returns a target, or for a negative one * or a fixed entity.
func (m *model) end(target int) (string, modelEnd) {
	fixed := []store.Entity{pick(m, m.entities) + store.Entity(m.IntN(10)/9)} // at times a dead one
	switch {
	case target >= 0:
		return fmt.Sprint(target), func(row []store.Entity) []store.Entity { return row[target : target+1] }
	case m.chance(40):
		return "*", func([]store.Entity) []store.Entity { return m.entities }
	case m.chance(25):
		return "@first", func([]store.Entity) []store.Entity { return m.entities[:1] }
	}
	return fmt.Sprint("#", int64(fixed[0])), func([]store.Entity) []store.Entity { return fixed }
}

func (m *model) relationTerm(from, to int, mayOrder bool) modelTerm {
	if m.chance(50) {
		from, to = to, from
	}
	t := pick(m, modelRelations)
	fromText, froms := m.end(from)
	toText, tos := m.end(to)
	before, after, passes := m.filter(t)
	edge := func(a, b store.Entity) bool { return passes(keyOf(t, a, b)) }
	find := func(row []store.Entity) (store.Entity, bool) {
		for _, a := range froms(row) {
			if i := slices.IndexFunc(tos(row), func(b store.Entity) bool { return edge(a, b) }); i >= 0 {
				return tos(row)[i], true
			}
		}
		return 0, false
	}
	term, name := modelTerm{last: max(from, to)}, t.name
	bare := before+after == ""
	if bare && m.chance(25) {
		before = "!"
	}
	switch {
	case bare && m.chance(35):
		name, edge = name+"+", func(a, b store.Entity) bool { return m.reach(t, a)[b] }
	case before == "!" || m.chance(50):
	case t.rules == schema.Symmetric:
		after, edge = after+" once", func(a, b store.Entity) bool { return a <= b && passes(keyOf(t, a, b)) }
	case t.rules == schema.Tree && mayOrder:
		sign := pick(m, []int{1, -1})
		after += map[int]string{1: " down", -1: " up"}[sign]
		depth := func(row []store.Entity) int {
			parent, _ := find(row)
			return len(m.reach(t, parent))
		}
		term.order = func(a, b []store.Entity) int { return sign * (depth(a) - depth(b)) }
	}
	term.text = fmt.Sprintf("%s%s(%s, %s)%s", before, name, fromText, toText, after)
	term.holds = func(row []store.Entity) bool {
		_, found := find(row)
		return found != (before == "!")
	}
	return term
}

// term returns a term about some targets. Those of its groups are numbered from firstLocal on.
func (m *model) term(targets []int, firstLocal int) modelTerm {
	target := pick(m, targets)
	locals := mostLocals
	for size := len(m.entities); locals > 0 && math.Pow(float64(size), float64(firstLocal+locals)) > 3e5; {
		locals--
	}
	group := func() modelTerm { return m.groupTerm(targets, firstLocal, locals) }
	switch n := m.IntN(100); {
	case n < 4:
		return modelTerm{text: fmt.Sprintf("?plain(%d)", target), holds: func([]store.Entity) bool { return true }}
	case n < 25:
		return m.componentTerm(target)
	case n < 38:
		return m.loneTerm(target)
	case n < 44:
		return m.relationTerm(target, -1, true)
	case n < 47:
		return m.ancestryTerm(target, -1, true)
	case n < 60:
		return m.link(target, pick(m, targets), true)
	case n < 73:
		return m.orderTerm(targets)
	case n < 87:
		return group()
	case n < 90:
		return either(group(), m.targetsTerm(target, pick(m, targets)))
	case n < 93:
		return either(m.nearTerm(target, pick(m, targets)), m.joinTerm(target, pick(m, targets), nil))
	}
	return either(m.loneTerm(target), m.loneTerm(pick(m, targets)))
}

// A question is a query with its pins, and the rows that it must give.
type question struct {
	Query string
	Pins  map[int]store.Entity
	Rows  [][]store.Entity

	since   store.Tick
	partial bool // more rows follow
}

func (m *model) question(mostTargets int) question {
	targets := 1 + m.IntN(mostTargets)
	q := question{Pins: map[int]store.Entity{}}
	var terms []modelTerm
	var text []string
	var required []int
	optional := map[int]bool{}
	for _, target := range m.Perm(targets) {
		if m.chance(12) {
			q.Pins[target] = pick(m, m.entities) + store.Entity(m.IntN(10)/9)
		}
		if target > 0 && m.chance(18) {
			optional[target] = true
			terms = append(terms, m.optionalEdge(m.IntN(target), target))
			text = append(text, fmt.Sprintf("?keyed(%d)", target))
			continue
		}
		text = append(text, fmt.Sprintf("Entity(%d)", target))
		if len(required) > 0 && m.chance(75) {
			terms = append(terms, m.link(target, pick(m, required), true))
		}
		required = append(required, target)
	}
	for range 1 + m.IntN(3) {
		terms = append(terms, m.term(required, targets))
	}
	for _, term := range terms {
		text = append(text, term.text)
	}
	q.Query = strings.Join(text, ", ")

	row := make([]store.Entity, targets+mostLocals)
	var bind func(target int)
	bind = func(target int) {
		if target == targets {
			q.Rows = append(q.Rows, slices.Clone(row[:targets]))
			return
		}
		fails := func(term modelTerm) bool { return term.last == target && !term.holds(row) }
		pin, pinned := q.Pins[target]
		candidates := m.entities
		if optional[target] {
			candidates = append([]store.Entity{0}, candidates...)
		}
		for _, row[target] = range candidates {
			if (!pinned || pin == row[target]) && !slices.ContainsFunc(terms, fails) {
				bind(target + 1)
			}
		}
	}
	bind(0)
	slices.SortStableFunc(q.Rows, func(a, b []store.Entity) (order int) {
		for _, term := range terms {
			if term.order != nil {
				order = cmp.Or(order, term.order(a, b))
			}
		}
		return order
	})
	return q
}

// unlink drops the rows that match.
func (m *model) unlink(match func(modelKey) bool) {
	maps.DeleteFunc(m.rows, func(k modelKey, _ modelRow) bool { return match(k) })
}
