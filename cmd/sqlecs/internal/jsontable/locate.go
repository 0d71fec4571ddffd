package jsontable

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/jsonstream"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/terminal"
	"github.com/sqlecs/sqlecs/internal/fault"
)

// A layout is how a table holds its rows.
type layout int

const (
	listed   layout = iota // in an array
	keyed                  // in an object, each under its key
	single                 // it is one row
	sequence               // one after another, to the end of the file
)

// A location says where a file's table is.
type location struct {
	path   []string // the keys that lead to it
	layout layout
	notes  []string // what the user should know of the choice
}

// wholeFile is the [Options.Path] of a table that is the outermost value.
const wholeFile = "."

// maxWrappers is how many objects around a table are searched.
const maxWrappers = 4

var linesName = regexp.MustCompile(`(?i)\.(ndjson|jsonl)(\.gz)?$`)

// locate finds the table. An array is one. An object may be a table, a single row, or a wrapper around a table, and its
// members tell which.
func (t *table) locate() error {
	chosen := t.options.Path != ""
	if chosen && t.options.Path != wholeFile {
		t.path = strings.Split(t.options.Path, ".")
	}
	for {
		o, err := t.outline()
		switch {
		case err != nil:
			return err
		case o.isArray:
			t.layout = listed
			return nil
		case o.followed, !chosen && linesName.MatchString(t.file.Name):
			t.layout = sequence
			return nil
		}
		inner := o.tables()
		switch {
		case chosen, len(t.path) == maxWrappers, len(inner) == 0:
			t.chooseLayout(o)
			return nil
		case len(inner) > 1:
			return t.severalTablesError(inner)
		}
		t.path = append(t.path, inner[0])
		note := fmt.Sprintf("the table is the one under %s", fault.Brief(strings.Join(t.path, ".")))
		if o.members > 1 {
			note += ", and the keys beside it were passed over"
		}
		t.notes = []string{note + "; --sheet names another, and --sheet . the whole file"}
	}
}

// chooseLayout decides whether the object that is the table holds rows or is one.
func (t *table) chooseLayout(o *outline) {
	t.layout = single
	if !o.holdsRows() {
		return
	}
	t.layout = keyed
	if t.options.Path == "" && len(o.maps) > 0 && o.members < fewMembers {
		t.notes = append(t.notes, fmt.Sprintf("%s was read as one row; if it is the table, use %s",
			fault.Brief(o.maps[0]), t.sheetFlag(o.maps[0])))
	}
	if o.others > 0 {
		t.notes = append(t.notes, fmt.Sprintf("the keys that hold no object, such as %s, are not rows and were passed over; "+
			"there are %d", fault.Brief(o.firstOther), o.others))
	}
}

// An outline is what the members of an object are.
type outline struct {
	isArray  bool // it is no object after all
	followed bool // it is the outermost value, and more follow it

	members    int
	objects    int // the members that are objects
	others     int // those that are neither objects nor null
	remarks    int // those of the others whose keys, such as "$schema" and "_comment", say that they are not data
	firstOther string

	arrays []string // the keys of the first few members that are arrays of objects
	maps   []string // the keys of the first few that are objects of objects
}

// fewMembers is how many tables an error lists, and more than a wrapper is likely to have.
const fewMembers = 12

// holdsRows reports whether the object is a table of its own: all of its members are objects, or nearly all.
func (o *outline) holdsRows() bool {
	const objectsPerStray = 4
	return o.members == 0 || o.objects > 0 && o.objects >= objectsPerStray*(o.others-o.remarks)
}

// tables returns the keys of the members that are tables. It returns none if the object is not a wrapper.
func (o *outline) tables() []string {
	if len(o.arrays) == 0 && o.objects > 1 {
		return nil // the objects are rows, or a row's nested values
	}
	return slices.Concat(o.arrays, o.maps)
}

func (t *table) severalTablesError(keys []string) error {
	var choices []string
	for _, key := range keys {
		choices = append(choices, t.sheetFlag(key))
	}
	return t.file.At(0).Errorf("it holds several tables; choose one with %s (--sheet %s reads the whole file as a row)",
		strings.Join(choices, ", "), wholeFile)
}

// sheetFlag spells the flag that chooses a member of the object that the path leads to.
func (t *table) sheetFlag(key string) string {
	return "--sheet " + terminal.ShellQuote(strings.Join(append(slices.Clone(t.path), key), "."))
}

// errOutlined ends the reading of a file once its outline is known.
var errOutlined = errors.New("the outline is complete")

// outline reads the value that the path leads to.
func (t *table) outline() (*outline, error) {
	stream := t.newStream()
	o := &outline{}
	err := descend(stream, t.path, func() error {
		next, err := stream.Peek()
		switch {
		case err != nil:
			return err
		case next == '[':
			o.isArray = true
			return errOutlined
		case next == jsonstream.End:
			o.followed = true // an empty file is a sequence of no rows
			return errOutlined
		case next != '{':
			v, err := stream.Value()
			if err != nil {
				return err
			}
			return v.Want("a table, which is an array or an object of objects")
		}
		if err := stream.Object(func(key string) error { return o.add(stream, key) }); err != nil {
			return err
		}
		next, err = stream.Peek()
		if err != nil {
			return err
		}
		o.followed = len(t.path) == 0 && next == '{'
		return errOutlined
	})
	if errors.Is(err, errOutlined) {
		return o, nil
	}
	return nil, t.fail(stream, err)
}

// add reads one member of the object.
func (o *outline) add(stream *jsonstream.Reader, key string) error {
	next, err := stream.Peek()
	if err != nil {
		return err
	}
	o.members++
	switch next {
	case '{':
		o.objects++
	case 'n':
	default:
		o.others++
		if strings.IndexAny(key, "$_/#") == 0 {
			o.remarks++
		}
		if o.others == 1 {
			o.firstOther = strings.Clone(key)
		}
	}
	if next != '{' && next != '[' {
		return stream.Skip()
	}
	tables := &o.arrays
	if next == '{' {
		tables = &o.maps
	}
	isTable, err := holdsOnlyObjects(stream, next)
	if isTable && len(*tables) < fewMembers {
		*tables = append(*tables, strings.Clone(key))
	}
	return err
}

// holdsOnlyObjects reads the array or the object that starts with bracket, and reports whether it has an object in it,
// and nothing else but nulls.
func holdsOnlyObjects(stream *jsonstream.Reader, bracket int) (bool, error) {
	objects := 0
	others := 0
	count := func() error {
		next, err := stream.Peek()
		switch {
		case err != nil:
			return err
		case next == '{':
			objects++
		case next != 'n':
			others++
		}
		return stream.Skip()
	}
	var err error
	if bracket == '[' {
		err = stream.Array(count)
	} else {
		err = stream.Object(func(string) error { return count() })
	}
	return objects > 0 && others == 0, err
}

// descend calls read at the value that a path of keys leads to, and passes over everything else. A key that has dots
// in it stands for as many steps of the path.
func descend(stream *jsonstream.Reader, path []string, read func() error) error {
	if len(path) == 0 {
		return read()
	}
	wanted := strings.Join(path, ".")
	if next, err := stream.Peek(); err != nil {
		return err
	} else if next != '{' {
		return fmt.Errorf("--sheet names the key %s, but the value here is not an object", fault.Brief(wanted))
	}
	var keys []string
	found := false
	err := stream.Object(func(key string) error {
		if len(keys) < fewMembers {
			keys = append(keys, strings.Clone(key))
		}
		rest, ok := strings.CutPrefix(wanted+".", key+".")
		switch {
		case !ok:
			return stream.Skip()
		case found:
			return fmt.Errorf("the key %s appears twice", fault.Brief(key))
		}
		found = true
		if rest == "" {
			return read()
		}
		return descend(stream, strings.Split(strings.TrimSuffix(rest, "."), "."), read)
	})
	if err == nil && !found {
		return fmt.Errorf("--sheet names the key %s, but the keys are %q", fault.Brief(wanted), keys)
	}
	return err
}
