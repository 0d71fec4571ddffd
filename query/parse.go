package query

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/engine"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// Parse reads a whole query, such as "position, !frozen, child_of(0, @sol)", and fills in the targets left out.
// The terms know their types by name, so they serve any world that has those types. An error is an [*Error].
func Parse(s *schema.Schema, text string) (Terms, error) {
	p := parser{tokenizer: newTokenizer(text), schema: s}
	terms := Resolve(p.query(), nil)
	if culprit, err := terms.check(); err != nil {
		p.fail(p.starts[culprit], err)
	}
	return p.result(terms)
}

// ParseOpen reads part of a query, for [Resolve] or a typed query's Where to complete.
// Unlike [Parse], it leaves [Unset] the targets left out, and allows gaps in their numbers.
func ParseOpen(s *schema.Schema, text string) (Terms, error) {
	p := parser{tokenizer: newTokenizer(text), schema: s}
	return p.result(p.query())
}

// A parser builds terms with the functions of term_build.go, so that each rule is written once.
// To their mistakes it adds the position in the text.
type parser struct {
	tokenizer
	schema *schema.Schema
	starts []int // where each term begins
	count  int
	depth  int // of the groups that are open
}

func (p *parser) result(terms Terms) (Terms, error) {
	if p.err != nil {
		return nil, p.err
	}
	return terms, nil
}

// blame reports the term's mistake, if it has one, at an offset.
func (p *parser) blame(offset int, t Term) Term {
	p.fail(offset, t.err)
	return t
}

func (p *parser) query() Terms {
	var terms Terms
	for more := p.rest() != ""; more; more = p.take(",") {
		p.starts = append(p.starts, p.at)
		terms = append(terms, p.alternatives())
	}
	if p.rest() != "" {
		p.expected("a comma before the next term")
	}
	return terms
}

func (p *parser) alternatives() Term {
	var terms Terms
	for more := true; more; {
		start := p.at
		t := p.term()
		more = p.take("|")
		if !more && terms == nil {
			return t
		}
		p.fail(start, t.checkAlternative())
		terms = append(terms, t)
	}
	return AnyOf(terms...)
}

func (p *parser) term() Term {
	start := p.at
	p.count++
	if p.count > maxTerms {
		p.fail(start, errTooManyTerms)
	}
	negated, optional := p.sign()
	e := p.event()
	if e != "" && !negated && !optional {
		negated, optional = p.sign() // a mistake, which the term explains best
	}
	t := p.subject()
	t.negated = negated
	switch {
	case t.kind == KindEntity && (negated || optional):
		p.fail(start, fmt.Errorf("%v always holds, so it takes no ! or ?", t))
	case t.kind == KindTargets && (negated || optional):
		p.fail(start, fmt.Errorf("%v takes no ! or ?; use another operator, such as !=", t))
	case t.kind == KindGroup && optional:
		p.fail(start, fmt.Errorf("%v gives no values, so it cannot be optional; drop the ?", t))
	case optional:
		t = p.blame(start, t.makeOptional())
	}
	if e != "" {
		t = p.blame(start, t.after(e))
	}
	return p.suffixes(t)
}

// suffixes takes what may follow a term's targets.
func (p *parser) suffixes(t Term) Term {
	switch at := p.at; {
	case p.take("."):
		t = p.field(t)
	case p.keyword("nearest"):
		t = p.blame(at, t.Nearest(p.handle("the name of a component")))
	case p.take("["):
		fields := p.fields()
		if !p.keyword("within") {
			p.expected("within")
		}
		t = p.distance(t, fields, at)
	case p.keyword("within"):
		t = p.distance(t, nil, at)
	case t.kind == KindEntity && strings.IndexAny(p.rest(), "=!<>") == 0:
		p.fail(at, errors.New("to compare targets, write their numbers alone, as in 0 != 1"))
	}
	for _, how := range []engine.Traversal{engine.Down, engine.Up, engine.Once} {
		if at := p.at; p.keyword(string(how)) {
			return p.blame(at, t.traverse(how))
		}
	}
	if at := p.at; p.keyword(string(engine.Ascending)) || p.keyword(string(engine.Descending)) {
		p.fail(at, errors.New("asc and desc come straight after a field, in a term of their own, as in health.hp desc"))
	}
	return t
}

// group takes the terms of a group, after its opening bracket at start.
func (p *parser) group(start int) Term {
	p.depth++
	if p.depth > maxDepth {
		p.fail(start, errTooDeep)
	}
	var terms Terms
	for more := p.err == nil; more; more = p.take(",") {
		at := p.at
		t := p.alternatives()
		p.fail(at, t.checkInGroup())
		terms = append(terms, t)
	}
	if !p.take(")") {
		p.expected("a comma, or the bracket that closes the group")
	}
	p.depth--
	return p.blame(start, Exists(terms...))
}

// handle takes the name of a type. After a mistake it returns nil.
func (p *parser) handle(what string) Handle {
	start := p.at
	def, err := p.schema.Lookup(p.name(what))
	if err != nil {
		p.fail(start, err)
		return nil
	}
	return catalog.NewHandle(nil, def)
}

func (p *parser) sign() (negated, optional bool) {
	negated = p.take("!")
	return negated, !negated && p.take("?")
}

// event takes added or changed, unless the word is the name of a type.
func (p *parser) event() engine.Event {
	start := p.at
	for _, e := range []engine.Event{engine.Added, engine.Changed} {
		if !p.keyword(string(e)) {
			continue
		}
		if !p.isType(string(e)) || p.isType(p.peek(names.Continues)) {
			return e
		}
		p.at = start
	}
	return ""
}

func (p *parser) isType(name string) bool {
	_, err := p.schema.Lookup(name)
	return err == nil
}

// subject takes a group, a comparison of targets, or the name of a type with its + or * and its targets.
func (p *parser) subject() Term {
	start := p.at
	switch {
	case p.take("("):
		return p.group(start)
	case strings.IndexAny(p.rest(), "0123456789#@") == 0 || p.peek(names.Continues) == "_":
		from := p.end()
		op := p.op("")
		return p.blame(start, Term{}.compareEnds(from, op, p.end()))
	case p.keyword("entity"):
		return p.entity(start)
	}
	h := p.handle("the name of a type")
	if h == nil {
		return Term{}
	}
	def := catalog.RefOf(h).Type
	reflexive := p.take("*")
	transitive := reflexive || p.take("+")
	arity := 1
	if transitive || def.Kind == schema.Relation {
		arity = 2
	}
	ends := p.ends(arity)
	if len(ends) == 1 && (!transitive || def.Kind == schema.Relation) {
		return p.blame(start, With(h, ends[0].Target))
	}
	t := edge(h, ends[0], ends[len(ends)-1])
	t.transitive = transitive
	t.reflexive = reflexive
	return p.blame(start, t)
}

// entity takes the target after the word Entity, which is at start.
func (p *parser) entity(start int) Term {
	ends := p.ends(1)
	if len(ends) != 1 {
		p.fail(start, fmt.Errorf("%v takes one target", Term{from: ends[0]}))
	}
	return p.blame(start, Entity(ends[0].Target))
}

// ends takes one or two ends in brackets. If there are no brackets, it returns as many unset ones as usual.
func (p *parser) ends(usual int) []End {
	if !p.take("(") {
		return []End{{Target: Unset}, {Target: Unset}}[:usual]
	}
	ends := []End{p.end()}
	if p.take(",") {
		ends = append(ends, p.end())
	}
	if !p.take(")") {
		p.expected("a closing bracket")
	}
	return ends
}

func (p *parser) end() End {
	if end, ok := p.fixed(); ok {
		return end
	}
	switch {
	case p.take("*"):
		return End{Target: Any}
	case p.keyword("_"):
		return End{Target: Unset}
	}
	start := p.at
	end, err := targetEnd(int(p.digits("a target's number, _, *, #id or @name", strconv.IntSize)))
	p.fail(start, err)
	return end
}

// fixed takes #12, @sol or @"any name", if one comes next.
func (p *parser) fixed() (End, bool) {
	start := p.at
	var endpoint any
	switch {
	case p.take("#"):
		endpoint = schema.EntityID(p.digits("an entity's id", 64))
	case p.take("@"):
		name, ok := p.quoted()
		if !ok {
			if name = p.run(names.Continues); name == "" {
				p.expected("an entity's name")
			}
		}
		endpoint = Named(name)
	default:
		return End{}, false
	}
	end, err := endOf(endpoint)
	p.fail(start, err)
	return end, true
}

func (p *parser) digits(what string, bits int) int64 {
	start := p.at
	text := p.run(func(r rune) bool { return '0' <= r && r <= '9' })
	n, err := strconv.ParseInt(text, 10, bits)
	if text == "" {
		p.expected(what)
	} else if err != nil {
		p.fail(start, fmt.Errorf("the number %s is too large", fault.Brief(text)))
	}
	return n
}

// field takes the name of a field, and then a comparison or an order.
func (p *parser) field(t Term) Term {
	at := p.at
	field := p.name("the name of a field")
	for _, how := range []engine.Traversal{engine.Ascending, engine.Descending} {
		if p.keyword(string(how)) {
			return p.blame(at, t.sortBy(field, how))
		}
	}
	op := p.op(", asc or desc")
	t = t.compare(field, op, func(*schema.Field) (literal, error) {
		at = p.at // the field is known, so what can still be wrong is the operand
		return p.literal(), nil
	})
	return p.blame(at, t)
}

// op takes an operator. Others lists what else could have come, for the error.
func (p *parser) op(others string) Op {
	for _, op := range ops {
		if p.take(string(op)) {
			return op
		}
	}
	p.expected("one of = != < <= > >=" + others)
	return Equal
}

func (p *parser) literal() literal {
	if end, ok := p.fixed(); ok {
		return end.literal()
	}
	if s, ok := p.quoted(); ok {
		return literal{stringForm, value.Text(s)}
	}
	switch start := p.at; {
	case p.keyword("entity"):
		operand, _ := targetLiteral(p.entity(start).from.Target) // which has been checked
		return operand
	case p.keyword("null"):
		return literal{}
	case p.keyword("true"):
		return literal{boolForm, value.Bool(true)}
	case p.keyword("false"):
		return literal{boolForm, value.Bool(false)}
	}
	return number(p.number(`a number, "text" in double quotes, true, false, null, #id, @name or Entity(1)`))
}

func (p *parser) number(what string) value.Value {
	text := p.peek(func(r rune) bool { return names.Continues(r) || strings.ContainsRune("+-.", r) })
	n, err := value.ParseNumber(text)
	switch {
	case err == nil:
		p.take(text)
	case strings.IndexAny(text, "+-.0123456789") == 0:
		p.fail(p.at, err)
	default:
		p.expected(what)
	}
	return n
}
