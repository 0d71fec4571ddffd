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
	// MaxItems is the longest list of edges or ids in a line. A realistic list of that length is about MaxLine bytes.
	MaxItems = 4_000_000
	// MaxTypes is how many types an import may define. SQLite takes longer over each table than over the last.
	MaxTypes = 2048
	// A gzipped file may unpack to freeBytes and freeLines whatever its size. Beyond either, it may be at most
	// maxGrowth times its packed size. Real files shrink about tenfold, and a decompression bomb a thousandfold.
	maxGrowth = 200
	freeBytes = 2 * MaxLine
	freeLines = 2_000_000
)

// ErrLong reports text that goes on past [MaxLine].
var ErrLong = fmt.Errorf("the line is longer than the limit of %d MiB", MaxLine>>20)

// A lineLimiter stops an endless stream without line ends before it fills the disk. It sees bytes that are not decoded
// yet. No encoding is more than four times the size of UTF-8, so it refuses no line that a [Window] would accept.
type lineLimiter struct {
	r   io.Reader
	run int // bytes since the last read that had a line end
}

func (s *lineLimiter) Read(p []byte) (int, error) {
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

// A gzipReader unpacks a file, and refuses a decompression bomb.
type gzipReader struct {
	packed          *io.SectionReader
	gzip            *gzip.Reader
	unpacked, lines int64
}

func gunzip(packed *io.SectionReader) io.Reader {
	z, err := gzip.NewReader(bufio.NewReader(packed))
	if err != nil {
		return errorReader{damaged(err)}
	}
	return &gzipReader{packed: packed, gzip: z}
}

func (u *gzipReader) Read(p []byte) (int, error) {
	n, err := u.gzip.Read(p)
	u.unpacked += int64(n)
	u.lines += int64(max(bytes.Count(p[:n], []byte("\n")), bytes.Count(p[:n], []byte("\r"))))
	taken, _ := u.packed.Seek(0, io.SeekCurrent)
	if (u.unpacked > freeBytes || u.lines > freeLines) && u.unpacked > maxGrowth*taken {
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
