package value

import (
	"fmt"
	"math"
	"math/big"
	"strconv"

	"github.com/sqlecs/sqlecs/schema"
)

// An Op is the way in which a [Test] compares. The text of the first six is their SQL.
type Op string

// The comparisons, and what some of them reduce to.
const (
	Eq      Op = "="
	Ne      Op = "!="
	Lt      Op = "<"
	Le      Op = "<="
	Gt      Op = ">"
	Ge      Op = ">="
	IsNull  Op = "is null"
	NotNull Op = "is not null"
	Always  Op = "is a value" // neither null nor NaN
	Missing Op = "is missing" // null or NaN
	Never   Op = "never"
)

// A Test is a comparison whose operand is a value of the field's own kind, so that memory,
// an index and SQL all give the same answer.
type Test struct {
	Op      Op
	Operand Value
}

// NewTest returns the test "field op operand", for one of the six comparisons. The operand is Null,
// any number if the field is numeric, or else a value of the field.
func NewTest(f *schema.Field, op Op, operand Value) Test {
	switch {
	case operand.IsNull() && op == Eq && HoldsNull(f):
		return Test{Op: IsNull}
	case operand.IsNull() && op == Ne:
		return Test{Op: NotNull}
	case operand.IsMissing():
		return Test{Op: Never}
	case operand.kind == KindText || operand.kind == KindBlob:
		return Test{op, operand}
	}
	near := nearest(f.Type, operand)
	order := near.exact().Cmp(operand.exact())
	if order == 0 || f.Type == schema.Float32 && printsAs(near, operand) {
		return Test{op, near}
	}
	// The field cannot hold the operand, so compare with near, as no value lies between the two. For an integer
	// field, "< 2.5" becomes "<= 2".
	switch below := op == Lt || op == Le; {
	case op == Eq:
		return Test{Op: Never}
	case op == Ne:
		return Test{Op: Always}
	case below && order < 0:
		return Test{Le, near}
	case below:
		return Test{Lt, near}
	case order < 0:
		return Test{Gt, near}
	}
	return Test{Ge, near}
}

// nearest returns a neighbour of the number v among the values of a field of type t.
func nearest(t schema.FieldType, v Value) Value {
	switch t {
	case schema.Float64:
		return Float(v.Approx())
	case schema.Float32:
		return Float(float64(float32(v.Approx())))
	case schema.Uint64:
		n, _ := v.exact().Uint64()
		return Uint(n)
	}
	n, _ := v.exact().Int64()
	return Int(n)
}

// printsAs reports whether a float32 is shown as the operand, so that "= 0.1" finds the value shown as 0.1.
func printsAs(narrow, operand Value) bool {
	shown, err := strconv.ParseFloat(strconv.FormatFloat(narrow.Float(), 'g', -1, 32), 64)
	return err == nil && shown == operand.Approx()
}

func (v Value) exact() *big.Float {
	switch v.kind {
	case KindInt:
		return new(big.Float).SetInt64(v.Int())
	case KindUint:
		return new(big.Float).SetUint64(v.bits)
	}
	return big.NewFloat(v.Float())
}

// Holds reports whether a value of the field passes the test.
func (t Test) Holds(v Value) bool {
	switch {
	case t.Op == IsNull || t.Op == NotNull:
		return v.IsNull() == (t.Op == IsNull)
	case t.Op == Missing:
		return v.IsMissing()
	case t.Op == Never || v.IsMissing():
		return false
	}
	return t.Op.Accepts(Compare(v, t.Operand))
}

// Accepts reports whether a comparison holds of two things, given their order as cmp.Compare does.
func (op Op) Accepts(order int) bool {
	switch op {
	case Eq:
		return order == 0
	case Ne:
		return order != 0
	case Lt:
		return order < 0
	case Le:
		return order <= 0
	case Gt:
		return order > 0
	case Ge:
		return order >= 0
	}
	return true
}

// SQL returns the test as a condition on a column. Operand is the SQL for ToSQL of t.Operand: a literal or a parameter.
func (t Test) SQL(f *schema.Field, column, operand string) string {
	plain := fmt.Sprintf("%s %s %s", column, t.Op, operand)
	textNaN := IsFloat(f.Type) && f.Null
	below := t.Op == Lt || t.Op == Le
	number := column + " <= " + floatLiteral(math.Inf(1)) // text sorts after every number
	switch {
	case t.Op == Never:
		return "0"
	case t.Op == Missing && textNaN:
		return fmt.Sprintf("(%[1]s IS NULL OR %[1]s = '%[2]s')", column, nanText)
	case t.Op == IsNull || t.Op == Missing:
		return column + " IS NULL"
	case t.Op == NotNull && !HoldsNull(f):
		return "1"
	case t.Op == Always && textNaN:
		return number
	case t.Op == NotNull || t.Op == Always:
		return column + " IS NOT NULL"
	case textNaN && !below && t.Op != Eq:
		return fmt.Sprintf("(%s AND %s)", plain, number)
	case f.Type != schema.Uint64 || t.Op == Eq || t.Op == Ne:
		return plain
	}
	// The upper half of uint64 is stored as negative numbers.
	half := column + " < 0"
	join := "OR"
	if below {
		half = column + " >= 0"
	}
	if below == (t.Operand.Int() >= 0) {
		join = "AND"
	}
	return fmt.Sprintf("(%s %s %s)", plain, join, half)
}
