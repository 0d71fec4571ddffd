package ddl

import (
	"fmt"
	"math"
	"strings"

	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// In these templates $ stands for a column's value.
const (
	timeShape = "'????-??-??T??:??:??.?????????Z'"
	toSecond  = "'%Y-%m-%dT%H:%M:%S'"
	// strftime keeps milliseconds at most, so a fraction is cut out and put back. Without a modifier it
	// would pass the hour 24 through.
	afterFraction = "ltrim(substr($, 21), '0123456789')"
	normalTime    = "CASE WHEN $ GLOB " + timeShape + " THEN $ ELSE coalesce(" +
		"CASE WHEN $ GLOB '????-??-?????:??:??.[0-9]*'" +
		"\n      THEN strftime(" + toSecond + ", substr($, 1, 19) || " + afterFraction + ", '+0 days') || '.' ||" +
		"\n        substr(substr($, 21, length($) - 20 - length(" + afterFraction + ")) || '00000000', 1, 9)" +
		"\n      ELSE strftime('%Y-%m-%dT%H:%M:%f', $, '+0 days') || '000000' END || 'Z', $) END"
	// A day that the month does not have would roll over into the next.
	invalidTime = "$ GLOB '????-??-??*' AND date(substr($, 1, 10), '+0 days') IS NOT substr($, 1, 10)" +
		"\n    OR (SELECT t NOT GLOB " + timeShape + " OR ltrim(substr(t, 21), '0123456789') <> 'Z'" +
		"\n      OR strftime(" + toSecond + ", substr(t, 1, 19), '+0 days') IS NOT substr(t, 1, 19)" +
		"\n    FROM (SELECT " + normalTime + " AS t) WHERE t IS NOT NULL)"

	// The comparison makes a number of text that spells one, which is how .import hands it over.
	isNumber = "CAST($ AS NUMERIC) = $"
)

var (
	// The least magnitude that rounds to infinity as a float32.
	overflow32 = value.Literal(value.Float(math.MaxFloat32 + 0x1p103))
	// round32 rounds a float64 to the nearest float32, which SQLite has no function for. In the normal range it uses
	// Veltkamp's split: multiplying by 2^29+1 and subtracting keeps the top 24 bits. Below that range it adds and
	// subtracts a number whose last bit is worth the smallest float32.
	round32 = fmt.Sprintf("CASE WHEN abs($) < %s THEN $ + %s - %[2]s\n      "+
		"WHEN abs($) < %s THEN $ * 536870913.0 - ($ * 536870913.0 - $) ELSE $ END",
		value.Literal(value.Float(0x1p-126)), value.Literal(value.Float(0x1.8p-97)), overflow32)
)

func fill(template, x string) string { return strings.ReplaceAll(template, "$", x) }

// normalize returns the SQL expression that gives x the form in which the library would store it: a float32 rounded,
// JSON compacted, a time in UTC at full width. The expression never fails, leaves an invalid value invalid, and
// changes nothing when it is applied twice.
func normalize(f *schema.Field, x string) string {
	switch {
	case value.IsFloat(f.Type):
		template := "$"
		if f.Type == schema.Float32 {
			template = round32
		}
		if f.Null {
			template = "CASE WHEN " + isNumber + " THEN " + fill(template, "(CAST($ AS REAL) + 0.0)") + " ELSE $ END"
		}
		return fill(template, x)
	case f.Type == schema.Entity && !f.Null:
		return fill("nullif($, 0)", x)
	case f.Type == schema.JSON || f.Type == schema.Entities:
		return fill("CASE WHEN json_valid($) THEN json($) ELSE $ END", x)
	case f.Type == schema.Time:
		return fill(normalTime, x)
	}
	return x
}

// invalidValue returns the SQL condition under which x fits its column but not the field, as 300 does for an int8. It
// also returns what the value should be, for the message. The condition never holds for NULL, and is empty if the
// column can hold nothing invalid.
func invalidValue(f *schema.Field, x string) (condition, want string) {
	least, most, ranged := value.Range(f.Type)
	var conditions []string
	switch {
	case ranged && f.Type != schema.Int64:
		conditions = []string{fmt.Sprintf("$ NOT BETWEEN %d AND %d", least, most)}
		want = fmt.Sprintf("from %d to %d (%s)", least, most, f.Type)
	case value.IsFloat(f.Type):
		want = "a number"
		if f.Type == schema.Float32 {
			conditions = []string{"abs(CAST($ AS REAL)) >= " + overflow32 + " AND abs(CAST($ AS REAL)) < 9e999"}
			want += " that fits float32"
		}
		if f.Null {
			conditions = append(conditions, "NOT ("+isNumber+" OR $ = 'NaN')")
			want += ", NULL or 'NaN'"
		}
	case f.Type == schema.JSON:
		conditions = []string{"$ IS NOT NULL AND NOT json_valid($)"}
		want = "valid JSON"
	case f.Type == schema.Entities:
		conditions = []string{fmt.Sprintf("CASE WHEN json_valid($) THEN json_type($) <> 'array' OR EXISTS (SELECT 1"+
			"\n      FROM json_each($) WHERE type <> 'integer' OR atom NOT BETWEEN 0 AND %d) ELSE $ IS NOT NULL END",
			int64(value.MaxEntity))}
		want = "a JSON array of entity ids, such as [1,2]"
	case f.Type == schema.Time:
		conditions = []string{invalidTime}
		want = "a time such as 2006-01-02T15:04:05Z"
	}
	return fill(anyOf(conditions), x), want
}
