package workbook_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet/sheettest"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/workbook"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
)

func open(t *testing.T, stored []byte, name string, o sheet.Options) (*sheet.Sheet, error) {
	f, err := input.Read(t.Context(), "t.xlsx", bytes.NewReader(stored), input.Options{Format: input.XLSX})
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { testkit.Must(t, f.Close()) })
	return workbook.Open(f, name, o)
}

const (
	mainSpace = ` xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
	linkTypes = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	linksTag  = `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">`
)

func bookPart(properties string) string {
	return `<workbook` + mainSpace + ` xmlns:r="` + linkTypes + `"><workbookPr ` + properties + `/>` +
		`<sheets><sheet name="Data" sheetId="1" r:id="a"/></sheets></workbook>`
}

// pack returns a workbook of one sheet with the given rows, in which other parts may be replaced or added. Its styles
// are: 1 a built-in date, 2 a date and time, 3 a duration, 4 a number with a unit.
func pack(t testing.TB, rows string, others map[string]string) []byte {
	parts := map[string]string{
		"_rels/.rels": linksTag + `<Relationship Id="a" Type="` + linkTypes + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`,
		"xl/_rels/workbook.xml.rels": linksTag +
			`<Relationship Id="a" Type="` + linkTypes + `/worksheet" Target="worksheets/sheet1.xml"/>` +
			`<Relationship Id="b" Type="` + linkTypes + `/styles" Target="styles.xml"/>` +
			`<Relationship Id="c" Type="` + linkTypes + `/sharedStrings" Target="/xl/texts.xml"/></Relationships>`,
		"xl/workbook.xml": bookPart(""),
		"xl/styles.xml": `<styleSheet` + mainSpace + `><numFmts><numFmt numFmtId="164" formatCode="[$-409]d\-mmm\-yy\ h:mm;@"/>` +
			`<numFmt numFmtId="165" formatCode="[Red]0.0&quot; days&quot;"/></numFmts><cellXfs><xf numFmtId="0"/>` +
			`<xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="46"/><xf numFmtId="165"/></cellXfs></styleSheet>`,
		"xl/texts.xml":             `<sst` + mainSpace + `><si><t>a</t></si><si><r><t>0</t></r><r><t>07</t></r></si><si><t>12</t></si></sst>`,
		"xl/worksheets/sheet1.xml": `<worksheet` + mainSpace + `><sheetData>` + rows + `</sheetData></worksheet>`,
	}
	maps.Copy(parts, others)
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, text := range parts {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: name})
		testkit.Must(t, err)
		_, err = io.WriteString(w, text)
		testkit.Must(t, err)
	}
	testkit.Must(t, archive.Close())
	return out.Bytes()
}

// column returns the rows of one column that is headed "a".
func column(cells ...string) string {
	return `<row><c t="s"><v>0</v></c></row><row>` + strings.Join(cells, "</row><row>") + "</row>"
}

func TestCells(t *testing.T) {
	for _, c := range []struct{ rows, want string }{
		{column(`<c><v>1.1000000000000001</v></c>`, `<c s="4"><v>1.25E+2</v></c>`), `a:float64 | 1.1 | 125`},
		{column(`<c><v>9007199254740993</v></c>`, `<c><v>1E+3</v></c>`), `a:int64 | 9007199254740993 | 1000`},
		{column(`<c t="b"><v>1</v></c>`, `<c t="b"><f>1=2</f><v>0</v></c>`), `a:bool | true | false`},
		{column(`<c t="s"><v>1</v></c>`, `<c t="inlineStr"><is><t>'=x</t></is></c>`), `a:string | "007" | "'=x"`},
		{column(`<c t="s"><v>2</v></c>`), `a:string | "12"` + "\n" + `t.xlsx:2: column "a" is text, because the workbook has "12" as text`},
		{column(`<c t="s"><v>2</v></c>`, `<c><v>13</v></c>`), `a:int64 | 12 | 13`},
		{column(`<c t="inlineStr"><is><t>1850-01-02</t></is></c>`), `a:time | "1850-01-02T00:00:00Z"`},
		{column(`<c><f>6*7</f><v>42</v></c>`, `<c t="str"><f>B1</f><v>43</v></c>`), `a:int64 | 42 | 43`},
		{column(`<c t="str"><f>B1</f><v>1.10</v></c>`, `<c t="str"><f>""</f><v></v></c>`), `a:string | "1.10"` + "\n"},
		{column(`<c t="str"><f>B1</f><v>a_x000D_b_x005F_x0041_</v></c>`), `a:string | "a\rb_x0041_"`},
		{column(`<c t="s"><v>0</v></c>`, `<c s="1"><v>45293</v></c>`), `t.xlsx:3: column "a" is text, but has the date "2024-01-02"`},
		{column(`<c><f>6*7</f><v/></c>`), `t.xlsx:2: column 1 ("a"): the formula has no saved value`},
		{column(`<c><v>1</v></c>`, `<c t="e"><v>#N/A</v></c>`), `t.xlsx:3: column "a" is text, because of "#N/A"; --null '#N/A'`},
		{
			column(`<c s="1"><v>45369</v></c>`, `<c s="2"><v>45369.604166666664</v></c>`, `<c t="d"><v>1850-01-02T03:04:05</v></c>`),
			`a:time | "2024-03-18T00:00:00Z" | "2024-03-18T14:30:00Z" | "1850-01-02T03:04:05Z"`,
		},
		{column(`<c s="3"><v>1.5</v></c>`, `<c s="3"><v>0.0625</v></c>`), `a:string | "36:00:00" | "01:30:00"`},
		{`<row r="3"><c r="C3" t="s"><v>0</v></c><c r="Z3" s="1"/></row><row r="9"><c r="C9"><v>5</v></c></row>`, `a:int64 | 5`},

		{column(`<c t="s"><v>3</v></c>`), `t.xlsx:2: the workbook is damaged: column 1 refers to a text that the workbook lacks`},
		{column(`<c><v>1</v>`), `t.xlsx:2: the workbook is damaged`},
		{column(`<c r="B2"/><c r="A2"/>`), `the cell "A2" is out of order`},
		{column(`<c r="XFE2"/>`), `past the limit of 16384 cells`},
		{`<row r="1048577"/>`, `past the limit of 1048576 rows`},
		{strings.Repeat("<row><c r=\"XFD1\"><v>1</v></c></row>", 3100), `more than the limit of 50000000 cells`},
		{column(`<c><v>` + strings.Repeat("1", 3<<20) + `</v></c>`), `longer than the limit of 2 MiB`},
		{strings.Repeat("<x>", 100), `nests deeper than 64 levels`},
	} {
		if got := sheettest.Report(open(t, pack(t, c.rows, nil), "", sheet.Options{})); !strings.Contains(got, c.want) {
			t.Errorf("%.200s:\n got %s\nwant %s", c.rows, got, c.want)
		}
	}
}

func TestDatesFrom1904(t *testing.T) {
	stored := pack(t, column(`<c s="1"><v>43907</v></c>`), map[string]string{"xl/workbook.xml": bookPart(`date1904="1"`)})
	if got := sheettest.Report(open(t, stored, "", sheet.Options{})); got != `a:time | "2024-03-18T00:00:00Z"` {
		t.Errorf("got %s", got)
	}
}

func TestAWorkbookAsPeopleKeepIt(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	book := excelize.NewFile() // its first sheet stays empty
	for _, name := range []string{"Lookup", "Monsters"} {
		_, err := book.NewSheet(name)
		testkit.Must(t, err)
	}
	born := time.Date(2024, 3, 18, 0, 0, 0, 0, time.UTC)
	testkit.Must(t, errors.Join(
		book.SetSheetVisible("Lookup", false),
		book.SetSheetCol("Lookup", "A1", &[]any{"kind", "# a remark", "beast"}),
		book.SetCellValue("Monsters", "B1", "Monsters of the north"),
		book.MergeCell("Monsters", "B1", "D1"),
		book.SetSheetRow("Monsters", "B3", &[]any{"Kind", "Max HP", "Born"}),
		book.SetSheetRow("Monsters", "B4", &[]any{"beast", 3, born}),
		book.SetSheetRow("Monsters", "C5", &[]any{4.5, nil, "nerf?"}),
		book.MergeCell("Monsters", "B4", "B5"),
	))
	stored, err := book.WriteToBuffer()
	testkit.Must(t, err)

	got := sheettest.Report(open(t, stored.Bytes(), "monsters", sheet.Options{HeaderRow: 3}))
	for _, want := range []string{
		`kind:string max_hp:float64 born:time? column_5:string | "beast" 3 "2024-03-18T00:00:00Z" "" | "" 4.5 null "nerf?"`,
		`t.xlsx:4: the cells B4:B5 are merged`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
	const choice = `--sheet chooses among "Sheet1", "Lookup" (hidden), "Monsters"`
	if found := sheettest.Report(open(t, stored.Bytes(), "", sheet.Options{})); !strings.Contains(found, choice) ||
		!strings.HasPrefix(found, strings.SplitAfter(got, "\n")[0]) {
		t.Errorf("with no flags, got %s", found)
	}
	if got := sheettest.Report(open(t, stored.Bytes(), "Lookup", sheet.Options{Comment: "#"})); got != `kind:string | "beast"` {
		t.Errorf("got %s", got)
	}
	if _, err := open(t, stored.Bytes(), "Items", sheet.Options{}); !strings.Contains(fmt.Sprint(err), choice) {
		t.Errorf("got %v", err)
	}
	testkit.Must(t, book.SetCellValue("Sheet1", "B2", "Read me"))
	stored, err = book.WriteToBuffer()
	testkit.Must(t, err)
	if _, err := open(t, stored.Bytes(), "", sheet.Options{}); !strings.Contains(fmt.Sprint(err), "may not be the table; "+choice) {
		t.Errorf("with a page of remarks first, got %v", err)
	}
	if left, err := os.ReadDir(temp); err != nil || len(left) > 0 {
		t.Errorf("the temporary folder holds %v, %v", left, err)
	}
}

func TestBadArchives(t *testing.T) {
	// stating returns an archive with one part that says it unpacks to size bytes.
	stating := func(name string, size uint64) []byte {
		var out bytes.Buffer
		archive := zip.NewWriter(&out)
		w, err := archive.CreateRaw(&zip.FileHeader{Name: name, CompressedSize64: 8, UncompressedSize64: size})
		testkit.Must(t, err)
		_, err = io.WriteString(w, "<a></a> ")
		testkit.Must(t, errors.Join(err, archive.Close()))
		return out.Bytes()
	}
	long := map[string]string{"xl/texts.xml": "<sst><si><t>" + strings.Repeat("x", 1<<20) + "</t></si></sst>"}
	const cell = `<c t="s"><v>0</v></c>`
	good := pack(t, column(`<c><v>1</v></c>`), nil)
	for want, stored := range map[string][]byte{
		"unpacks to more than the limit of 512 MiB":      stating("xl/media/a.png", 1<<40),
		"larger than the limit of 32 MiB":                stating("_rels/.rels", 100<<20),
		"damaged: _rels/.rels: zip":                      stating("_rels/.rels", 3),
		"not an .xlsx workbook":                          stating("content.xml", 8),
		"t.xlsx:1: the row is longer than the limit":     pack(t, "<row>"+strings.Repeat(cell, 65)+"</row>", long),
		"cells unpack to more than the limit of 256 MiB": pack(t, strings.Repeat("<row>"+cell+"</row>", 257), long),
		"is cut short":   good[:len(good)/2],
		"checksum error": bytes.Replace(good, []byte("<v>1<"), []byte("<v>2<"), 1),
	} {
		if _, err := open(t, stored, "", sheet.Options{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzSheet(f *testing.F) {
	f.Add(column(`<c r="A2" s="2"><f>x</f><v>45369.5</v></c><c t="b"><v>1</v></c>`, `<c t="inlineStr"><is><t>x</t></is></c>`))
	f.Add(`<row r="2"><c t="s"><v>0</v></c></row><row><c t="d"><v>2024-03-18</v></c></row><mergeCell ref="A3:A4"/>`)
	f.Fuzz(func(t *testing.T, rows string) {
		s, err := open(t, pack(t, rows, nil), "", sheet.Options{})
		if err == nil {
			err = sheettest.Infer(s)
		}
		if err == nil {
			_, err = sheettest.Values(s)
		}
		if err != nil && !strings.HasPrefix(err.Error(), "t.xlsx:") || errors.Is(err, sheettest.ErrCell) {
			t.Errorf("the error has no place, or a cell does not fit the type inferred from it: %v", err)
		}
	})
}
