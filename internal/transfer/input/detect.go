package input

import (
	"errors"
	"io"
	"strings"
)

// A Format is a kind of file that can be imported.
type Format string

// The formats.
const (
	JSONL Format = "jsonl" // a world, as the export writes it
	CSV   Format = "csv"
	JSON  Format = "json" // a table of plain objects
	XLSX  Format = "xlsx"
	Ark   Format = "ark"
)

const zipMagic = "PK\x03\x04"

// unsupported lists the first bytes of the files that people mistake for importable ones.
var unsupported = []struct{ magic, advice string }{
	{zipMagic, "it is a workbook or a zip archive, not text"},
	{"\xd0\xcf\x11\xe0", "it is an old Excel workbook, or one with a password; save it as a plain .xlsx or as CSV"},
	{"SQLite format 3\x00", "it is a database; to import from a world, export that first"},
	{"\x28\xb5\x2f\xfd", "it is packed with zstd; unpack it first"},
	{"\xfd7zXZ\x00", "it is packed with xz; unpack it first"},
	{"\x1f\x8b", "it is gzipped twice; unpack it first"},
}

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
	if f.Format == "" && strings.HasPrefix(head, zipMagic) {
		f.Format = XLSX
	}
	if f.Format == XLSX {
		return f.storeUnpacked()
	}
	for _, kind := range unsupported {
		if strings.HasPrefix(head, kind.magic) {
			return errors.New(kind.advice)
		}
	}
	f.encoding = encodingOf(head, f.encoding)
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

// storeUnpacked prepares a workbook, which is not read in order and so cannot be unpacked as it is read.
func (f *File) storeUnpacked() error {
	if f.gzipped {
		releasePacked := f.release
		f.release = func() error { return nil }
		if err := errors.Join(f.spool(f.unpacked()), releasePacked()); err != nil {
			return err
		}
		f.gzipped = false
	}
	f.Size = f.stored.Size()
	return nil
}

func readHead(r io.Reader) (string, error) {
	head, err := io.ReadAll(io.LimitReader(r, chunk))
	return string(head), err
}

func firstLine(text string) string { return text[:strings.IndexAny(text+"\n", "\r\n")] }
