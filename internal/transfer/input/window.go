package input

import (
	"io"
	"strings"
)

const chunk = 64 << 10

// A Window moves over a file's text. Its pieces are strings, so a parser cuts them up without allocating.
type Window struct {
	Rest string // read and not yet consumed; the parser shortens it from the front
	Last bool   // nothing follows Rest

	text   io.Reader
	buffer []byte
}

// Window returns an empty window at the start of the text.
func (f *File) Window() *Window { return &Window{text: f.Text(), buffer: make([]byte, chunk)} }

// Grow appends more text to Rest, for a parser that found no whole line there. It doubles Rest, so a parser that starts
// the line again after each call still takes linear time.
func (w *Window) Grow() error {
	if len(w.Rest) > MaxLine+1 {
		return ErrLong
	}
	want := min(max(chunk, len(w.Rest)), MaxLine+2-len(w.Rest))
	var b strings.Builder
	b.Grow(len(w.Rest) + want)
	b.WriteString(w.Rest)
	n, err := io.CopyBuffer(&b, io.LimitReader(w.text, int64(want)), w.buffer)
	w.Rest = b.String()
	w.Last = n < int64(want)
	return err
}

// LineEnd returns the length of the line end at Rest[i:], which is LF, CRLF, CR or the end of the text.
// It is not ok if the window must grow to tell.
func (w *Window) LineEnd(i int) (length int, ok bool) {
	switch rest := w.Rest[i:]; {
	case rest == "", rest == "\r":
		return len(rest), w.Last
	case strings.HasPrefix(rest, "\r\n"):
		return 2, true
	}
	return 1, true
}

// Lines calls visit with each line that is not blank, trimmed. Its errors gain the line's place.
func (f *File) Lines(visit func(at Position, line string) error) error {
	w := f.Window()
	for at := f.At(1); w.Rest != "" || !w.Last; {
		i := strings.IndexAny(w.Rest, "\r\n")
		if i < 0 {
			i = len(w.Rest)
		}
		end, ok := w.LineEnd(i)
		if !ok {
			if err := w.Grow(); err != nil {
				return at.Wrap(err)
			}
			continue
		}
		// Files that were joined end to end have a byte-order mark at each seam.
		if line := strings.TrimSpace(strings.TrimPrefix(w.Rest[:i], byteOrderMark)); line != "" {
			if err := visit(at, line); err != nil {
				return at.Wrap(err)
			}
		}
		w.Rest = w.Rest[i+end:]
		at.Line++
	}
	return nil
}

// CountLines returns the number of line ends in s.
func CountLines(s string) int {
	return strings.Count(s, "\n") + strings.Count(s, "\r") - strings.Count(s, "\r\n")
}
