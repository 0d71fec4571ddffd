package query

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/value"
)

// String returns the text of the terms, which parses to equal ones.
func (ts Terms) String() string { return string(ts.appendTo(nil, ", ")) }

// String returns the text of the term.
func (t Term) String() string { return string(t.appendTo(nil)) }

// String returns the end as a term's text has it: 0, _, *, #12 or @sol.
func (e End) String() string {
	switch e.Target {
	case Unset:
		return "_"
	case Any:
		return "*"
	case Fixed:
		return string(e.literal().appendTo(nil))
	}
	return strconv.Itoa(e.Target)
}

func (ts Terms) appendTo(b []byte, separator string) []byte {
	for i, t := range ts {
		if i > 0 {
			b = append(b, separator...)
		}
		b = t.appendTo(b)
	}
	return b
}

func (t Term) appendTo(b []byte) []byte {
	switch {
	case t.kind == KindAnyOf:
		return t.terms.appendTo(b, " | ")
	case t.kind == KindEntity:
		return fmt.Appendf(b, "Entity(%v)", t.from)
	case t.kind == KindTargets:
		return fmt.Appendf(b, "%v %s %v", t.from, t.comparison.op, t.to)
	case t.kind == KindGroup && t.negated:
		return fmt.Appendf(b, "!(%v)", t.terms)
	case t.kind == KindGroup:
		return fmt.Appendf(b, "(%v)", t.terms)
	case t.ref == nil:
		return append(b, "<no type>"...)
	case t.negated:
		b = append(b, '!')
	case t.optional:
		b = append(b, '?')
	case t.event != "":
		b = fmt.Appendf(b, "%s ", t.event)
	}
	b = append(b, t.ref.Type.Name...)
	switch {
	case t.reflexive:
		b = append(b, '*')
	case t.transitive:
		b = append(b, '+')
	}
	if t.kind == KindRelation {
		b = fmt.Appendf(b, "(%v, %v)", t.from, t.to)
	} else {
		b = fmt.Appendf(b, "(%v)", t.from)
	}
	if c := t.comparison; c != nil {
		b = c.operand.appendTo(fmt.Appendf(b, ".%s %s ", c.field.Name, c.op))
	}
	switch {
	case t.distance != nil:
		b = t.appendDistance(b)
	case t.nearest != nil:
		b = fmt.Appendf(b, " nearest %s", t.nearest.Type.Name)
	case t.traversal.ByField():
		b = fmt.Appendf(b, ".%s", t.sortField)
	}
	if t.traversal != "" {
		b = fmt.Appendf(b, " %s", t.traversal)
	}
	return b
}

func (t Term) appendDistance(b []byte) []byte {
	d := t.distance
	if !slices.EqualFunc(d.fields, usualAxes(t.Type()), names.Equal) {
		b = fmt.Appendf(b, "[%s]", strings.Join(d.fields, ", "))
	}
	b = appendNumber(append(b, " within "...), d.radius)
	b = append(b, " of "...)
	if d.point != nil {
		b = appendNumbers(b, d.point)
	} else {
		b = append(b, t.to.String()...)
	}
	if d.wrap != nil {
		b = appendNumbers(append(b, " wrap "...), d.wrap)
	}
	return b
}

func appendNumber(b []byte, x float64) []byte { return number(value.Float(x)).appendTo(b) }

func appendNumbers(b []byte, numbers []float64) []byte {
	b = append(b, '(')
	for i, x := range numbers {
		if i > 0 {
			b = append(b, ", "...)
		}
		b = appendNumber(b, x)
	}
	return append(b, ')')
}

func (l literal) appendTo(b []byte) []byte {
	switch v := l.value; {
	case l.form == boolForm:
		return strconv.AppendBool(b, v.Int() != 0)
	case l.form == stringForm:
		return value.AppendQuoted(b, v.Text())
	case l.form == targetForm:
		return Term{from: End{Target: int(v.Int())}}.appendTo(b)
	case l.form == idForm:
		return fmt.Appendf(b, "#%d", v.Int())
	case l.form == nameForm && strings.TrimLeftFunc(v.Text(), names.Continues) == "":
		return fmt.Appendf(b, "@%s", v.Text())
	case l.form == nameForm:
		return value.AppendQuoted(append(b, '@'), v.Text())
	case v.Kind() == value.KindFloat:
		// A whole float is large, and its exponent keeps it from reading back as an integer.
		return strconv.AppendFloat(b, v.Float(), 'g', -1, 64)
	}
	return append(b, l.value.String()...)
}
