package workbook

import (
	"bufio"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
)

const (
	maxNesting = 64
	// maxItem is the most XML that one cell, one shared string or one tag may take. Excel's longest cell is 32,767
	// characters.
	maxItem = 2 << 20
)

var errLongItem = fmt.Errorf("a cell or a tag of the workbook is longer than the limit of %d MiB", maxItem>>20)

// walk calls visit with each token of a part, and checks that the part is well formed. An element at itemDepth, with all
// that is inside it, may take at most maxItem bytes. So may each token outside such an element.
func (a *archive) walk(part string, itemDepth int, visit func(xml.Token) error) error {
	packed := a.parts[partKey(part)]
	if packed == nil {
		return damaged(fmt.Errorf("it lacks the part %s", part))
	}
	content, err := packed.Open()
	if err != nil {
		return damaged(fmt.Errorf("%s: %w", part, err))
	}
	defer content.Close()
	text := &itemReader{r: content, stop: a.file.Err}
	decoder := xml.NewDecoder(bufio.NewReader(text))
	for depth := 0; ; {
		if depth < itemDepth {
			text.taken = 0
		}
		token, err := decoder.Token()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && (errors.Is(err, errLongItem) || a.file.Err() != nil):
			return err
		case err != nil:
			return damaged(fmt.Errorf("%s: %w", part, err))
		}
		switch token.(type) {
		case xml.StartElement:
			depth++
		case xml.EndElement:
			depth--
		}
		if depth > maxNesting {
			return damaged(fmt.Errorf("%s nests deeper than %d levels", part, maxNesting))
		}
		if err := visit(token); err != nil {
			return err
		}
	}
}

// An itemReader fails once more than maxItem bytes have been taken from it, or once stop returns an error.
type itemReader struct {
	r     io.Reader
	stop  func() error
	taken int
}

func (r *itemReader) Read(p []byte) (int, error) {
	if r.taken > maxItem {
		return 0, errLongItem
	}
	if err := r.stop(); err != nil {
		return 0, err
	}
	n, err := r.r.Read(p)
	r.taken += n
	return n, err
}

// attribute returns the value of an element's attribute, in whichever namespace, or "".
func attribute(e *xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
