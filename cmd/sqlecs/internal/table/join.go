package table

// This file imports the CSV that a query about several entities prints. Such a join has headings like these:
//
//	entity  entity(1)  health.hp  position(1).x  allied.trust  allied(1, 0).trust
//
// A number in brackets is the slot of an entity in the row, which the query calls a target. Slot 0 is the row's own
// entity. A heading without brackets is about slot 0, or for a relation about the edge from slot 0 to slot 1.
//
// A join repeats an entity's values in every row that has the entity. They are written once, and must agree: otherwise
// an edit to one of the rows could be overwritten by the next.

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/transfer/ingest"
	"github.com/sqlecs/sqlecs/schema"
)

// joinHeading matches a heading with slots. Its groups are the type, the slots and the field, which may be empty.
var joinHeading = regexp.MustCompile(`^(\pL[\pL\pM\pN_]*)\((\d{1,3}(?:, \d{1,3})?)\)(?:\.(.+))?$`)

// parseJoinHeading takes apart a heading such as allied(1, 0).trust. It returns no slots for any other heading.
func parseJoinHeading(heading string) (typeName string, slots []int, field string) {
	parts := joinHeading.FindStringSubmatch(heading)
	if parts == nil {
		return "", nil, ""
	}
	for digits := range strings.SplitSeq(parts[2], ", ") {
		slot, _ := strconv.Atoi(digits) // the pattern has checked it
		slots = append(slots, slot)
	}
	return parts[1], slots, parts[3]
}

// A join is the further entities of each row.
type join struct {
	ids   map[int]*refColumn // by slot, from 1
	order []int              // those slots, in order

	refs     map[int]ingest.Ref      // of the current row, by slot
	entities map[int]schema.EntityID // and the entities that they mean, or 0 for an empty cell
	given    map[valueKey]givenCell
}

// A valueKey is one field of a component or an edge. Without a field it is the component or the edge itself, and
// without a table it is the entity's name.
type valueKey struct {
	table *ingest.Table
	ends  [2]schema.EntityID
	field string
}

// A givenCell is the first cell that gave a value.
type givenCell struct {
	line int
	text string
}

// findJoin returns nil unless the sheet is a join: it is split, its rows are entities by id, and it has a heading with
// slots that no flag has sent elsewhere.
func (o *Options) findJoin(s *sheet.Sheet, chosen choices) *join {
	ids := map[int]*refColumn{}
	hasSlots := false
	for _, c := range s.Columns {
		name, slots, field := parseJoinHeading(c.Heading)
		if slots == nil || chosen[c].ignored || chosen[c].sent != nil {
			continue
		}
		hasSlots = true
		if name == "entity" && len(slots) == 1 && slots[0] > 0 && field == "" {
			ids[slots[0]] = &refColumn{column: c, byID: true}
		}
	}
	if !hasSlots || !o.Split || o.Key.Column != "" || o.Relation != "" || len(o.Links) > 0 {
		return nil
	}
	return &join{
		ids: ids, order: slices.Sorted(maps.Keys(ids)),
		refs: map[int]ingest.Ref{}, entities: map[int]schema.EntityID{}, given: map[valueKey]givenCell{},
	}
}

// checkSlots refuses a slot that no column gives the ids of. The join may be nil.
func (j *join) checkSlots(slots []int) error {
	for _, slot := range slots {
		switch {
		case j == nil:
			return errors.New("it is a column of a join, which cannot be imported with --key, --link or --relation")
		case slot > 0 && j.ids[slot] == nil:
			return fmt.Errorf("it is about another entity than the row's, and so needs the column entity(%d)", slot)
		}
	}
	return nil
}

// noteJoin tells of what a join's headings leave open.
func (l *loader) noteJoin() {
	var related []int
	for _, t := range l.targets {
		if t.def.Kind == schema.Relation {
			related = append(related, t.slots...)
		}
		if doubt := l.kindInDoubt(t); doubt != "" {
			l.sheet.Note(l.sheet.Header, "%s", doubt)
		}
	}
	for _, slot := range l.join.order {
		if !slices.Contains(related, slot) {
			l.sheet.Note(l.sheet.Header, "no column names a relation to entity(%d), so no edge to it was written; a query "+
				"prints a relation without fields only if it is optional, as in ?child_of(0, 1)", slot)
		}
	}
}

// kindInDoubt returns a warning if a target may have been meant as a relation, or else "". A heading such as allied.trust
// does not say, so only the world can.
func (l *loader) kindInDoubt(t *target) string {
	if t.slots != nil || t.stored || t == l.own {
		return ""
	}
	return fmt.Sprintf("%q was taken for a component; if it is a relation, define it first", t.def.Name)
}

// loadJoinRow imports a row of a join. Its own entity is e, which the row calls own.
func (l *loader) loadJoinRow(r *sheet.Row, own ingest.Ref, e schema.EntityID) error {
	j := l.join
	if own.Name != "" {
		if _, err := j.give(valueKey{ends: [2]schema.EntityID{e}}, l.name.column, r); err != nil {
			return err
		}
	}
	j.refs[0] = own
	j.entities[0] = e
	for _, slot := range j.order {
		ref, err := j.ids[slot].read(r)
		j.refs[slot] = ref
		j.entities[slot] = 0
		if ref.ID != 0 {
			j.entities[slot], err = l.im.Entity(ref)
		}
		if err != nil {
			return err
		}
	}
	for _, t := range l.targets {
		if err := l.putJoined(t, r); err != nil {
			return err
		}
	}
	return nil
}

// putJoined writes one of a row's components or edges, unless it has been written before.
func (l *loader) putJoined(t *target, r *sheet.Row) error {
	if present, err := t.presentIn(r); !present {
		return err
	}
	j := l.join
	ends := [2]schema.EntityID{j.entities[0]}
	for i, slot := range t.slots {
		ends[i] = j.entities[slot]
		if ends[i] == 0 {
			return j.ids[slot].column.Wrap(fmt.Errorf("the cell is empty, but the row has %v for that entity; %s",
				t.def, r.SkipAdvice()))
		}
	}
	isNew, err := j.giveAll(t, ends, r)
	if err != nil && l.kindInDoubt(t) != "" {
		return fmt.Errorf("%w (%s)", err, l.kindInDoubt(t))
	}
	if !isNew {
		return err
	}
	if err := l.fillPatch(t, r); err != nil {
		return err
	}
	if t.def.Kind == schema.Relation {
		return l.im.Relate(ends[0], j.refs[t.slots[1]], &t.patch)
	}
	return l.im.Put(ends[0], &t.patch)
}

// giveAll records a row's cells of one component or edge, and reports whether they say anything new.
func (j *join) giveAll(t *target, ends [2]schema.EntityID, r *sheet.Row) (anyNew bool, err error) {
	if t.def.Is(schema.Symmetric) {
		slices.Sort(ends[:])
	}
	whole := valueKey{table: t.table, ends: ends}
	_, written := j.given[whole]
	j.given[whole] = givenCell{}
	anyNew = !written
	for _, f := range t.fields {
		isNew, err := j.give(valueKey{t.table, ends, f.Field.Name}, f.Column, r)
		if err != nil {
			return false, err
		}
		anyNew = anyNew || isNew
	}
	return anyNew, nil
}

// give records a row's cell as the one that gives a value. It refuses a cell that differs from an earlier one.
func (j *join) give(key valueKey, c *sheet.Column, r *sheet.Row) (isNew bool, err error) {
	text := r.Cells[c.Index].Text
	first, again := j.given[key]
	if !again {
		j.given[key] = givenCell{r.Line, strings.Clone(text)}
		return true, nil
	}
	if first.text != text {
		return false, c.Wrap(fmt.Errorf("the cell has %s, but line %d gave the same entity %s; make them agree, or pass "+
			"over the column with %s", fault.Brief(text), first.line, fault.Brief(first.text), c.Flag("ignore", "")))
	}
	return false, nil
}
