package workbook

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/internal/transfer/input"
)

// The limits on a workbook, which bound the time and the memory that reading one takes. markup.go has those on a sheet.
const (
	maxUnpacked = 512 << 20 // bytes in all the parts
	maxParts    = 1 << 16
	maxOutline  = 32 << 20 // bytes in a part that is decoded whole, such as the list of sheets or of styles
	maxEntries  = 500_000  // elements in such a part
	maxStrings  = 4_000_000
)

// The usual places of parts.
const (
	rootLinksPart = "_rels/.rels"
	stylesPart    = "xl/styles.xml"
	stringsPart   = "xl/sharedStrings.xml"
)

// An archive is the parts of a workbook.
type archive struct {
	file    *input.File
	parts   map[string]*zip.File // by name, in lower case
	outline []string             // the parts that lead to the sheets
	tabs    []tab

	styles, strings string  // the parts that the sheets share, or "" for one that the workbook lacks
	stringSizes     []int32 // the length of each shared string
}

// A tab is one of a workbook's sheets.
type tab struct {
	name   string
	part   string
	hidden bool
}

// openArchive checks the size of a workbook, and lists its sheets.
func openArchive(f *input.File) (*archive, error) {
	stored := f.Bytes()
	if stored.Size() > maxUnpacked {
		return nil, errTooLarge
	}
	packed, err := zip.NewReader(stored, stored.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no part is ever unpacked under its own name
		return nil, fmt.Errorf("it is not a workbook, or is cut short: %w", err)
	}
	if len(packed.File) > maxParts {
		return nil, fmt.Errorf("the workbook has more than the limit of %d parts", maxParts)
	}
	a := &archive{file: f, parts: map[string]*zip.File{}}
	var unpacked uint64
	for _, part := range packed.File {
		// The stated size can be trusted: package zip fails a part that goes on past it.
		unpacked += min(part.UncompressedSize64, maxUnpacked+1)
		a.parts[partKey(part.Name)] = part
	}
	if unpacked > maxUnpacked {
		return nil, errTooLarge
	}
	if err := a.readOutline(); err != nil {
		return nil, err
	}
	return a, a.checkShared()
}

var errTooLarge = fmt.Errorf("the workbook unpacks to more than the limit of %d MiB; save the sheet as CSV", maxUnpacked>>20)

func partKey(name string) string { return strings.ToLower(strings.ReplaceAll(name, `\`, "/")) }

// A link leads from one part to another.
type link struct {
	kind string // the last word of its type, such as "worksheet"
	part string
}

// readLinks returns the links in a .rels part, by their ids. Their targets are relative to dir.
func (a *archive) readLinks(part, dir string) (map[string]link, error) {
	links := map[string]link{}
	a.outline = append(a.outline, part)
	err := a.walkOutline(part, func(e *xml.StartElement) {
		target := attribute(e, "Target")
		if !path.IsAbs(target) {
			target = path.Join(dir, target)
		}
		links[attribute(e, "Id")] = link{path.Base(attribute(e, "Type")), strings.TrimPrefix(target, "/")}
	})
	return links, err
}

// linkedPart returns the part that a link of some kind leads to, or else the part in the usual place, or else "".
func (a *archive) linkedPart(links map[string]link, kind, usual string) string {
	for _, id := range slices.Sorted(maps.Keys(links)) {
		if l := links[id]; l.kind == kind && a.parts[partKey(l.part)] != nil {
			return l.part
		}
	}
	if a.parts[partKey(usual)] == nil {
		return ""
	}
	return usual
}

// readOutline follows the links from the root of the archive to the list of sheets, and on to the sheets.
func (a *archive) readOutline() error {
	notWorkbook := errors.New("it is a zip archive but not an .xlsx workbook; save the sheet as .xlsx or CSV, or unpack it")
	if a.parts[rootLinksPart] == nil {
		return notWorkbook
	}
	links, err := a.readLinks(rootLinksPart, "")
	if err != nil {
		return err
	}
	book := a.linkedPart(links, "officeDocument", "")
	if path.Ext(book) != ".xml" {
		return notWorkbook
	}
	dir := path.Dir(book)
	if links, err = a.readLinks(path.Join(dir, "_rels", path.Base(book)+".rels"), dir); err != nil {
		return err
	}
	a.styles = a.linkedPart(links, "styles", stylesPart)
	a.strings = a.linkedPart(links, "sharedStrings", stringsPart)

	a.outline = append(a.outline, book)
	listed := map[string]bool{}
	err = a.walkOutline(book, func(e *xml.StartElement) {
		id := attribute(e, "id")
		// A part counts once, or a small file could list one large sheet many times.
		if l := links[id]; e.Name.Local == "sheet" && l.kind == "worksheet" && !listed[partKey(l.part)] {
			listed[partKey(l.part)] = true
			state := attribute(e, "state")
			a.tabs = append(a.tabs, tab{attribute(e, "name"), l.part, state != "" && state != "visible"})
		}
	})
	if err == nil && len(a.tabs) == 0 {
		return notWorkbook
	}
	return err
}

// checkShared checks the styles and the strings, and measures the strings.
func (a *archive) checkShared() error {
	if a.styles != "" {
		if err := a.walkOutline(a.styles, func(*xml.StartElement) {}); err != nil {
			return err
		}
	}
	if a.strings == "" {
		return nil
	}
	const stringDepth = 2 // sst, si
	return a.walk(a.strings, stringDepth, func(token xml.Token) error {
		switch token := token.(type) {
		case xml.StartElement:
			if token.Name.Local == "si" {
				a.stringSizes = append(a.stringSizes, 0)
			}
		case xml.CharData:
			if last := len(a.stringSizes) - 1; last >= 0 {
				a.stringSizes[last] += int32(len(token))
			}
		}
		if len(a.stringSizes) > maxStrings {
			return fmt.Errorf("the workbook has more than the limit of %d different texts; save the sheet as CSV", maxStrings)
		}
		return nil
	})
}

// walkOutline calls visit with each element of a part that the library decodes whole, and which must so be small.
func (a *archive) walkOutline(part string, visit func(*xml.StartElement)) error {
	tooLarge := fmt.Errorf("the workbook's part %s is larger than the limit of %d MiB or %d elements; save the sheet as CSV",
		part, maxOutline>>20, maxEntries)
	if packed := a.parts[partKey(part)]; packed != nil && packed.UncompressedSize64 > maxOutline {
		return tooLarge
	}
	elements := 0
	return a.walk(part, maxNesting, func(token xml.Token) error {
		if e, ok := token.(xml.StartElement); ok {
			elements++
			visit(&e)
		}
		if elements > maxEntries {
			return tooLarge
		}
		return nil
	})
}

// extract writes a workbook in dir that has only the parts that one sheet needs, all of which have been checked, and
// returns its path. The parts are copied without being unpacked.
func (a *archive) extract(t tab, dir string) (string, error) {
	// The library looks for the styles and the strings in their usual places, wherever the links say that they are.
	sources := map[string]string{t.part: t.part, stylesPart: a.styles, stringsPart: a.strings}
	for _, part := range a.outline {
		sources[part] = part
	}
	file, err := os.Create(filepath.Join(dir, "sheet.xlsx"))
	if err != nil {
		return "", err
	}
	out := zip.NewWriter(file)
	for name, source := range sources {
		if source != "" && err == nil {
			err = copyPart(out, name, a.parts[partKey(source)])
		}
	}
	return file.Name(), errors.Join(err, out.Close(), file.Close())
}

func copyPart(out *zip.Writer, name string, part *zip.File) error {
	header := part.FileHeader
	header.Name = name
	to, err := out.CreateRaw(&header)
	if err != nil {
		return err
	}
	from, err := part.OpenRaw()
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return err
}
