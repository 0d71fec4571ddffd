package sheet

import (
	"math/bits"
	"strconv"
	"strings"
)

// maxPadded bounds the memory that one column takes to find two cells that differ only in zeros.
const maxPadded = 4096

// floatDigits is the most significant digits that it takes to write any float64.
const floatDigits = 17

// spellings records the cells of a column that would lose characters as numbers or truth values, where those
// characters might have mattered.
type spellings struct {
	firstGroupedForPoint example // with a thousands mark, if the decimal mark is a point: 101,102 or 64 128
	firstGroupedForComma example // with one if it is a comma: 1.250 or 64 128
	firstCode            example // which may be a code: 1234E5, or 007 in a field that is known to be a number
	firstRounded         example // with more digits than a float64 keeps, or too small for one

	// padded has the cells whose fractions end in a zero, such as 1.10, by their text without it. They matter only if
	// fractions differ in length, since only then can another cell be the same number.
	padded    map[string]example
	fractions uint64 // a bit for each length that a fraction has had

	sawTrue, sawFalse bool
}

// add looks at a cell that is a number or a truth value.
func (p *spellings) add(line int, cell Cell, ways Reading) {
	text := cell.Text
	if ways == boolean {
		truth, _ := lookUp(boolWords, narrow(trim(text)))
		p.sawTrue = p.sawTrue || truth
		p.sawFalse = p.sawFalse || !truth
		return
	}
	if ways&identifier != 0 {
		p.firstCode.keepFirst(line, text)
	}
	if len(text) > floatDigits && significantDigits(text) > floatDigits {
		p.firstRounded.keepFirst(line, text)
	}

	_, fraction, _, plain := scanPlainNumber(text)
	if !plain && strings.ContainsAny(text, "eE") && vanishes(text) {
		p.firstRounded.keepFirst(line, text)
	}
	if cell.Kind != Number {
		if !plain || fraction == 3 {
			p.addMarks(line, trim(text))
		}
		if !plain {
			fraction = fractionLength(text)
		}
		if fraction > 0 && text[len(text)-1] == '0' {
			p.addPadded(line, text)
		}
	}
	p.fractions |= 1 << min(fraction, 63)
}

// mayHaveMerged reports whether two cells could be one number that only zeros tell apart.
func (p *spellings) mayHaveMerged() bool {
	return len(p.padded) > 0 && bits.OnesCount64(p.fractions) > 1
}

// addMarks looks at what a number has besides digits.
func (p *spellings) addMarks(line int, text string) {
	if p.firstGroupedForPoint.line == 0 && strings.ContainsAny(text, ","+spaceMarks) {
		p.firstGroupedForPoint.keepFirst(line, text)
	}
	if p.firstGroupedForComma.line == 0 && strings.ContainsAny(text, "."+spaceMarks) {
		p.firstGroupedForComma.keepFirst(line, text)
	}
	if others := strings.Trim(text, decimalDigits); others == "E" || others == "e" {
		p.firstCode.keepFirst(line, text)
	}
}

func (p *spellings) addPadded(line int, text string) {
	if len(p.padded) == maxPadded {
		return
	}
	if p.padded == nil {
		p.padded = map[string]example{}
	}
	if _, seen := p.padded[unpadded(text)]; !seen {
		text = strings.Clone(text)
		p.padded[unpadded(text)] = example{line, text}
	}
}

const decimalDigits = "0123456789"

// fractionLength returns the number of digits after the point or comma that a number ends with, or 0.
func fractionLength(text string) int {
	rest := strings.TrimRight(text, decimalDigits)
	if !strings.HasSuffix(rest, ".") && !strings.HasSuffix(rest, ",") {
		return 0
	}
	return len(text) - len(rest)
}

// unpadded returns a number without the zeros that end its fraction: 1.10 gives 1.1, and 2.0 gives 2.
func unpadded(text string) string {
	if fractionLength(text) == 0 {
		return text
	}
	return strings.TrimRight(strings.TrimRight(text, "0"), ".,")
}

// vanishes reports whether a number that is not zero, such as 1e-400, is too small for a float64 to tell from zero.
func vanishes(text string) bool {
	x, err := strconv.ParseFloat(strings.Replace(trim(text), ",", ".", 1), 64)
	return err == nil && x == 0 && significantDigits(text) > 0
}

// significantDigits counts a number's digits from the first to the last that is not zero, leaving out its exponent.
func significantDigits(text string) (count int) {
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		text = text[:i]
	}
	for _, r := range strings.TrimFunc(text, func(r rune) bool { return r < '1' || r > '9' }) {
		if '0' <= r && r <= '9' {
			count++
		}
	}
	return count
}
