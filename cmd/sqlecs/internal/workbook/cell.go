package workbook

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// A meaning is what a style makes of a number. A workbook stores dates and times as numbers of days.
type meaning uint8

const (
	plainNumber meaning = iota
	calendarDate
	clockTime // a time of day or a duration
)

// A converter turns the text that a workbook stores for a cell into its value.
type converter struct {
	book     *excelize.File
	date1904 bool // days are counted from 1904, as on early Macs
	meanings map[uint16]meaning
}

func newConverter(book *excelize.File) (*converter, error) {
	properties, err := book.GetWorkbookProps()
	date1904 := properties.Date1904 != nil && *properties.Date1904
	return &converter{book, date1904, map[uint16]meaning{}}, err
}

// appendRow appends a cell for each of types. texts may be shorter.
func (c *converter) appendRow(row []sheet.Cell, texts []string, types []cellType) []sheet.Cell {
	for i, t := range types {
		text := ""
		if i < len(texts) {
			text = texts[i]
		}
		row = append(row, c.cell(text, t))
	}
	return row
}

func (c *converter) cell(text string, t cellType) sheet.Cell {
	switch {
	case t.storage == asUnsaved:
		return sheet.Cell{
			Kind: sheet.Unreadable,
			Text: "the formula has no saved value; open the workbook in a spreadsheet and save it",
		}
	case strings.TrimSpace(text) == "":
		return sheet.Cell{}
	case t.storage == asBool:
		return sheet.Cell{Kind: sheet.Bool, Text: strconv.FormatBool(text == "1" || text == "true")}
	case t.storage == asDate:
		return sheet.Cell{Kind: sheet.Time, Text: text}
	case t.storage == asText:
		return sheet.Cell{Kind: sheet.Text, Text: text}
	}
	days, spelt, ok := readNumber(text)
	// Some programs call every formula's result text. It is a number if it is spelt just as one would be.
	if !ok || t.storage == asResult && spelt != text {
		return sheet.Cell{Kind: sheet.Text, Text: unescape(text)}
	}
	const daysToYear10000 = 2_958_466
	if days >= 0 && days < daysToYear10000 {
		switch c.meaningOf(t.style) {
		case calendarDate:
			return sheet.Cell{Kind: sheet.Time, Text: c.date(days)}
		case clockTime:
			return sheet.Cell{Kind: sheet.Text, Text: clock(days)}
		}
	}
	return sheet.Cell{Kind: sheet.Number, Text: spelt}
}

// escape matches how a workbook writes a character that XML cannot hold, such as _x000D_ for a CR.
var escape = regexp.MustCompile(`_x[[:xdigit:]]{4}_`)

// unescape decodes the result of a formula. The library does so only for other text.
func unescape(text string) string {
	return escape.ReplaceAllStringFunc(text, func(escaped string) string {
		code, _ := strconv.ParseUint(strings.Trim(escaped, "_x"), 16, 16) // the pattern has checked it
		return string(rune(code))
	})
}

// readNumber returns a stored number, and its shortest spelling: Excel stores 1.1 as 1.1000000000000001. A whole number
// keeps all its digits, since some programs write more than a float64 has.
func readNumber(text string) (x float64, spelt string, ok bool) {
	n, err := value.ParseNumber(strings.TrimSpace(text))
	if err != nil {
		return 0, "", false
	}
	float := &schema.Field{Type: schema.Float64}
	rounded, err := value.FitNumber(float, n)
	x = rounded.Float()
	return x, string(value.AppendText(nil, float, n)), err == nil && !math.IsNaN(x) && !math.IsInf(x, 0)
}

// duration returns a number of days to the millisecond, which is as fine as a spreadsheet keeps them.
func duration(days float64) time.Duration {
	const millisecondsPerDay = 24 * 60 * 60 * 1000
	return time.Duration(math.Round(days*millisecondsPerDay)) * time.Millisecond
}

// date spells a number of days as a date, with its time of day unless that is midnight.
func (c *converter) date(days float64) string {
	whole, fraction := math.Modf(days)
	t, _ := excelize.ExcelDateToTime(whole, c.date1904) // it fails only for a negative number
	if fraction == 0 {
		return t.Format(time.DateOnly)
	}
	return t.Add(duration(fraction)).Format(time.RFC3339Nano)
}

// clock spells a number of days as hours, minutes and seconds.
func clock(days float64) string {
	whole, fraction := math.Modf(days)
	rest := duration(fraction)
	hours := strconv.Itoa(24*int(whole) + int(rest/time.Hour))
	if len(hours) == 1 {
		hours = "0" + hours
	}
	return hours + time.Time{}.Add(rest).Format(":04:05.999")
}

func (c *converter) meaningOf(style uint16) meaning {
	m, known := c.meanings[style]
	if known {
		return m
	}
	if s, err := c.book.GetStyle(int(style)); err == nil { // Excel too shows a plain number if the style is missing
		m = builtInMeaning(s.NumFmt)
		if s.CustomNumFmt != nil {
			m = customMeaning(*s.CustomNumFmt)
		}
	}
	c.meanings[style] = m
	return m
}

// builtInMeaning returns the meaning of a number format that has a fixed id, including those of East Asia and Thailand.
func builtInMeaning(id int) meaning {
	within := func(least, most int) bool { return least <= id && id <= most }
	switch {
	case within(18, 21), within(32, 33), within(45, 47), within(75, 76), within(78, 80):
		return clockTime
	case within(14, 22), within(27, 36), within(50, 58), within(71, 81):
		return calendarDate
	}
	return plainNumber
}

var (
	// notCodes matches what a number format has besides its codes: quoted and escaped text, padding, the word General,
	// and brackets, which hold a colour, a condition or a currency.
	notCodes = regexp.MustCompile(`"[^"]*"|[\\_*].|general|\[[^\]]*\]`)
	elapsed  = regexp.MustCompile(`\[(h+|m+|s+)\]`)
)

// customMeaning returns the meaning of a number format such as "yyyy-mm-dd" or "h:mm".
func customMeaning(format string) meaning {
	format = strings.ToLower(format)
	codes := notCodes.ReplaceAllString(format, "")
	switch {
	case strings.ContainsAny(codes, "#?"), strings.HasPrefix(codes, "0"):
		return plainNumber // the letters are a unit, as in 0.0 m
	case strings.ContainsAny(codes, "yd"):
		return calendarDate
	case strings.ContainsAny(codes, "hs"), elapsed.MatchString(format):
		return clockTime
	case strings.Contains(codes, "m"): // without hours or seconds it is the month
		return calendarDate
	}
	return plainNumber
}
