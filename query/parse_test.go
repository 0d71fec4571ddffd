package query_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// grammar is a schema for the tests that need no world.
var grammar = func() *schema.Schema {
	s := schema.New()
	field := func(name string, t schema.FieldType) schema.Field { return schema.Field{Name: name, Type: t} }
	add := func(kind schema.Kind, rules schema.Rule, name string, fields ...schema.Field) {
		s.Add(&schema.Type{Name: name, Kind: kind, Rules: rules, Fields: fields})
	}
	for _, name := range []string{"a", "b", "position", "mass", "frozen", "up", "null", "Größe", "स्थिति"} {
		add(schema.Component, 0, name)
	}
	for _, name := range []string{"spot", "within", "nearest"} {
		add(schema.Component, 0, name, field("x", schema.Float64), field("y", schema.Int8), field("desc", schema.Bool))
	}
	add(schema.Component, 0, "health", field("hp", schema.Int32))
	add(schema.Component, 0, "changed", field("true", schema.Bool))
	add(schema.Component, 0, "item", field("ok", schema.Bool), field("big", schema.Uint64), field("f32", schema.Float32),
		field("f64", schema.Float64), field("label", schema.String), field("blob", schema.Bytes), field("at", schema.Time),
		field("owner", schema.Entity), field("crew", schema.Entities), field("data", schema.JSON))
	add(schema.Relation, 0, "likes", field("amount", schema.Int64))
	add(schema.Relation, schema.Symmetric, "allied")
	for _, name := range []string{"child_of", "r", "added"} {
		add(schema.Relation, schema.Tree, name, field("slot", schema.Int8))
	}
	add(schema.Resource, 0, "clock")
	return s
}()

func handle(name string) query.Handle {
	t, _ := grammar.Lookup(name)
	return catalog.NewHandle(grammar, t)
}

type records struct{ catalog.Handle }

func (records) Default() store.Record { return nil }

func space(name string) query.Space[store.Record] {
	t, _ := grammar.Lookup(name)
	return query.NewSpace[store.Record](records{catalog.NewHandle(grammar, t)})
}

func item(field string, operand any) query.Term {
	return query.Compare(handle("item"), 0, field, query.Equal, operand)
}

var spellings = map[string]query.Term{
	"Entity(0)":                       {},
	"Entity(15)":                      query.Entity(15),
	"position(_)":                     query.With(handle("position"), query.Unset),
	"!frozen(1)":                      query.Without(handle("frozen"), 1),
	"?health(0)":                      query.Optional(handle("health"), 0),
	"added position(0)":               query.Added(handle("position"), 0),
	"changed changed(0)":              query.Changed(handle("changed"), 0),
	"changed(0).true != false":        query.Compare(handle("changed"), 0, "TRUE", query.NotEqual, false),
	"added added(0, 1) up":            query.Related(handle("added"), 0, 1).Up().Added(),
	"added up(0)":                     query.Added(handle("up"), 0),
	"null(0)":                         query.With(handle("null"), 0),
	"स्थिति(0)":                       query.With(handle("स्थिति"), 0),
	"health(0).hp < 10":               query.Compare(handle("health"), 0, "hp", query.Less, uint8(10)),
	"health(0).hp <= -2.5":            query.Compare(handle("health"), 0, "hp", query.LessOrEqual, -2.5),
	"changed health(0).hp > 3":        query.Compare(handle("health"), 0, "hp", query.Greater, 3.0).Changed(),
	"likes(1, 0)":                     query.Related(handle("likes"), 1, 0),
	"likes(0, 1).amount >= 3":         query.Related(handle("likes"), 0, 1).Compare("amount", query.GreaterOrEqual, 3),
	"changed likes(*, 0)":             query.Related(handle("likes"), query.Any, 0).Changed(),
	"!likes(0, #12)":                  query.Unrelated(handle("likes"), 0, schema.EntityID(12)),
	"child_of(0, 1).slot = 2 down":    query.Related(handle("child_of"), 0, 1).Down().Compare("slot", query.Equal, 2),
	"allied(0, 1) once":               query.Related(handle("allied"), 0, 1).Once(),
	"child_of+(0, @sol)":              query.Path(handle("child_of"), 0, query.Named("sol")),
	`!child_of+(@"a \"b\"\u001b", 0)`: query.NoPath(handle("child_of"), query.Named("a \"b\"\x1b"), 0),
	"a(0) | !b(1) | likes(0, *)": query.AnyOf(query.With(handle("a"), 0),
		query.AnyOf(query.Without(handle("b"), 1), query.Related(handle("likes"), 0, query.Any))),
	"a(0)": query.AnyOf(query.With(handle("a"), 0)),

	"0 != 1":                    query.CompareTargets(0, query.NotEqual, 1),
	"_ <= #12":                  query.CompareTargets(query.Unset, query.LessOrEqual, schema.EntityID(12)),
	"@sol = 2":                  query.CompareTargets(query.Named("sol"), query.Equal, 2),
	"item(0).owner = Entity(1)": item("owner", query.Target(1)),
	"item(0).owner = Entity(_)": item("owner", query.Target(query.Unset)),
	"?likes(0, 1)":              query.OptionalEdge(handle("likes"), 0, 1),
	"r*(0, 1)":                  query.Path(handle("r"), 0, 1).OrSelf(),
	"!r*(0, *) nearest a":       query.NoPath(handle("r"), 0, query.Any).OrSelf().Nearest(handle("a")),
	"r+(0, 1) nearest up up":    query.Path(handle("r"), 0, 1).Nearest(handle("up")).Up(),
	"r+(0, 1) nearest nearest":  query.Path(handle("r"), 0, 1).Nearest(handle("nearest")),
	"(likes(0, 1), !(a(1) | 0 = 1))": query.Exists(query.Related(handle("likes"), 0, 1),
		query.NotExists(query.AnyOf(query.With(handle("a"), 1), query.CompareTargets(0, query.Equal, 1)))),
	"spot(0).desc desc":             query.Descending(handle("spot"), 0, "DESC"),
	"changed spot(0).x asc":         query.Ascending(handle("spot"), 0, "x").Changed(),
	"likes(0, 1).amount desc":       query.Related(handle("likes"), 0, 1).Descending("amount"),
	"within(0) within 2.5 of 1":     space("within").Near(0, 1, 2.5),
	"spot(1) within 0 of #3":        space("spot").NearEntity(1, 3, 0),
	"spot(0) within +Inf of @sol":   space("spot").NearNamed(0, "sol", math.Inf(1)),
	"spot(0) within 5 of (NaN, -2)": space("spot").NearPoint(0, store.Record{"x": math.NaN(), "y": -2}, 5),
	"item(0)[f64, big, f32] within 5 of 1 wrap (1e+300, 2, 0.5)": space("item").
		Fields("f64", "big", "f32").Wrap(1e300, 2, 0.5).Near(0, 1, 5),

	"item(0).ok = true":                             item("ok", new(true)),
	"item(0).ok = null":                             item("ok", (*bool)(nil)),
	"item(0).big = 18446744073709551615":            item("big", uint64(math.MaxUint64)),
	"item(0).big = -9223372036854775808":            item("big", int64(math.MinInt64)),
	"item(0).f32 = 0.1":                             item("f32", float32(0.1)),
	"item(0).f64 = 0.10000000149011612":             item("f64", float32(0.1)),
	"item(0).f64 = 9.007199254740992e+15":           item("f64", float64(1<<53)),
	"item(0).f64 = 5e-324":                          item("f64", math.SmallestNonzeroFloat64),
	"item(0).f64 = 0":                               item("f64", math.Copysign(0, -1)),
	"item(0).f64 = NaN":                             item("f64", math.NaN()),
	"item(0).f64 = -Inf":                            item("f64", math.Inf(-1)),
	"item(0).f64 = +Inf":                            item("f64", math.Inf(1)),
	`item(0).label = "it's\u0000\n\\ \u009b, é|"`:   item("label", "it's\x00\n\\ \u009b, é|"),
	`item(0).blob = "AP8="`:                         item("blob", []byte{0, 255}),
	`item(0).blob = ""`:                             item("blob", []byte{}),
	`item(0).at = "2020-01-02T02:04:05.000000006Z"`: item("at", time.Unix(1577930645, 6).In(time.FixedZone("", 3600))),
	"item(0).owner = #7":                            item("owner", schema.EntityID(7)),
	"item(0).owner = @7up":                          item("owner", query.Named("7up")),
	`item(0).crew = "[1,2]"`:                        item("crew", []schema.EntityID{1, 2}),
	`item(0).data = "{\"k\":[1]}"`:                  item("data", json.RawMessage(`{"k": [1]}`)),
}

func TestEachTermHasTwoSpellings(t *testing.T) {
	for text, term := range spellings {
		parsed, err := query.ParseOpen(grammar, text)
		if err != nil || term.Err() != nil || term.String() != text || !parsed.Equal(query.Terms{term}) {
			t.Errorf("%s: Go gives %v (%v), and the text %v (%v)", text, term, term.Err(), parsed, err)
		}
		for otherText, other := range spellings {
			if otherText != text && term.Equal(other) {
				t.Errorf("%v equals %v", term, other)
			}
		}
	}
}

func TestParseFillsInWhatIsLeftOut(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                                "",
		"position, !frozen":                  "position(0), !frozen(0)",
		"position, child_of, mass":           "position(0), child_of(0, 1), mass(1)",
		"child_of+,likes.amount>1,entity":    "child_of+(0, 1), likes(1, 2).amount > 1, Entity(2)",
		"child_of(_, *), likes(*, _), a":     "child_of(0, *), likes(*, 0), a(0)",
		"likes, a | b(0) | frozen":           "likes(0, 1), a(1) | b(0) | frozen(0)",
		"ADDED Position,CHILD_OF DOWN":       "added position(0), child_of(0, 1) down",
		"GRÖßE , Item . OK = TRUE":           "Größe(0), item(0).ok = true",
		"added down, added up":               "added(0, 1) down, added up(1)",
		"changed, changed changed, up":       "changed(0), changed changed(0), up(0)",
		"a, (likes, b), likes, _ != _":       "a(0), (likes(0, 1), b(1)), likes(0, 1), 1 != 2",
		"WITHIN WITHIN 1 OF _, nearest":      "within(0) within 1 of 1, nearest(1)",
		"item.owner != entity, r* nearest a": "item(0).owner != Entity(1), r*(1, 2) nearest a",
		"changed within, changed nearest":    "changed within(0), changed nearest(0)",
		"health.hp<1e3":                      "health(0).hp < 1000",
	} {
		if got, err := query.Parse(grammar, text); err != nil || got.String() != want {
			t.Errorf("%q gives %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestParseErrorsHaveTheirPlace(t *testing.T) {
	// The place is marked with ^.
	for marked, want := range map[string]string{
		"a, ^posishun":                      `unknown type "posishun"; did you mean "position"?`,
		"health.^hq < 1":                    `did you mean "hp"?`,
		"^position(0, 1)":                   "is used as a relation",
		"^position+":                        "is used as a relation",
		"^likes(0)":                         "is used as a component",
		"^likes+(0)":                        "is used as a component",
		"^clock":                            "belongs to no entity",
		"likes ^down":                       "is not a tree",
		"a ^up":                             "is not a tree",
		"child_of ^once":                    "is not symmetric",
		"!child_of ^down":                   "cannot take down",
		"child_of+ ^up":                     "cannot take up",
		"child_of down ^up":                 "expected a comma",
		"a(0), ^likes(0, 2)":                "no term has target 1",
		"a(^16)":                            "at most 16",
		"a(^99999999999999999999)":          "too large",
		"a(^-1)":                            "expected a target's number",
		"^a(*)":                             "only an end of a relation",
		"^Entity(#1)":                       "only an end of a relation",
		"^Entity(0, 1)":                     "takes one target",
		"^!Entity":                          "always holds",
		"^?likes(0, *)":                     "takes two targets",
		"^?likes+":                          "takes two targets",
		"?likes(0, 1), ^?r(1, 0)":           "second optional edge",
		"health.hp > 3 ^desc":               "a term of their own",
		"^#1 = #2":                          "has no target",
		"^0 < *":                            "* cannot be compared",
		"^!0 = 1":                           "use another operator",
		"0 ^a":                              "expected one of",
		"Entity(0) ^!= Entity(1)":           "as in 0 != 1",
		"item.owner < ^Entity(1)":           "use = or !=",
		"health.hp = ^Entity(1)":            "use a number",
		"item.owner = ^Entity(*)":           "only an end of a relation",
		"likes+ ^nearest a":                 "is not a tree",
		"r ^nearest a":                      "needs a path",
		"r+ ^nearest likes":                 "name a component",
		"r+ nearest ^nothing":               "unknown type",
		"r+(*, 0) nearest a ^down":          "give that a target",
		"!r* nearest a ^down":               "cannot take down",
		"(^)":                               "expected the name of a type",
		"(a, b^":                            "closes the group",
		"(a, ^?b)":                          "cannot be in a group",
		"(^health.hp asc)":                  "sets the order",
		"^?(a)":                             "cannot be optional",
		"a(0), ^(b(1)), a(2)":               "must be numbered above 2",
		"a(0), ^(likes(0, 2))":              "no term has target 1",
		strings.Repeat("(", 16) + "^(a":     "more than 16 deep",
		"health.^hq desc":                   `did you mean "hp"?`,
		"!health.^hp asc":                   "cannot take asc",
		"likes(0, *).^amount asc":           "give it two targets",
		"a | ^health.hp asc":                "sets the order",
		"spot within ^-1 of 1":              "0 or more",
		"spot within ^NaN of 1":             "0 or more",
		"spot within ^of 1":                 "expected a radius",
		"spot within 1 ^1":                  "the word of",
		"spot within 1 of ^*":               "cannot be to *",
		"spot within 1 of ^(1, 2, 3)":       "3 coordinate(s)",
		"spot within 1 of 1 ^wrap (5)":      "1 size(s)",
		"spot within 1 of 1 ^wrap (5, 0)":   "above 0",
		"!spot ^within 1 of 1":              "put it in a group",
		"health ^within 1 of 1":             "name the coordinates",
		"item^[f32] within 1 of 1":          "two or three fields",
		"item^[f32, ok] within 1 of 1":      "use a number field",
		"item^[f32, F32] within 1 of 1":     "name each once",
		"item[f32, f64] ^of 1":              "expected within",
		"^likes(*, #1)":                     "has no target",
		`likes(0, ^@"")`:                    "no entity can have the name",
		"likes(0, @^)":                      "expected an entity's name",
		"likes(0, #^x)":                     "expected an entity's id",
		"likes(0, 1^, 2)":                   "expected a closing bracket",
		"a | ^?b":                           "cannot be an alternative",
		"^likes | a":                        "unless one end is *",
		"a | ^child_of(0, *) down":          "sets the order",
		"!health.^hp < 1":                   "cannot take a comparison",
		"^!added position":                  "cannot take added",
		`health.hp < ^"1"`:                  "use a number",
		"health.hp = ^#1":                   "use a number",
		"health.hp = ^true":                 "use a number",
		"item.ok = ^1":                      "use true or false",
		"item.label = ^@sol":                "use text in double quotes",
		`item.owner = ^"sol"`:               "use an entity",
		`item.at > ^"noon"`:                 "is not a time",
		"item.label = ^sol":                 `but found "sol"`,
		`item.label = ^"open`:               "is not a valid JSON string",
		"item.f64 < ^1e999":                 "does not fit",
		"item.f64 < ^0x10":                  "is not a number",
		"health.hp ^~ 1":                    "expected one of",
		"a,^":                               "but found the end",
		"a ^b":                              "expected a comma",
		"Größe,\n  Größe, ^\x1b":            `found "\x1b"`,
		"a, ^\xff":                          "not valid UTF-8",
		strings.Repeat("likes,", 15) + "^r": "at most 16",
		strings.Repeat("a|", 256) + "^a":    "more than 256 terms",
		strings.Repeat(" ", 64<<10) + "^a":  "longer than 64 KiB",
	} {
		before, after, _ := strings.Cut(marked, "^")
		lines := strings.Split(before, "\n")
		place := fmt.Sprintf("line %d, column %d:", len(lines), len([]rune(lines[len(lines)-1]))+1)
		terms, err := query.Parse(grammar, before+after)
		e, ok := errors.AsType[*query.Error](err)
		if !ok || terms != nil || e.Offset != len(before) ||
			!strings.Contains(e.Error(), place) || !strings.Contains(e.Error(), want) {
			t.Errorf("%s gives %v; want %s %s", fault.Brief(marked), err, place, want)
		}
	}
	if _, err := query.Parse(nil, "a"); !errors.Is(err, fault.ErrUnknownType) {
		t.Errorf("with no schema: %v", err)
	}
}

func TestMisuseIsKeptInTheTerm(t *testing.T) {
	a, likes := handle("a"), handle("likes")
	for i, c := range []struct {
		term query.Term
		want string
	}{
		{query.With(nil, 0), "nil or zero handle"},
		{query.Without(catalog.Handle{}, 0), "nil or zero handle"},
		{query.Related((*catalog.Handle)(nil), 0, 1).Down().Added().Compare("x", query.Less, 1), "nil or zero handle"},
		{query.With(a, -1), "no target -1"},
		{query.With(a, query.Any), "only an end of a relation"},
		{query.Related(likes, 0, schema.EntityID(-4)), "is not an entity"},
		{query.Entity(0).Added(), "cannot take added"},
		{query.Added(a, 0).Changed(), "as well"},
		{query.Compare(handle("health"), 0, "hp", "<>", 1), "is not a comparison"},
		{query.AnyOf(), "at least one"},
		{query.AnyOf(query.With(a, 0), query.With(nil, 0)), "nil or zero handle"},
		{query.AnyOf(query.Optional(a, 0)), "cannot be an alternative"},
		{item("label", "\xff"), "not valid UTF-8"},
		{query.Exists(), "at least one"},
		{query.With(a, 0).OrSelf(), "needs a Path"},
		{query.Path(handle("r"), 0, 1).Nearest(nil), "nil or zero handle"},
		{query.CompareTargets(0, "<>", 1), "is not a comparison"},
		{query.Ascending(handle("health"), 0, "hp").Compare("hp", query.Less, 1), "as well"},
		{item("owner", query.Target(-1)), "no target -1"},
		{space("spot").Near(0, 1, -1), "0 or more"},
		{space("spot").Wrap().Near(0, 1, 1), "0 size(s)"},
		{space("spot").Near(0, 1, 1).Added(), "as well"},
		{space("spot").NearPoint(0, store.Record{"q": 1}, 1), `"q"`},
		{space("likes").Near(0, 1, 1), "is used as a component"},
		{query.Space[int]{}.Wrap(1, 1).NearPoint(0, 1, 1), "zero value"},
		{item("label", 3), "is no string"},
		{item("big", schema.EntityID(3)), "use a number"},
		{item("data", func() {}), "unsupported type"},
	} {
		if err := c.term.Err(); err == nil || !strings.Contains(err.Error(), c.want) || c.term.Equal(query.Term{}) {
			t.Errorf("%d: %v has the error %v; want %s", i, c.term, err, c.want)
		}
	}
}

func TestTermsDescribeThemselves(t *testing.T) {
	terms, err := query.Parse(grammar, "Entity, ?a, likes(1, 0), !r+(0, @sol), a(1) | likes(*, 0)")
	testkit.Must(t, err)
	for i, want := range []string{
		"entity no type [0] 0 0",
		`component component "a" [0] 0 0 optional value`,
		`relation relation "likes" [1 0] 1 0 value`,
		`relation relation "r" [0] 0 @sol negated transitive`,
		"alternatives no type [1 0] 0 0 a(1), likes(*, 0)",
	} {
		term := terms[i]
		from, to := term.Ends()
		got := fmt.Sprint(term.Kind(), term.Type(), term.Targets(), from, to)
		for j, is := range []bool{term.Negated(), term.Transitive(), term.Optional(), term.GivesValue()} {
			if is {
				got += []string{" negated", " transitive", " optional", " value"}[j]
			}
		}
		if got = strings.TrimSpace(got + " " + term.Alternatives().String()); got != want {
			t.Errorf("%v: got %s, want %s", term, got, want)
		}
	}
}

func TestTermsGiveBackWhatTheyWereBuiltFrom(t *testing.T) {
	for text, want := range map[string]string{
		"added r(0, 1).slot <= 3 up":      "added up slot <= int64(3)",
		"item.big = 18446744073709551615": "big = uint64(18446744073709551615)",
		"item.owner != Entity(1)":         "owner != query.Target(1)",
		"item.owner = @sol":               "owner = query.Named(sol)",
		"0 < #4":                          "< <nil>(<nil>)",
		"health.hp desc":                  "by hp true",
		"r* nearest a":                    `reflexive component "a"`,
		"!(a, b)":                         "a(0), b(0)",
		"spot within 2 of #7 wrap (3, 4)": "{[x y] [3 4] 2 [] #7}",
		"spot[y, x] within 2 of (5, 6)":   "{[y x] [] 2 [5 6] 0}",
	} {
		terms, err := query.Parse(grammar, text)
		testkit.Must(t, err)
		term := terms[0]
		got := []string{term.Event(), term.Traversal(), term.Group().String()}
		if field, op, operand, ok := term.Comparison(); ok {
			got = append(got, fmt.Sprintf("%s %s %T(%[3]v)", field, op, operand))
		}
		if field, descending, ok := term.Order(); ok {
			got = append(got, fmt.Sprint("by ", field, " ", descending))
		}
		if term.Reflexive() {
			got = append(got, fmt.Sprint("reflexive ", term.NearestType()))
		}
		if d, ok := term.Distance(); ok {
			got = append(got, fmt.Sprint(d))
		}
		if got := strings.Join(strings.Fields(strings.Join(got, " ")), " "); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range spellings {
		f.Add(text)
	}
	f.Add("added down, changed changed | likes(_, *).amount != null, allied once")
	f.Fuzz(func(t *testing.T, text string) {
		for _, parse := range []func(*schema.Schema, string) (query.Terms, error){query.Parse, query.ParseOpen} {
			terms, err := parse(grammar, text)
			if err != nil {
				if e, ok := errors.AsType[*query.Error](err); !ok || e.Offset > len(text) || e.Line < 1 || e.Column < 1 {
					t.Fatalf("%q: %#v has no place", text, err)
				}
				continue
			}
			printed := terms.String()
			if again, err := parse(grammar, printed); len(printed) <= 64<<10 && (err != nil || !again.Equal(terms)) {
				t.Fatalf("%q prints as %q, which gives %v, %v", text, printed, again, err)
			}
		}
	})
}
