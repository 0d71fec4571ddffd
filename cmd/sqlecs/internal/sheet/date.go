package sheet

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	// A date is three numbers or two and a month's name; a time of day may follow.
	datePattern = regexp.MustCompile(`^(\d{1,4}|[A-Za-z]{3,9})(\.? |[-/.])(\d{1,2}|[A-Za-z]{3,9})(?:[.,]? |[-/.])` +
		`(\d{1,4})(?:(?:[Tt]|,? )(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?[ \x{202f}]?([AaPp][Mm])?` +
		` ?(?:[Zz]|UTC|GMT|([-+]\d\d)(?::?(\d\d))?)?)?$`)
	isoLayouts = map[int]string{len(time.DateOnly): time.DateOnly, len(time.DateTime): time.DateTime}
)

// parseTime reads a date in the given order, which matters only where the year comes last and the month is a number.
// A time with no zone is UTC. A year of two digits is read only if short allows it.
func parseTime(s string, order Reading, short bool) (time.Time, bool) {
	if len(s) < 6 || len(s) > 48 || s[len(s)-1]-'0' > 9 && !strings.Contains(s, ":") {
		return time.Time{}, false
	}
	if s[4] == '-' {
		layout, ok := isoLayouts[len(s)]
		if !ok {
			layout = time.RFC3339Nano
		}
		if t, err := time.Parse(layout, s); err == nil {
			return t, true
		}
	}
	// The groups are: 1 to 4 the date, 5 to 8 the time, 9 AM or PM, 10 and 11 the zone's offset.
	m := datePattern.FindStringSubmatch(s)
	if m == nil {
		return time.Time{}, false
	}
	year, month, day, ok := arrangeDate(m[1], m[2], m[3], m[4], order, short)
	hour := atoi(m[5])
	minute := atoi(m[6])
	second := atoi(m[7])
	if half := strings.ToLower(m[9]); half != "" {
		ok = ok && 1 <= hour && hour <= 12
		hour %= 12
		if half == "pm" {
			hour += 12
		}
	}
	t := time.Date(year, time.Month(month), day, hour, minute, second, atoi((m[8] + "000000000")[:9]), time.UTC)
	ok = ok && int(t.Month()) == month && t.Day() == day && t.Hour() == hour && t.Minute() == minute
	if m[10] != "" {
		ok = ok && atoi(m[10][1:]) < 24 && atoi(m[11]) < 60
		t = t.Add(-time.Duration(atoi(m[10]))*time.Hour - time.Duration(atoi(m[10][:1]+m[11]))*time.Minute)
	}
	return t, ok
}

// arrangeDate says which of a date's three parts a, b and c is the year, the month and the day. mark is the separator
// after a. By custom, a date with dots never has the month first.
func arrangeDate(a, mark, b, c string, order Reading, short bool) (year, month, day int, ok bool) {
	named := monthOf(a) + monthOf(b)
	switch {
	case len(a) == 4 && countDigits(a) == 4:
		spelt := named > 0 || mark == "/" || mark != " " && len(b) == 2 && len(c) == 2 // 2024.1.3 is a version
		return atoi(a), named + atoi(b), atoi(c), spelt
	case named > 0:
		month = named
		day = atoi(a) + atoi(b)
		ok = true
		short = short || mark == "-"
	case order == MonthFirst:
		month = atoi(a)
		day = atoi(b)
		ok = mark == "/" || mark == "-"
	default:
		month = atoi(b)
		day = atoi(a)
		ok = mark != " "
	}
	year = atoi(c)
	if len(c) == 2 && short {
		return 1969 + (year+31)%100, month, day, ok // as POSIX has it
	}
	return year, month, day, ok && len(c) == 4 && year >= 1000
}

// monthOf returns the number of the month whose English name starts with s, or 0.
func monthOf(s string) int {
	for m := time.January; m <= time.December && len(s) >= 3; m++ {
		if name := m.String(); len(s) <= len(name) && strings.EqualFold(s, name[:len(s)]) {
			return int(m)
		}
	}
	return 0
}

func atoi(s string) int {
	n, _ := strconv.Atoi(s) // a part that is absent or a word counts as 0
	return n
}

// dateReadings returns the ways in which s is a date.
func dateReadings(s string, short bool) Reading {
	dayFirst, ok := parseTime(s, DayFirst, short)
	if ok && countDigits(s) == 4 {
		return date
	}
	var ways Reading
	if ok {
		ways = DayFirst
	}
	if monthFirst, also := parseTime(s, MonthFirst, short); also {
		ways |= MonthFirst
		if ok && !dayFirst.Equal(monthFirst) {
			ways |= ambiguous
		}
	}
	return ways
}
