package main

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
)

// expectTable checks the export of one type of the world w.db.
func (d *desk) expectTable(name, want string) {
	d.Helper()
	if got := d.expect(exitOK, "", "export w.db --format csv --type "+name); got != want {
		d.Errorf("the table %s is\n%swant\n%s", name, got, want)
	}
}

func TestEveryKindOfTableGivesTheSameWorld(t *testing.T) {
	d := newDesk(t)
	d.write("m.csv", "id,HP,code,born,boss,prey,note\nint,int,,,,,\nrat,3,1.10,2024-03-18,true,bat,x\n,9,,,,,Part 2\n"+
		"#imp,1,,,,,\nbat,NA,007,,false,,y\n")
	rat := `"HP":3,"code":"1.10","born":"2024-03-18","boss":true,"prey":["bat"],"note":"x"}`
	bat := `"HP":"NA","code":"007","boss":false,"note":"y"}`
	objects := []string{`{"id":"int","HP":"int"}`, `{"id":"rat",` + rat, `{"HP":9}`, `{"id":"#imp"}`, `{"id":"bat",` + bat}
	d.write("m.json", "[\n"+strings.Join(objects, ",\n")+"]")
	d.write("m.lines", "\n"+strings.Join(objects, "\n"))
	d.write("m.keyed", "{\n\"int\":{\"HP\":\"int\"},\n\"rat\":{"+rat+",\n\"bat\":{"+bat+"}")
	book := excelize.NewFile()
	for cell, row := range map[string][]any{
		"A1": {"id", "HP", "code", "born", "boss", "prey", "note"},
		"A2": {"int", "int"},
		"A3": {"rat", 3, "1.10", time.Date(2024, 3, 18, 0, 0, 0, 0, time.UTC), true, "bat", "x"},
		"B4": {9},
		"A5": {"#imp", 1},
		"A6": {"bat", "NA", "007", nil, false, nil, "y"},
	} {
		testkit.Must(t, book.SetSheetRow("Sheet1", cell, &row))
	}
	testkit.Must(t, errors.Join(book.SaveAs("m.xlsx"), book.Close()))

	const flags = " --key id:m --link eats=prey:m --skip-lines 2 --comment # --skip-empty-keys --null NA --ignore note" +
		" --field HP=health.hp --type HP=int32"
	const want = `{"sqlecs":1,"next":3}
{"relation":"eats"}
{"component":"health","fields":[{"name":"hp","type":"int32"}]}
{"component":"m","fields":[{"name":"id","type":"string"},{"name":"code","type":"string"},{"name":"born","type":"time","null":true},{"name":"boss","type":"bool"}]}
{"entity":1,"name":"m/rat","components":{"health":{"hp":3},"m":{"id":"rat","code":"1.10","born":"2024-03-18T00:00:00Z","boss":true}},"relations":{"eats":[{"to":2}]}}
{"entity":2,"name":"m/bat","components":{"m":{"id":"bat","code":"007","born":null,"boss":false}}}
`
	d.expect(exitFailure, "use --format json", "import w.db m.lines")
	for _, file := range []string{"m.csv", "m.json", "m.lines --format json", "m.keyed", "m.xlsx"} {
		world := strings.Fields(file)[0] + ".db"
		d.expect(exitOK, "4 added", "import "+world+" "+file+flags)
		if got := d.expect(exitOK, "", "export "+world); got != want {
			t.Errorf("%s gives\n%s", file, got)
		}
	}
	d.expect(exitOK, "0 added, 0 changed", "import m.csv.db m.xlsx"+flags)
	d.expect(exitFailure, "--quote is for CSV, and m.json was read as json", "import w.db m.json --quote none")
}

func TestTheKeysOfAnObjectAreNeverLost(t *testing.T) {
	d := newDesk(t)
	d.stdin = `{"rat":{"id":7}}`
	d.expect(exitOK, "", "import w.db - --component a")
	d.expectTable("a", "entity,_name,id\n1,rat,7\n")
	d.expect(exitOK, "", "import w.db - --component b --key :b")
	d.expectTable("b", "entity,_name,id\n2,b/rat,7\n")
	d.expect(exitOK, "", "import w.db - --component c --key id:c")
	d.expectTable("c", "entity,_name,key,id\n3,c/7,rat,7\n")
	d.stdin = `{"id":1,"drops":[{"item":"tail"}]}`
	d.expect(exitFailure, "--sheet . the whole file", "import w.db - --component c --key id:c")
	d.expect(exitOK, "1 added", "import w.db - --component d --key id:d --sheet .")
	d.stdin = "[]"
	d.expect(exitOK, "the table has no rows", "import w.db - --component c")
	d.expect(exitFailure, "the table has no rows", "import w.db - --component c --key id:c --prune")
}

func TestAQuerysCSVImportsBack(t *testing.T) {
	d := newDesk(t)
	const types = `{"sqlecs":1,"next":3}
{"component":"cargo","fields":[{"name":"tons","type":"float64"},{"name":"label","type":"string"}]}
{"component":"health","fields":[{"name":"hp","type":"int64"}]}
{"component":"moored"}
`
	const world = types + `{"entity":1,"name":"tern","components":{"cargo":{"tons":1.5,"label":"12"},"health":{"hp":3},"moored":{}}}
{"entity":2,"components":{"health":{"hp":4}}}
`
	d.stdin = world
	d.expect(exitOK, "", "import w.db -")
	d.stdin = types
	d.expect(exitOK, "", "import typed.db -")
	d.stdin = "health, ?cargo, ?moored"
	d.stdin = d.expect(exitOK, "", "query w.db - --format csv")

	d.expect(exitOK, "0 added, 0 changed, 4 left", "import w.db - --split")
	d.expect(exitOK, "4 added", "import typed.db - --split")
	if got := d.expect(exitOK, "", "export typed.db"); got != world {
		t.Errorf("got %s", got)
	}
	d.expect(exitOK, "new component cargo: tons float64, label string", "import new.db - --split --ignore moored")
	d.expect(exitOK, `with --split, "health.hp" goes to the component health`, "import w.db - --component flat --dry-run")
	d.expect(exitFailure, "--split", "import w.db - --component cargo")
	d.expect(exitFailure, "--split", "import w.db -")
	d.stdin = "entity,health.hp,label.text\n1,3,\n"
	d.expect(exitOK, "--component label gives it to every row", "import w.db - --split")
	d.expect(exitOK, "1 added", "import w.db - --split --component label")
}

func TestAJoinsCSVImportsBack(t *testing.T) {
	d := newDesk(t)
	const types = `{"sqlecs":1,"next":4}
{"relation":"allied","symmetric":true,"fields":[{"name":"trust","type":"int64"}]}
{"relation":"child_of","tree":true}
{"component":"health","fields":[{"name":"hp","type":"int64"}]}
{"component":"moored"}
`
	const world = types +
		`{"entity":1,"name":"a","components":{"health":{"hp":3}},"relations":{"allied":[{"to":2,"value":{"trust":5}},` +
		`{"to":3,"value":{"trust":6}}],"child_of":[{"to":2}]}}
{"entity":2,"name":"b","components":{"health":{"hp":4},"moored":{}}}
{"entity":3,"components":{"health":{"hp":5}}}
`
	d.stdin = world
	d.expect(exitOK, "", "import w.db -")
	d.stdin = types
	d.expect(exitOK, "", "import typed.db -")
	d.stdin = "health, allied(0, 1), health(1), ?moored(1), ?child_of(0, 1)"
	d.write("allied.csv", d.expect(exitOK, "", "query w.db - --format csv"))

	d.expect(exitOK, "0 added, 0 changed, 7 left", "import w.db allied.csv --split")
	d.expect(exitOK, "7 added, 0 changed, 0 left", "import typed.db allied.csv --split")
	if got := d.expect(exitOK, "", "export typed.db"); got != world {
		t.Errorf("got %s", got)
	}
	d.expect(exitOK, "7 added, 0 changed, 0 left", "import typed.db allied.csv --split --append --on-conflict keep")
	d.expect(exitFailure, "use --split", "import new.db allied.csv")
	d.expect(exitFailure, `the new type "health" twice`, "import new.db allied.csv --split")
	d.expect(exitFailure, "--ignore 'entity(1)'", "import w.db allied.csv --split --key _name --component health")

	for text, want := range map[string]string{
		"entity,entity(1),health(1).hp\n1,2,9\n3,2,4\n": `:3: column 3 ("health(1).hp"): the cell has "4", but line 2 gave`,
		"entity,entity(1),allied.trust\n1,2,9\n2,1,5\n": "make them agree",
		"entity,_name,entity(1)\n1,x,2\n1,a,3\n":        "make them agree",
		"entity,entity(1),health(1).hp\n1,,9\n":         "the cell is empty, but the row has",
		"entity,entity(1),owes.gold\n1,2,9\n1,3,8\n":    "if it is a relation, define it first",
		"entity,entity(1),owes\n1,2,true\n":             "define the type first",
		"entity,entity(1),health(2).hp\n1,2,9\n":        "needs the column entity(2)",
	} {
		d.stdin = text
		d.expect(exitFailure, want, "import w.db - --split --on-conflict replace")
	}
	d.stdin = "entity,entity(1),health(1).hp\n,4,9\n1,4,9\n"
	d.expect(exitOK, "no edge to it was written", "import w.db - --split")
	d.expectTable("health", "entity,_name,hp\n1,a,3\n2,b,4\n3,,5\n4,,9\n")
	d.stdin = "entity,entity(1),owes.gold\n1,2,9\n"
	d.expect(exitOK, "if it is a relation, define it first", "import w.db - --split")
}

func TestARefusalNamesAWayPast(t *testing.T) {
	d := newDesk(t)
	for _, c := range []struct{ text, flags, way string }{
		{"id,hp,mp\nint,int,int\n1,2,3\n4,5,6\n", "", "--skip-lines 2"},
		{"id,hp\nrat,1\n,2\n", "--key id", "--skip-empty-keys"},
		{"id,hp\nrat,1\nrat,2\n", "--key id", "--skip-lines 3"},
		{"id,hp\nrat,1\nthe end\n", "", "--skip-lines 3"},
		{"id,hp\nrat,1\n// the end\n", "", "--comment //"},
		{"id\tline\nbat\t\"Eek,\" it said.\n", "", "--quote none"},
		{"id,entity\n1,tern\n2,tern\n", "", "--field entity=entity_name"},
		{"id,hp,hp\nrat,1,2\n", "", "--ignore column_3"},
		{"id," + strings.Repeat("long ", 60) + "\n1,2\n", "", "--field column_2=NAME"},
		{"id,drops\nrat,[1\nbat,[]\n", "--type drops=entities", "--skip-lines 2"},
		{"id,ids\nrat,\"1,234\"\n", "", "--type ids=string"},
	} {
		d.stdin = c.text
		line := "import w.db - --component t --dry-run " + c.flags
		d.expect(exitFailure, c.way, line)
		d.expect(exitOK, "entities created", line+" "+c.way)
	}
}

func TestLinksToNothing(t *testing.T) {
	d := newDesk(t)
	d.write("m.json", `[{"id":1,"to":[2,0,null]},{"id":2,"to":0}]`)
	d.expect(exitFailure, "name the component with --component", "import w.db m.json --key id --link m=to")
	d.expect(exitFailure, "pass it to --null", "import w.db m.json --key id --link eats=to")
	d.expect(exitOK, "", "import w.db m.json --key id --link eats=to --null 0")
	d.expectTable("eats", "source,target\n1,2\n")
	d.expect(exitFailure, "once it has a line to itself", "import w.db m.json --type to=bool")
}

func TestAFlagForAHeadingThatIsRepeated(t *testing.T) {
	d := newDesk(t)
	d.write("t.csv", "hp,hp\n1,x\n")
	d.expect(exitFailure, "say which, as column_1 or column_2", "import w.db t.csv --ignore hp")
	d.expect(exitFailure, "--ignore column_1", "import w.db t.csv --field column_2=mp --type column_1=time")
	d.expect(exitOK, "new component t: hp string", "import w.db t.csv --ignore column_1")
}

func TestATableThatOutgrowsItsType(t *testing.T) {
	d := newDesk(t)
	d.expect(exitOK, "", "define w.db component t speed:int8=2 hp:int64 --index speed")
	d.write("t.csv", "id,speed,hp\nrat,1,5\n")
	d.expect(exitOK, "1 added", "import w.db t.csv --key id") // the component lacks the key
	d.expect(exitOK, "", "snapshot w.db before")

	d.write("t.csv", "id,speed,hp,mp\nbat,1.5,,7\n")
	line := "import w.db t.csv --key id"
	d.expect(exitFailure, "--type mp=TYPE adds the field", line)
	line += " --type mp=uint8"
	d.expect(exitFailure, `--type is for a new field, and component "t" has "speed" as int8`, line+" --type speed=float64")
	d.expect(exitFailure, "sqlecs define w.db component t speed:float64 --widen", line)
	d.expect(exitOK, "", "define w.db component t speed:float64 --widen")
	d.expect(exitFailure, "sqlecs define w.db component t 'hp:int64?' --widen", line)
	d.expect(exitOK, "", "define w.db component t hp:int64? --widen")
	d.expect(exitOK, `component "t" has a new field: mp uint8`, line)

	d.expect(exitFailure, "1.5", "define w.db component t speed:int64 --widen")
	d.expect(exitFailure, "has no field", "define w.db component t xp:int64 --widen")
	d.expect(exitUsage, "no other flag", "define w.db component t speed:float64 --widen --tracked")
	d.expectTable("t", "entity,_name,speed,hp,mp\n1,rat,1,5,0\n2,bat,1.5,,7\n")
	d.expect(exitOK, "", "check w.db")
	if got := d.expect(exitOK, "", "export w.db --at before --format csv --type t"); got != "entity,_name,speed,hp,mp\n1,rat,1,5,0\n" {
		t.Errorf("the snapshot has %s", got)
	}
}

func TestFlagsForSeveralTables(t *testing.T) {
	d := newDesk(t)
	d.write("a.csv", "hp,note\n1,x\n")
	d.write("b.csv", "hp\n2\n")
	d.expect(exitFailure, `there is no column "note"`, "import w.db b.csv --ignore note")
	d.expect(exitFailure, "disagree", "import w.db a.csv --ignore note --type note=string")
	d.expect(exitOK, `b.csv: it has no column "note"`, "import w.db a.csv b.csv --ignore note")
	d.expectTable("a", "entity,hp\n1,1\n")
}
