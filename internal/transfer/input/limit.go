package input

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
)

const (
	// MaxLine is the longest line, CSV row or JSON value, in bytes.
	MaxLine = 64 << 20
	// MaxItems is the longest list of edges or ids in a line. A line of real ones reaches MaxLine about as soon.
	MaxItems = 4_000_000
	// MaxTypes is how many types an import may define. SQLite takes longer over each table than over the last.
	MaxTypes = 2048
	// Real files shrink some tenfold, and a bomb a thousand. Past either allowance, maxGrowth tells them apart.
	maxGrowth = 200
	freeBytes = 2 * MaxLine
	freeLines = 2_000_000
)

// ErrLong reports text that goes on past [MaxLine].
var ErrLong = fmt.Errorf("the line is longer than the limit of %d MiB", MaxLine>>20)

// shortLines ends an endless stream without line ends before it fills the disk. No encoding takes four times the
// room of UTF-8 and more, so it refuses nothing that a Window would take.
type shortLines struct {
	r   io.Reader
	run int
}

func (s *shortLines) Read(p []byte) (int, error) {
	n, err := s.r.Read(p)
	s.run += n
	if bytes.ContainsAny(p[:n], "\r\n") {
		s.run = 0
	}
	if s.run > 4*MaxLine {
		return 0, ErrLong
	}
	return n, err
}

type unpacker struct {
	packed       *io.SectionReader
	gzip         *gzip.Reader
	given, lines int64
}

func gunzip(packed *io.SectionReader) io.Reader {
	z, err := gzip.NewReader(bufio.NewReader(packed))
	if err != nil {
		return failed{damaged(err)}
	}
	return &unpacker{packed: packed, gzip: z}
}

func (u *unpacker) Read(p []byte) (int, error) {
	n, err := u.gzip.Read(p)
	u.given += int64(n)
	u.lines += int64(max(bytes.Count(p[:n], []byte("\n")), bytes.Count(p[:n], []byte("\r"))))
	taken, _ := u.packed.Seek(0, io.SeekCurrent)
	if (u.given > freeBytes || u.lines > freeLines) && u.given > maxGrowth*taken {
		return 0, fmt.Errorf("it unpacks to more than the limit of %d times its size; if that is meant, unpack it first",
			maxGrowth)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = damaged(err)
	}
	return n, err
}

// damaged does not wrap its cause, so that a cut file cannot pass for the end of the text.
func damaged(cause error) error {
	return errors.New("the gzip data is damaged or cut short: " + cause.Error())
}
