package query

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// An Op is a way to compare a field with an operand. Its value is its text.
type Op string

// The comparisons. A null or NaN field fails them all, but for Equal and NotEqual with a nil operand.
const (
	Equal          Op = "="
	NotEqual       Op = "!="
	Less           Op = "<"
	LessOrEqual    Op = "<="
	Greater        Op = ">"
	GreaterOrEqual Op = ">="
)

// A Target is a target's number as the operand of a comparison. It joins an entity field with that target:
// errand(0).place = Entity(1). The operator must be Equal or NotEqual.
type Target int

// ops has each operator before any that is a prefix of it, for the parser.
var ops = []Op{NotEqual, LessOrEqual, GreaterOrEqual, Equal, Less, Greater}

type comparison struct {
	field   schema.Field // as the term's own type has it
	op      Op
	operand literal
	test    value.Test // for that field; unset if the operand is a name or a target
}

// A literal is an operand as text has it, which means the same whatever type a world has since given the field.
// There is one literal for each text that String prints, so == tells them apart.
type literal struct {
	form  form
	value value.Value
}

type form uint8

const (
	nullForm form = iota
	boolForm
	numberForm
	stringForm
	idForm
	nameForm
	targetForm
)

func (t Term) compare(field string, op Op, operand func(*schema.Field) (literal, error)) Term {
	t = t.narrow("a comparison", t.comparison != nil || t.traversal.ByField())
	if t.err != nil {
		return t
	}
	i, err := t.Type().FieldIndex(field)
	if err != nil {
		return t.fail(err)
	}
	if err := checkOp(op); err != nil {
		return t.fail(fmt.Errorf("%v: %w", t, err))
	}
	c := &comparison{field: t.Type().Fields[i], op: op}
	c.operand, err = operand(&c.field)
	if err == nil {
		c.test, err = c.operand.test(&c.field, op)
	}
	if err != nil {
		return t.fail(badOperand(t.Type(), &c.field, err))
	}
	t.comparison = c
	return t
}

func checkOp(op Op) error {
	if slices.Contains(ops, op) {
		return nil
	}
	return fmt.Errorf("%s is not a comparison; use one of %v", fault.Brief(string(op)), ops)
}

// target returns the operand of a comparison, which may be nil, if that is a target.
func (c *comparison) target() (int, bool) {
	if c == nil || c.operand.form != targetForm {
		return 0, false
	}
	return int(c.operand.value.Int()), true
}

func targetLiteral(target int) (literal, error) {
	_, err := targetEnd(target)
	return literal{targetForm, value.Int(int64(target))}, err
}

func badOperand(def *schema.Type, f *schema.Field, cause error) error {
	return fault.New(fault.ErrValue, "%v: field %q: %w", def, f.Name, cause)
}

func (c *comparison) equal(o *comparison) bool {
	if c == nil || o == nil {
		return c == o
	}
	return c.op == o.op && c.operand == o.operand && names.Equal(c.field.Name, o.field.Name)
}

// literalOf returns the literal that stands for a Go value in a comparison with f.
func literalOf(f *schema.Field, operand any) (literal, error) {
	r := reflect.Indirect(reflect.ValueOf(operand))
	if !r.IsValid() {
		return literal{}, nil
	}
	switch x := r.Interface().(type) {
	case Named, schema.EntityID:
		end, err := endOf(x)
		return end.literal(), err
	case Target:
		return targetLiteral(int(x))
	}
	if n, ok := value.Number(r); ok && (value.IsNumber(f.Type) || f.Type == schema.Entity) {
		if r.Kind() == reflect.Float32 && f.Type == schema.Float32 {
			n = shortest(float32(n.Float()))
		}
		return number(n), nil
	}
	v, err := value.FromGo(f, operand)
	switch {
	case err != nil || v.IsNull():
		return literal{}, err
	case f.Type == schema.Bool:
		return literal{boolForm, v}, nil
	}
	return literal{stringForm, value.Text(string(value.AppendText(nil, f, v)))}, nil
}

func (e End) literal() literal {
	if e.Name != "" {
		return literal{nameForm, value.Text(e.Name)}
	}
	return literal{idForm, value.Int(int64(e.Entity))}
}

// shortest widens a float32 by its digits, so that it prints as 0.1 and not as 0.10000000149011612.
func shortest(x float32) value.Value {
	wide, _ := strconv.ParseFloat(strconv.FormatFloat(float64(x), 'g', -1, 32), 64)
	if float32(wide) != x {
		wide = float64(x)
	}
	return value.Float(wide)
}

// number returns the literal for n, an Int wherever that is exact.
func number(n value.Value) literal {
	switch x := n.Float(); {
	case n.Kind() == value.KindUint && n.Int() >= 0:
		n = value.Int(n.Int())
	case n.Kind() == value.KindFloat && x == math.Trunc(x) && math.Abs(x) < 1<<53:
		n = value.Int(int64(x))
	}
	return literal{numberForm, n}
}

// test returns "f op l" in the field's own terms. A name or a target is only checked: the caller finds its id.
func (l literal) test(f *schema.Field, op Op) (value.Test, error) {
	operand := l.value
	want := formOf(f.Type)
	switch {
	case l.form == nullForm && f.Type == schema.JSON && (op == Equal || op == NotEqual):
		operand = value.Zero(f)
	case l.form == nullForm:
	case l.form == targetForm && want == idForm && op != Equal && op != NotEqual:
		return value.Test{}, fmt.Errorf("it cannot be compared with %s by %s; use = or !=", l.brief(), op)
	case (l.form == nameForm || l.form == targetForm) && want == idForm:
		return value.Test{}, nil
	case l.form != want && (l.form != numberForm || want != idForm):
		return value.Test{}, fmt.Errorf("it is %s and cannot be compared with %s; use %s", f.Type, l.brief(), hints[want])
	case want == idForm && operand == value.Int(0) && !f.Null && (op == Equal || op == NotEqual):
		operand = value.Null // the zero entity
	case want == stringForm:
		var err error
		if operand, err = value.Parse(f, operand.Text()); err != nil {
			return value.Test{}, err
		}
	}
	return value.NewTest(f, value.Op(op), operand), nil
}

var hints = map[form]string{
	boolForm:   "true or false",
	numberForm: "a number",
	stringForm: "text in double quotes",
	idForm:     "an entity, such as #12 or @name",
}

// formOf returns the form of the literals for a type of field.
func formOf(t schema.FieldType) form {
	switch {
	case t == schema.Bool:
		return boolForm
	case t == schema.Entity:
		return idForm
	case value.IsNumber(t):
		return numberForm
	}
	return stringForm
}

func (l literal) brief() string {
	if l.form == stringForm || l.form == nameForm {
		return fault.Brief(l.value.Text())
	}
	return string(l.appendTo(nil))
}
