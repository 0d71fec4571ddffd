package sheet_test

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet/sheettest"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// open returns a sheet whose first columns have known fields, and whose others have been inferred.
func open(t *testing.T, text string, o sheet.Options, known ...schema.Field) (*sheet.Sheet, error) {
	f, err := input.Read(t.Context(), "t.csv", strings.NewReader(text), input.Options{Format: input.CSV})
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { testkit.Must(t, f.Close()) })
	s, err := sheet.Open(f, o)
	if err != nil {
		return nil, err
	}
	return s, sheettest.Infer(s, known...)
}

// read returns the values of a sheet.
func read(t *testing.T, text string, o sheet.Options, known ...schema.Field) ([][]value.Value, error) {
	s, err := open(t, text, o, known...)
	if err != nil {
		return nil, err
	}
	return sheettest.Values(s)
}

// describe returns a sheet as "a:int64 b:string? | 1 null | …", or its error.
func describe(t *testing.T, text string, o sheet.Options, known ...schema.Field) string {
	s, err := open(t, text, o, known...)
	if err != nil {
		return err.Error()
	}
	return sheettest.Describe(s)
}

func TestSavedAnyWay(t *testing.T) {
	const want = `name:string max_hp:float64 | "Zoë" 1250.5 | "a\nb" -2`
	for name, text := range map[string]string{
		"clean":            "name,max_hp\nZoë,1250.5\n\"a\nb\",-2\n",
		"BOM and CRLF":     "\ufeffname,max_hp\r\nZoë,1250.5\r\n\"a\r\nb\",-2",
		"CR":               "name,max_hp\rZoë,1250.5\r\"a\rb\",-2\r",
		"Windows-1252":     "name,max_hp\nZo\xeb,1250.5\n\"a\nb\",-2\n",
		"European":         "Name;Max HP\nZoë;1.250,5\n\"a\nb\";-2\n",
		"spaced thousands": "Name;Max HP\nZoë;1\u00a0250,5\n\"a\nb\";−2\n",
		"thousands":        "name,maxHP\nZoë,\"1,250.5\"\n\"a\nb\",-2\n",
		"tabs":             "NAME\tMAX_HP\nZoë\t1.2505e3\n\"a\nb\"\t-2\n",
		"sep line":         "sep=|\nname|max_hp\nZoë|1250.5\n\"a\nb\"|-2\n",
		"spaces":           " name , max hp \n Zoë , 1250.5\n \"a\nb\" , -2\n  \n",
		"all quoted":       "\"name\",\"max_hp\"\n\"Zoë\",\"1250.5\"\n\"\",\"\"\n\"a\nb\",\"-2\"\n",
		"blank edges":      ",,,\n,name,,max_hp,\n,Zoë,,1250.5,\n\n,\"a\nb\",,-2,\n,,,,\n",
		"title":            "Crew list\nname,max_hp\nZoë,1250.5\n\"a\nb\",-2\n",
		"padded title":     "Crew list;\n;\nname;max_hp\nZoë;1250,5\n\"a\nb\";-2\n",
		"remarks":          "# \"Crew\" list\n# by the mate\nname,max_hp\nZoë,1250.5\n\"a\nb\",-2\n",
	} {
		if got := describe(t, text, sheet.Options{}); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestReading(t *testing.T) {
	var none sheet.Options
	for _, c := range []struct {
		text    string
		options sheet.Options
		want    string
	}{
		{"a,b,c\n0,,\n1,2,\n", none, `a:int64 b:int64? c:string | 0 null "" | 1 2 ""`},
		{"a,b,c\n007,9223372036854775808,+4930123456\n1,1,1\n", none, `a:string b:string c:string | "007"`},
		{"a\n9007199254740993\n0.5\n", none, `a:string`},
		{"a,b\n9223372036854775807,1.234\n", none, `a:int64 b:float64 | 9223372036854775807 1.234`},
		{"a,b,c,d\nTRUE,Y,n,Nan\nno,N,n,Inf\n", none, `a:bool b:bool c:string d:string | true true "n" "Nan" | false false`},
		{"a\n1.5\nNaN\n'-Inf\n", none, `a:float64 | 1.5 | "NaN" | "-Inf"`},
		{"n\n'-5\n''=x\n'tis\n", none, `n:string | "-5" | "'=x" | "'tis"`},
		{"a,b\n1.200.300,10/20/30\n2.100.100,1/2/10\n", none, `a:string b:string`},
		{"a,b\n\"1,2\",0.5\n", none, `a:string b:float64`},
		{"a\nx\ny;z\nw\n", none, `a:string | "x" | "y;z" | "w"`},
		{"a,b\nx;y;z,5\" nail\n", none, `a:string b:string | "x;y;z" "5\" nail"`},
		{"2nd (m),#\n", none, `n2nd_m:string column_2:string`},

		{"a;b\nx;1,234\n", none,
			`t.csv:2: column 2 ("b"): "1,234" may have a decimal mark or a thousands mark; use --decimal`},
		{"a;b\nx;1.234\n", none, `"1.234" may have a decimal mark`},
		{"a,b\nx,\"1,234\"\n", none, `"1,234" may have a decimal mark`},
		{"a,b\nx,\"1,5\"\n", none, `"1,5" may be a number with a decimal comma, or text; use --decimal`},
		{"a;b\n0,5;1.234\n", none, `a:float64 b:int64 | 0.5 1234`},
		{"a;b\nx;1,234\n", sheet.Options{Decimal: sheet.Comma}, `| "x" 1.234`},
		{"a;b\nx;1,234\n", sheet.Options{Decimal: sheet.Point}, `| "x" 1234`},

		{"a\n01/02/2024\n", none,
			`t.csv:2: column 1 ("a"): "01/02/2024" may have the day or the month first; use --date-order`},
		{"a\n01/02/2024\n13/02/2024\n", none, `a:time | "2024-02-01T00:00:00Z"`},
		{"a,b\n01/02/2024,2/13/2024 1:05 PM\n", none, `| "2024-01-02T00:00:00Z" "2024-02-13T13:05:00Z"`},
		{"a\n1/2/24\n", sheet.Options{DateOrder: sheet.MonthFirst}, `a:time | "2024-01-02T00:00:00Z"`},
		{"a,b,c\n1.2.2024,\"Feb 1, 2024\",1-Feb-24\n", none, strings.Repeat(` "2024-02-01T00:00:00Z"`, 3)},
		{"a\n2024-02-01 10:00:00.5-0330\n", none, `"2024-02-01T13:30:00.5Z"`},
		{"a\n2023-02-29\n", none, `a:string`},

		{"a,b;c\n1,2;3\n", none, `t.csv:1: both "," and ";" split the rows evenly; say which with --delimiter`},
		{"a,b;c\n1,2;3\n", sheet.Options{Delimiter: ';'}, `a_b:float64 c:int64 | 1.2 3`},
		{"a\n1,5\n2,5\n", none, `t.csv:2: column 2 has "5" but no heading`},
		{"name\nSmith, Jo\nDoe, Al\n", none, `--header-row`},
		{"Crew\nname;port\nJo;Oslo\n", none, `--header-row`},
		{"Crew\nname;port\nJo;Oslo\n", sheet.Options{HeaderRow: 2}, `name:string port:string | "Jo" "Oslo"`},
		{"Made by,Jo\n\nname,hp\nAl,3\n", none, `t.csv:3: either this line or line 1 could hold the headings`},
		{"Crew,,\nname,rank,port\nJo,mate,Oslo\n", none, `name:string rank:string port:string | "Jo"`},
		{"Crew, 2024\nname,hp\nAl,3\n", none, `--header-row`},
		{"Crew list\n\nname\nAl\n", none, `crew_list:string | "name" | "Al"`},
		{",a,b\n0,x,１２\n", none, `column_1:int64 a:string b:int64 | 0 "x" 12`},
		{"a\nＹ\nＮ\n", none, `a:bool | true | false`},
		{"a;b\n1.5;1,234\n", none, `--decimal`},
		{"1,2\n3,4\n", none, `the headings seem to be missing`},
		{"Jo,12,3\nAl,14,5\n", none, `t.csv:1: the first row holds the value "12", so the headings seem to be missing`},
		{"1,Jo\n2,Al\n", none, `the headings seem to be missing`},
		{"name,2020,2021\nJo,1,2\n", none, `name:string n2020:int64 n2021:int64`},
		{"name,hp,2020\nJo,1,2\n", none, `name:string hp:int64 n2020:int64`},
		{"# Crew, by rank\nname,hp\nAl,3\n", none, `t.csv:2: either this line or line 1`},
		{"a,b\nx,y\n\ufeffa,b\nz,w\n", none, `t.csv:3: the row repeats the headings`},
		{"a,b\nx,y\na,b\n", sheet.Options{HeaderRow: 1}, `| "a" "b"`},
		{"name,hp,mp\nstring,int,int\nJo,1,2\nAl,3,4\n", none, `t.csv:2: the row has "int" above numbers`},
		{"name,hp,mp\nBo,n/a,-\nJo,1,2\nAl,3,4\n", none, `| "Bo" "n/a" "-"`},
		{"a,b,c\n,kg,m\nx,1,2\ny,3,4\n", none, `t.csv:2: the row has "kg" above numbers`},
		{"a,b\nx,1\ny,3\nTotal,4\n", none, `t.csv:4: the row "Total" sums up the others`},
		{"a,b\nx,1\ny,3\nTotal,4\n", sheet.Options{HeaderRow: 1}, `| "Total" 4`},
		{"a,b\nx,1\ny,3\ntotal,9\n", none, `| "total" 9`},

		{"a,b\n\"x\ny\",1\n2\n3,4\n", none, `t.csv:4: the row ends after 1 of 2 columns`},
		{"a,b\n1,\"x\n", none, `t.csv:2: column 2: the quote that opens the cell is never closed`},
		{"a,b\n1,\"x\"y\n", none, `t.csv:2: column 2: text follows the quote`},
		{"HP%,HP,hp 2,HP!\n1,2,3,4\n", none, `hp_3:int64 hp:int64 hp_2:int64 hp_4:int64`},
		{"a,b,\nx,1,\ny,2,nerf?\n", none, `a:string b:int64 column_3:string | "x" 1 "" | "y" 2 "nerf?"`},
		{"a,b,\nx,1,\nDoe, Al,2,\nz,3,\n", none, `t.csv:3: column 3 has "2" but no heading`},
		{"Crew,,\nname,hp,\nx,1,\ny,2,nerf?\n", none, `name:string hp:int64 column_3:string | "x" 1 ""`},
		{"Crew;\nname;port\nJo;Oslo\n", none, `t.csv:2: column 2 has "port" but no heading`},
		{"a\tb\n1,2\t1.5\n", none, `a:string b:float64 | "1,2" 1.5`},
		{"a\n" + strings.Repeat(",", 20000) + "x", none, `t.csv:2: the row has more than the limit of 16384 cells`},
	} {
		if got := describe(t, c.text, c.options); !strings.Contains(got, c.want) {
			t.Errorf("%.80q:\n got %s\nwant %s", c.text, got, c.want)
		}
	}
}

func TestPassingOver(t *testing.T) {
	lines := func(first, last int) sheet.Options {
		return sheet.Options{SkipLines: []sheet.LineRange{{First: first, Last: last}}}
	}
	comment := sheet.Options{Comment: "#"}
	for _, c := range []struct {
		text    string
		options sheet.Options
		want    string
	}{
		{"a,b\nint,int\n1,2\n", lines(2, 2), `a:int64 b:int64 | 1 2`},
		{"a \"title\n\"open\na,b\n1,2\n", lines(1, 2), `a:int64 b:int64 | 1 2`},
		{"a,b\n\"two\nlines\",x\n1,2\n", lines(2, 2), `a:int64 b:int64 | 1 2`},
		{"a,b\n1,2\n\"never closed\nend", lines(3, math.MaxInt), `a:int64 b:int64 | 1 2`},
		{"# a; b; c\na,b\n # say, \"hi\n1,2\n#3,\"x\ny\"\n5,6\n#", comment, `a:int64 b:int64 | 1 2 | 5 6`},
		{"a,b\n\"#1\",#2\n", comment, `a:string b:string | "#1" "#2"`},
		{"#a,b\n#x,y\n1,2\n", sheet.Options{Comment: "#", HeaderRow: 1}, `a:int64 b:int64 | 1 2`},
		{"a,b,c\n1,x,NA\nNA,-,\n", sheet.Options{Null: []string{"NA", "-"}}, `a:int64? b:string? c:string? | 1 "x" null | null null null`},
		{"a\tb\n\"x\t\"y\" z\n", sheet.Options{NoQuotes: true}, `a:string b:string | "\"x" "\"y\" z"`},
	} {
		if got := describe(t, c.text, c.options); got != c.want {
			t.Errorf("%q:\n got %s\nwant %s", c.text, got, c.want)
		}
	}
}

func TestNotes(t *testing.T) {
	for text, want := range map[string]string{
		"a,b\nx,104\ny,\"101,102\"\nz,\"1,002,003\"\n":       `t.csv:3: column "b" has "101,102", which was read as 101102; --type b=string`,
		"a,Max b\nx,64 128\n":                                `"64 128", which was read as 64128; --type 'Max b=string' keeps the text`,
		"a;b\n0,5;1.250\n":                                   `column "b" has "1.250", which was read as 1250`,
		"a\tb\nx\t1,2\n":                                     `"1,2", which was read as 1.2`,
		"a;b\n1.5;1,2\n":                                     `"1,2", which was read as 1.2`,
		"a\tb\n1.5\t1,2\n":                                   `is text, because other columns have a decimal point; if "1,2" is a number`,
		"a,b\nx,1.1\ny,1.2\nz,1.10\n":                        `t.csv:4: column "b" has "1.10", which was read as the same number as "1.1" on line 2`,
		"a;b\nx;2,50\ny;2,5\n":                               `"2,50", which was read as the same number as "2,5"`,
		"a,b\nx,800\ny,12E5\n":                               `"12E5", which was read as 1200000`,
		"a,b\nx,0.1234567890123456789012\n":                  `which was read as 0.12345678901234568`,
		"a,b\nx,0e-400\ny,1e-400\n":                          `"1e-400", which was read as 0`,
		"a,b\nx,no\ny,NO\n":                                  `"no", which was read as false; --type b=string`,
		"a,b\nx,\n":                                          `column "b" is empty, so it is text; --type b=TYPE`,
		"a,b\nx,NA\ny,NA\nz,3\n":                             `is text, because of "NA"; --null NA reads that as null`,
		"a,b\nname,int\nx,1\ny,2\n":                          `is text, because of "int"; --skip-lines 2`,
		"a,b\nx,-\ny,?\nz,3\n":                               `is text, because of "-"; --null - reads that as null`,
		"a,b\nx,1-2\ny,3\nz,4\n":                             `is text, because of "1-2"; --skip-lines 2`,
		"id,kind\nName,Kind\nstring,String[]\nrat,beast\n":   `t.csv:3: the row has only names of types, such as "string", but was read as data; --skip-lines 3`,
		"a\tb\nx\t5\" nail\ny\t\"Eek\"\n":                    `t.csv:3: the cell "Eek" lost its quotes, though line 2 has a quote as an ordinary character; --quote none`,
		"a\tb\nx\t\"Well\ny\tno.\"\n":                        `t.csv:2: quotes made one cell of "Well\ny\tno."; if those lines are rows, use --quote none`,
		"a\tb\nx\t\"5\"\" nail\"\ny\t\"two\nlines\"\n":       "",
		"a,b\n# small,\nx,1\n":                               `t.csv:2: the row "# small" was read as data; --comment '#'`,
		"Crew list\n\nname\nAl\n":                            `if it is a title, use --header-row 3`,
		",a\n0,x\n":                                          `column 1 has "0" but no heading, so it is the field column_1`,
		"HP,HP%\n1,2\n":                                      `column "HP%" is the field hp_2, because column "HP" is hp; --field 'HP%=NAME'`,
		"a,b\nAnton\xedn Dvo\xf8\xe1k,1\n":                   `read as Windows-1252, which gives "Antonín", "Dvoøák"; --encoding`,
		"a,b,c,d\n#fff,1.50,1.5e3,yes\n#000,2.25,1.125,no\n": "",
		"a,b,c\n007,1.0,true\nx,2.25,true\n":                 "",
		"a;b\nx;1,5\n":                                       "",
	} {
		s, err := open(t, text, sheet.Options{})
		testkit.Must(t, err)
		if got := strings.Join(s.Notes, "\n"); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%q:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestNotesOnKnownFields(t *testing.T) {
	for cell, want := range map[string]string{
		"101,102": `t.csv:3: column "a" has "101,102", which was read as 101102; --field a=NAME --type a=string keeps the text in a new field`,
		"007":     `"007", which was read as 7`,
		"1E5":     `"1E5", which was read as 100000`,
		"1.50":    "",
		"1e21":    "",
	} {
		s, err := open(t, "a\tb\n0.5\tx\n"+cell+"\ty\n", sheet.Options{}, schema.Field{Type: schema.Float64})
		testkit.Must(t, err)
		if got := strings.Join(s.Notes, "\n"); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s:\n got %s\nwant %s", cell, got, want)
		}
	}
}

func TestKnownFields(t *testing.T) {
	for _, c := range []struct {
		field      schema.Field
		cell, want string
	}{
		{schema.Field{Type: schema.Int8}, "007", "| 7"},
		{schema.Field{Type: schema.Int8}, "12.0", "| 12"},
		{schema.Field{Type: schema.Int8}, "300", `t.csv:2: column 1 ("a"): 300 does not fit int8`},
		{schema.Field{Type: schema.Int8}, "", "the cell is empty"},
		{schema.Field{Type: schema.Float32}, `"0,1"`, "| 0.1"},
		{schema.Field{Type: schema.Bool}, "Off", "| false"},
		{schema.Field{Type: schema.String}, "01/02/2024", `| "01/02/2024"`},
		{schema.Field{Type: schema.Time}, "45369", `"45369" is not a date`},
	} {
		if got := describe(t, "a,b\n"+c.cell+",x\n", sheet.Options{}, c.field); !strings.Contains(got, c.want) {
			t.Errorf("%s as %s: got %s, want %s", c.cell, c.field.Type, got, c.want)
		}
	}
}

func TestWrittenReadsBack(t *testing.T) {
	fields := []schema.Field{
		{Type: schema.Int64}, {Type: schema.String, Null: true}, {Type: schema.String}, {Type: schema.Bytes}, {Type: schema.Float64},
	}
	text := rapid.StringOfN(rapid.RuneFrom([]rune("'=-+@\" ,;|\t\r\n\x00\x1b\u00a0\ufeffa1.é")), 0, 6, -1)
	rapid.Check(t, func(rt *rapid.T) {
		var out strings.Builder
		var want [][]value.Value
		out.WriteString("entity,a,b,c,d\n")
		w := sheet.NewWriter(&out)
		for i := range rapid.IntRange(1, 5).Draw(rt, "rows") {
			decimal := float64(rapid.Int32().Draw(rt, "digits")) / 1000
			row := []value.Value{
				value.Int(int64(i)), value.Text(text.Draw(rt, "a")), value.Text(text.Draw(rt, "b")),
				value.Blob(string(rapid.SliceOfN(rapid.Byte(), 0, 3).Draw(rt, "c"))),
				value.Float(rapid.OneOf(rapid.Float64(), rapid.Just(decimal)).Draw(rt, "d")),
			}
			if rapid.Bool().Draw(rt, "null") {
				row[1] = value.Null
				row[3] = value.Null
			}
			for j, v := range row {
				w.Value(&fields[j], v)
			}
			testkit.Must(t, w.EndRow())
			want = append(want, row)
		}
		testkit.Must(t, w.Flush())
		if got, err := read(t, out.String(), sheet.Options{}, fields...); fmt.Sprint(got) != fmt.Sprint(want) {
			rt.Fatalf("%q read as %v, %v", out.String(), got, err)
		}
	})
}

func TestWriterDisarmsText(t *testing.T) {
	var out strings.Builder
	w := sheet.NewWriter(&out)
	w.Terminal = true
	for _, s := range []string{"=1+1", " @x", "a;=b", "\x1b[2J\u009b\r"} {
		w.Text(s)
	}
	w.Value(&schema.Field{Type: schema.Int64}, value.Int(-5))
	testkit.Must(t, w.EndRow())
	testkit.Must(t, w.Flush())
	if want := `'=1+1,' @x,"a;=b",\x1b[2J\u009b\r,-5` + "\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

// Rows of a prime length meet the edge of the reader's window at every offset.
func TestRowsAcrossWindows(t *testing.T) {
	const row, count = "\"é\"\"\r\n\" ,12\r\n\r\n\n", 70000
	rows, err := read(t, "a,b\r\n"+strings.Repeat(row, count)+"x", sheet.Options{HeaderRow: 1})
	if want := "t.csv:" + strconv.Itoa(4*count+2) + ": the row ends"; rows != nil || !strings.HasPrefix(fmt.Sprint(err), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func FuzzSheet(f *testing.F) {
	for _, seed := range []string{
		"a,b\n1,\"x\"\"\n\"\n", "sep=;\nT\n\na;b\n1.234,5;1/2/2024 3:04 PM\n", "\xff\xfea\x00\n\x001\x00", "a\tb\n-1e5\tyes\nsum\t'=\n",
	} {
		f.Add(seed, uint8(0))
	}
	f.Add("# x\na,b,\nint,\"\n\"\n1.10,NA,z\n1.1,\"1,200\",\n", uint8(0xff))
	f.Fuzz(func(t *testing.T, text string, flags uint8) {
		o := sheet.Options{NoQuotes: flags&1 != 0, HeaderRow: int(flags >> 6)}
		if flags&2 != 0 {
			o.Comment = "#"
		}
		if flags&4 != 0 {
			o.Null = []string{"NA"}
		}
		if line := int(flags >> 3 & 7); line != o.HeaderRow {
			o.SkipLines = []sheet.LineRange{{First: line, Last: line}}
		}
		_, err := read(t, text, o)
		if err != nil && !strings.HasPrefix(err.Error(), "t.csv:") {
			t.Errorf("the error has no place: %v", err)
		}
		if errors.Is(err, sheettest.ErrCell) {
			t.Errorf("a cell does not fit the type inferred from it: %v", err)
		}
	})
}
