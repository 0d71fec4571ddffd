package input

import (
	"cmp"
	"errors"
	"io"
	"regexp"
	"strings"
)

// A Format is a kind of file that can be imported.
type Format string

// The formats.
const (
	JSONL Format = "jsonl"
	CSV   Format = "csv"
	Ark   Format = "ark"
)

// unsupported lists the first bytes of the files that people mistake for importable ones.
var unsupported = []struct{ magic, advice string }{
	{"PK\x03\x04", "it is a workbook or a zip archive; save the sheet as CSV, or unpack it"},
	{"\xd0\xcf\x11\xe0", "it is an Excel workbook; save the sheet as CSV"},
	{"SQLite format 3\x00", "it is a database; to import from a world, export that first"},
	{"\x28\xb5\x2f\xfd", "it is packed with zstd; unpack it first"},
	{"\xfd7zXZ\x00", "it is packed with xz; unpack it first"},
	{"\x1f\x8b", "it is gzipped twice; unpack it first"},
}

var (
	arkStart  = regexp.MustCompile(`^\{\s*"(World|Types|Components|Resources)"\s*:`)
	jsonStart = regexp.MustCompile("^((//|#|```).*[\r\n]\\s*)*(\\{|\\[\\s*[{\\]])")
	jsonLater = regexp.MustCompile(`[\r\n]\{"(sqlecs|entity|component|relation|resource)":`) // as after a log line
	jsonName  = regexp.MustCompile(`(?i)\.(nd)?jsonl?(\.gz)?$`)
)

// detect finds the file's compression, encoding and format, and checks that all of it decodes.
func (f *File) detect() error {
	head, err := readHead(f.unpacked())
	f.gzipped = strings.HasPrefix(head, "\x1f\x8b")
	if f.gzipped {
		head, err = readHead(f.unpacked())
	}
	if err != nil {
		return err
	}
	for _, kind := range unsupported {
		if strings.HasPrefix(head, kind.magic) {
			return errors.New(kind.advice)
		}
	}
	f.encoding = cmp.Or(encodingByMark(head), f.encoding, encodingByZeros(head))
	if head, err = readHead(f.Text()); err != nil {
		return err
	}
	if strings.Contains(firstLine(head), "\x00") {
		return errors.New("it is not text: its first line has a zero byte; if it is UTF-16, say so with --encoding")
	}
	if f.Format == "" {
		f.Format = formatOf(f.Name, strings.TrimSpace(head))
	}
	return f.checkEncoding(f.Format == CSV && f.encoding == nil)
}

func readHead(r io.Reader) (string, error) {
	head, err := io.ReadAll(io.LimitReader(r, chunk))
	return string(head), err
}

func firstLine(text string) string { return text[:strings.IndexAny(text+"\n", "\r\n")] }

// formatOf guesses a format from the start of the text. Broken JSON counts as JSON, whose errors then make more sense
// than CSV's would. Any text is valid CSV of one column, so in that case the file's name decides.
func formatOf(name, head string) Format {
	switch {
	case arkStart.MatchString(head):
		return Ark
	case head == "", jsonStart.MatchString(head), jsonLater.MatchString(head),
		jsonName.MatchString(name) && !strings.ContainsAny(firstLine(head), ",;|\t"):
		return JSONL
	}
	return CSV
}
