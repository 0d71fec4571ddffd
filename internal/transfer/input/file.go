// Package input opens the files that are imported. Whatever their packing and encoding, it gives UTF-8 text that can
// be read more than once, and it holds the limits that every format shares.
package input

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"
)

// spoolInMemory is how much of a stream is held in memory before it goes to a temporary file.
const spoolInMemory = 4 << 20

// Options say what a file's content would otherwise have to.
type Options struct {
	Format   Format
	Encoding encoding.Encoding
}

// A File is text to import. It must be closed.
type File struct {
	Name   string // as errors show it
	Format Format
	Size   int64 // of the text
	// Guessed says that the file is not UTF-8, and was taken for Windows-1252.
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
	return f.surveyed(o)
}

// Read takes in a stream to its end.
func Read(ctx context.Context, name string, r io.Reader, o Options) (*File, error) {
	f := &File{Name: name, ctx: ctx, release: func() error { return nil }}
	if err := f.spool(r); err != nil {
		return nil, errors.Join(f.At(0).Wrap(err), f.Close())
	}
	return f.surveyed(o)
}

func (f *File) spool(r io.Reader) error {
	r = &watched{r: &shortLines{r: r}, ctx: f.ctx}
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
	if os.Remove(temp.Name()) != nil { // where an open file can be unlinked, not even a kill leaves it behind
		f.release = func() error { return errors.Join(temp.Close(), os.Remove(temp.Name())) }
	}
	size, err := io.Copy(temp, io.MultiReader(bytes.NewReader(head), r))
	f.stored = io.NewSectionReader(temp, 0, size)
	return err
}

// surveyed reads f through, so that a fault in its packing or encoding shows before anything is imported.
func (f *File) surveyed(o Options) (*File, error) {
	f.Format = o.Format
	f.encoding = o.Encoding
	if err := f.survey(); err != nil {
		return nil, errors.Join(f.At(0).Wrap(err), f.Close())
	}
	return f, nil
}

// Close releases the file.
func (f *File) Close() error { return f.release() }

// Text returns a reader of the whole text, less its byte-order mark.
func (f *File) Text() io.Reader {
	r := f.unpacked()
	if f.encoding != nil {
		r = transform.NewReader(r, f.encoding.NewDecoder())
	}
	head := make([]byte, len(byteOrderMark))
	n, err := io.ReadFull(r, head)
	if err != nil && !isEnd(err) {
		return failed{err}
	}
	r = io.MultiReader(bytes.NewReader(bytes.TrimPrefix(head[:n], []byte(byteOrderMark))), r)
	return &watched{r: r, ctx: f.ctx, progress: f.Progress}
}

func (f *File) unpacked() io.Reader {
	r := io.NewSectionReader(f.stored, 0, f.stored.Size())
	if f.gzipped {
		return gunzip(r)
	}
	return r
}

// isEnd reports whether io.ReadFull met the end of the text.
func isEnd(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }

type watched struct {
	r        io.Reader
	ctx      context.Context
	progress func(int64)
	offset   int64
}

func (w *watched) Read(p []byte) (int, error) {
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

type failed struct{ err error }

func (f failed) Read([]byte) (int, error) { return 0, f.err }

// A Place is a line of a file, or with Line 0 the file as a whole.
type Place struct {
	File string
	Line int
}

// At returns the place of a line, counted from 1.
func (f *File) At(line int) Place { return Place{f.Name, line} }

func (p Place) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.File == "":
		return fmt.Sprintf("line %d", p.Line)
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Errorf returns an error that starts with the place.
func (p Place) Errorf(format string, args ...any) error { return p.Wrap(fmt.Errorf(format, args...)) }

// Wrap puts the place before err, unless that is nil or has a place already.
func (p Place) Wrap(err error) error {
	if _, placed := errors.AsType[*placedError](err); err == nil || placed || p == (Place{}) {
		return err
	}
	return &placedError{p, err}
}

type placedError struct {
	place Place
	cause error
}

func (e *placedError) Error() string { return e.place.String() + ": " + e.cause.Error() }
func (e *placedError) Unwrap() error { return e.cause }
