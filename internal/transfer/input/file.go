// Package input opens the files that are imported, and holds the limits that every format shares.
//
// [Open] and [Read] return a [File], after detecting its compression, encoding and [Format]. Whatever those are, a File
// gives UTF-8 text that can be read more than once: as a stream ([File.Text]), line by line ([File.Lines]) or through a
// [Window]. Only a workbook is not text, and is read through [File.Bytes].
//
// A [Position] puts the file and the line in front of an error.
package input

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"
)

// spoolInMemory is how much of a stream is held in memory before it goes to a temporary file.
const spoolInMemory = 4 << 20

// Options override what would be detected from a file's content. A zero field is detected.
type Options struct {
	Format   Format
	Encoding encoding.Encoding
}

// A File is text or a workbook to import. It must be closed.
type File struct {
	Name   string // as errors show it
	Format Format
	Size   int64 // of the text
	// Guessed is set if the file is not UTF-8, and was taken for Windows-1252.
	Guessed bool
	// Progress, if set, is told how far into the text each reader has come.
	Progress func(offset int64)

	ctx      context.Context // ends every read
	stored   *io.SectionReader
	gzipped  bool
	encoding encoding.Encoding // nil for UTF-8
	release  func() error
}

// Open opens the file at path, which may be a pipe.
func Open(ctx context.Context, path string, o Options) (*File, error) {
	source, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := source.Stat()
	if err != nil || !info.Mode().IsRegular() {
		defer source.Close()
		return Read(ctx, path, source, o)
	}
	f := &File{Name: path, ctx: ctx, stored: io.NewSectionReader(source, 0, info.Size()), release: source.Close}
	return f.checked(o)
}

// Read takes in a stream to its end.
func Read(ctx context.Context, name string, r io.Reader, o Options) (*File, error) {
	f := &File{Name: name, ctx: ctx, release: func() error { return nil }}
	if err := f.spool(r); err != nil {
		return nil, errors.Join(f.At(0).Wrap(err), f.Close())
	}
	return f.checked(o)
}

// spool copies a stream to memory or to a temporary file, so that it can be read more than once.
func (f *File) spool(r io.Reader) error {
	r = &progressReader{r: &lineLimiter{r: r}, ctx: f.ctx}
	head, err := io.ReadAll(io.LimitReader(r, spoolInMemory))
	if err != nil || len(head) < spoolInMemory {
		f.stored = io.NewSectionReader(bytes.NewReader(head), 0, int64(len(head)))
		return err
	}
	temp, err := os.CreateTemp("", "sqlecs-import-")
	if err != nil {
		return err
	}
	f.release = temp.Close
	// Unlink the file at once, so that not even a kill leaves it behind. Where that fails, Close removes it.
	if err := os.Remove(temp.Name()); err != nil {
		f.release = func() error { return errors.Join(temp.Close(), os.Remove(temp.Name())) }
	}
	size, err := io.Copy(temp, io.MultiReader(bytes.NewReader(head), r))
	f.stored = io.NewSectionReader(temp, 0, size)
	return err
}

// checked detects the properties of f and reads it to its end, so that bad compression or encoding is reported before
// anything is imported. It closes f on an error.
func (f *File) checked(o Options) (*File, error) {
	f.Format = o.Format
	f.encoding = o.Encoding
	if err := f.detect(); err != nil {
		return nil, errors.Join(f.At(0).Wrap(err), f.Close())
	}
	return f, nil
}

// Close releases the file.
func (f *File) Close() error { return f.release() }

// ErrChanged reports a file that a later pass finds to be other than an earlier one did.
var ErrChanged = errors.New("the file changed while it was being read")

// Err returns an error once the import has been cancelled. The readers of text check it themselves.
func (f *File) Err() error { return f.ctx.Err() }

// Bytes returns the file as it is stored, which is how a workbook is read.
func (f *File) Bytes() *io.SectionReader { return io.NewSectionReader(f.stored, 0, f.stored.Size()) }

// Text returns a reader of the whole text, less its byte-order mark.
func (f *File) Text() io.Reader {
	r := f.unpacked()
	if f.encoding != nil {
		r = transform.NewReader(r, f.encoding.NewDecoder())
	}
	text := bufio.NewReader(r)
	if first, _, err := text.ReadRune(); err != nil {
		return errorReader{err}
	} else if string(first) != byteOrderMark {
		_ = text.UnreadRune() // it cannot fail after ReadRune
	}
	return &progressReader{r: text, ctx: f.ctx, progress: f.Progress}
}

func (f *File) unpacked() io.Reader {
	if f.gzipped {
		return gunzip(f.Bytes())
	}
	return f.Bytes()
}

// A progressReader reports how much has been read, and fails once its context has ended.
type progressReader struct {
	r        io.Reader
	ctx      context.Context
	progress func(int64)
	offset   int64
}

func (w *progressReader) Read(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := w.r.Read(p)
	w.offset += int64(n)
	if w.progress != nil {
		w.progress(w.offset)
	}
	return n, err
}

// An errorReader fails every read.
type errorReader struct{ err error }

func (f errorReader) Read([]byte) (int, error) { return 0, f.err }
