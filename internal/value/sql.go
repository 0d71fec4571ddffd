package value

import (
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode"

	"github.com/sqlecs/sqlecs/schema"
)

// nanText is NaN in a nullable float column, where NULL already means null.
const nanText = "NaN"

// ColumnType returns the type of a field's column in a STRICT table.
func ColumnType(f *schema.Field) string {
	_, _, ranged := Range(f.Type)
	switch {
	case ranged || f.Type == schema.Uint64:
		return "INTEGER"
	case IsFloat(f.Type) && f.Null:
		return "ANY"
	case IsFloat(f.Type):
		return "REAL"
	case f.Type == schema.Bytes:
		return "BLOB"
	}
	return "TEXT"
}

// ToSQL returns a field's value as its column holds it. SQLite has no NaN and no unsigned integers.
func ToSQL(f *schema.Field, v Value) Value {
	switch {
	case v.kind == KindUint:
		return Int(v.Int())
	case !v.IsNaN():
		return v
	case f.Null:
		return Text(nanText)
	}
	return Null
}

// FromSQL undoes [ToSQL]. It refuses a value that the field cannot hold, which only a writer that bypassed the
// triggers can have stored.
func FromSQL(f *schema.Field, v Value) (Value, error) {
	switch {
	case v.kind == KindFloat && f.Type == schema.Float64, v.kind == KindInt && f.Type == schema.Int64:
		return v, nil
	case IsFloat(f.Type) && (v == Text(nanText) || v.kind == KindNull && !f.Null):
		return Float(math.NaN()), nil
	case v.kind == KindNull:
		return null(f)
	case v.kind == KindInt && f.Type == schema.Uint64:
		return Uint(v.bits), nil
	case v.kind == KindInt || v.kind == KindFloat:
		return FitNumber(f, v)
	case v.kind == KindBlob && f.Type == schema.Bytes:
		return v, nil
	case v.kind == KindText && f.Type == schema.JSON && strings.TrimSpace(v.text) == "null":
		return Text("null"), nil
	case v.kind == KindText && ColumnType(f) == "TEXT":
		return Parse(f, v.text)
	}
	return Null, fmt.Errorf("%v is not a valid %s", v, f.Type)
}

// SortKeys returns the terms of an ORDER BY that sort a field's column as its values compare, after null and NaN.
func SortKeys(f *schema.Field, column string) []string {
	if f.Type == schema.Uint64 { // whose upper half is stored as negative numbers
		return []string{column + " < 0", column}
	}
	return []string{NullForNaN(f, column)}
}

// ApproxSQL returns the SQL for [Value.Approx] of a number field's column. It gives NULL in place of NaN.
func ApproxSQL(f *schema.Field, column string) string {
	switch {
	case IsFloat(f.Type):
		return NullForNaN(f, column)
	case f.Type == schema.Uint64: // each half is exact, so the sum is rounded only once
		return fmt.Sprintf("((%[1]s >> 32 & 4294967295) * 4294967296.0 + (%[1]s & 4294967295))", column)
	}
	return "CAST(" + column + " AS REAL)"
}

// NullForNaN returns the SQL for a field's column, with NULL in place of NaN.
func NullForNaN(f *schema.Field, column string) string {
	if IsFloat(f.Type) && f.Null {
		return fmt.Sprintf("nullif(%s, '%s')", column, nanText)
	}
	return column
}

// Literal returns a column's value as an SQL expression that every version of SQLite reads back exactly.
// It holds no control characters.
func Literal(v Value) string {
	switch {
	case v.kind == KindNull || v.IsNaN():
		return "NULL"
	case v.kind == KindFloat:
		return floatLiteral(v.Float())
	case v.kind == KindBlob:
		return "x'" + hex.EncodeToString([]byte(v.text)) + "'"
	case v.kind != KindText:
		return strconv.FormatInt(v.Int(), 10)
	case strings.ContainsFunc(v.text, unicode.IsControl):
		return "CAST(" + Literal(Blob(v.text)) + " AS TEXT)"
	}
	return "'" + strings.ReplaceAll(v.text, "'", "''") + "'"
}

// floatLiteral avoids the numbers that SQLite's parser rounds wrongly: tiny ones, and those whose
// shortest digits lie near the midpoint of two floats.
func floatLiteral(x float64) string {
	const scale, exactDigits = 600, 18
	switch {
	case math.IsInf(x, 1):
		return "9e999"
	case math.IsInf(x, -1):
		return "-9e999"
	case x != 0 && math.Abs(x) < 1e-280:
		return fmt.Sprintf("(%s * %s)", floatLiteral(math.Ldexp(x, scale)), floatLiteral(math.Ldexp(1, -scale)))
	}
	short := string(appendFloat(nil, x, 64))
	if !strings.ContainsAny(short, ".e") {
		short += ".0"
	}
	for _, nudge := range []float64{-0x1p-58, 0x1p-58} {
		exact, _, _ := big.ParseFloat(short, 10, 128, big.ToNearestEven)
		exact.Add(exact, new(big.Float).Mul(exact, big.NewFloat(nudge)))
		if near, _ := exact.Float64(); near != x {
			return strconv.FormatFloat(x, 'e', exactDigits, 64)
		}
	}
	return short
}
