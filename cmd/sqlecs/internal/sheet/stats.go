package sheet

import (
	"cmp"
	"math/bits"
	"strings"
	"time"

	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// An example is a cell that an error or a note may quote.
type example struct {
	line int
	text string
}

// keepFirst records a cell, unless one is recorded already.
func (e *example) keepFirst(line int, text string) {
	if e.line == 0 {
		*e = example{line, strings.Clone(text)}
	}
}

// A kindSet has a bit for each [Kind].
type kindSet uint16

func (s kindSet) has(k Kind) bool { return s&(1<<k) != 0 }

// A columnStats is what [Sheet.Infer] has seen of one column.
type columnStats struct {
	*Column
	inferred bool // the field's type is to be found from the cells

	all    Reading // the readings that every cell has
	some   Reading // the readings that at least one cell has
	proven Reading // the decimal marks and date orders that some cell allows while it rules out the other

	kinds       kindSet
	values      int  // cells that have a reading
	words       int  // cells that can only be text
	hasRealWord bool // some word is not a placeholder for a missing value
	empty       bool // some cell is empty

	convincing bool // some cell is more than one repeated letter or "nan", which could as well be a name
	letter     byte // the previous cell's first letter, in lower case, until the column is convincing

	first          example // a cell that is not empty
	firstOtherKind example // a cell whose kind is not that of the first
	firstAmbiguous example // a cell whose value depends on the decimal mark or the date order
	firstWord      example // a cell that can only be text
	firstDate      example // a cell that a workbook stores as a date
	firstComma     example // a cell that is a number only with a decimal comma

	spellings // for the notes
}

// valueKinds returns the kinds of the cells that the file says hold a value.
func (t *columnStats) valueKinds() kindSet {
	return t.kinds & (1<<Text | 1<<Number | 1<<Bool | 1<<Time | 1<<Nested)
}

// mixed reports whether the file gives the column values of several kinds.
func (t *columnStats) mixed() bool { return bits.OnesCount16(uint16(t.valueKinds())) > 1 }

// onlyText reports whether the file says that every value is text.
func (t *columnStats) onlyText() bool { return t.valueKinds() == 1<<Text }

// add counts one cell.
func (t *columnStats) add(line int, cell Cell) {
	if !t.kinds.has(cell.Kind) {
		t.addKind(line, cell)
	}
	if !t.inferred && !hasReadings(t.Field) {
		t.empty = t.empty || trim(cell.Text) == ""
		return // the user has given it a type that has no readings to choose from
	}
	ways := t.readings(cell)
	switch {
	case cell.Kind == Unreadable:
		return
	case ways == 0 && trim(cell.Text) == "":
		t.empty = true
		return
	case ways == 0:
		t.words++
		t.firstWord.keepFirst(line, cell.Text)
		t.hasRealWord = t.hasRealWord || !isPlaceholder(cell.Text)
	case ways != identifier:
		t.values++
	}
	t.first.keepFirst(line, cell.Text)
	t.all &= ways
	t.some |= ways
	for _, rivals := range [...]Reading{number, date} {
		if ways&rivals != rivals {
			t.proven |= ways & rivals
		}
	}
	if ways&ambiguous != 0 {
		t.firstAmbiguous.keepFirst(line, cell.Text)
	}
	if ways&number == Comma && strings.Contains(cell.Text, ",") {
		t.firstComma.keepFirst(line, cell.Text)
	}
	t.convincing = t.convincing || t.convinces(cell, ways)
	if (t.inferred || !t.New) && t.all&(number|boolean) != 0 {
		t.spellings.add(line, cell, ways)
	}
}

// convinces reports whether a cell shows that its column is more than text. Two kinds of cell do not, since they could as
// well be a name or a grade: y or n if the cells before it have that same letter, and a word such as "Nan" or "inf".
func (t *columnStats) convinces(cell Cell, ways Reading) bool {
	letter := cell.Text[0] | 0x20 // in lower case
	previous := cmp.Or(t.letter, letter)
	t.letter = letter
	if ways == boolean && len(cell.Text) == 1 {
		return letter != previous
	}
	return !isNaNOrInf(cell.Text) || cell.Text == "NaN" || cell.guarded || t.sheet.exported
}

// isPlaceholder reports whether a word stands for a missing value, as NA and #DIV/0! do, but not the range 1-2.
func isPlaceholder(word string) bool {
	return noValue.MatchString(word) && (word[0] == '#' || !strings.ContainsAny(word, decimalDigits))
}

// hasReadings reports whether a field's cells depend on a decimal mark or a date order.
func hasReadings(f *schema.Field) bool { return f.Type == schema.Time || value.IsNumber(f.Type) }

// addKind records a kind that the column has not had yet.
func (t *columnStats) addKind(line int, cell Cell) {
	if cell.Kind == Text && t.sheet.records && isNonFiniteJSON(cell.Text) {
		return // it leaves a column of numbers unmixed
	}
	t.kinds |= 1 << cell.Kind
	if cell.Kind == Time {
		t.firstDate.keepFirst(line, cell.Text)
	}
	if t.mixed() {
		t.firstOtherKind.keepFirst(line, cell.Text)
	}
}

// readings returns the ways in which one of the column's cells can be read as something other than text.
func (t *columnStats) readings(cell Cell) Reading {
	if !t.inferred {
		return readingsWithYears(cell, t.shortYears)
	}
	if cell.Kind == Text && t.sheet.records {
		return jsonStringReadings(cell.Text)
	}
	ways := readingsWithYears(cell, t.shortYears)
	if t.sheet.exported && cell.quoted && ways != 0 && !strings.Contains(cell.Text, ",") {
		return identifier // an export writes needless quotes only around text
	}
	return ways
}

// jsonStringReadings returns the readings of a JSON string. It stands for something else only where JSON has no other
// way to write that: a date in ISO 8601, or a float that is not finite.
func jsonStringReadings(s string) Reading {
	switch {
	case isNonFiniteJSON(s):
		return number
	case looksISO(s):
		return dateReadings(s, false)
	}
	return 0
}

// looksISO reports whether text starts as a date in ISO 8601 does.
func looksISO(s string) bool { return len(s) >= len(time.DateOnly) && s[4] == '-' && s[7] == '-' }

func isNonFiniteJSON(s string) bool { return s == "NaN" || s == "+Inf" || s == "-Inf" }
