package inspector

import (
	"errors"
	"net/url"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/diff"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/internal/world"
)

// typeChanges counts the rows of one type that differ.
type typeChanges struct {
	Type    string `json:"type"`
	Added   int    `json:"added"`
	Changed int    `json:"changed"`
	Removed int    `json:"removed"`
}

// countChanges compares the snapshot "from" with the transaction, which may be on a snapshot too.
func (in *Inspector) countChanges(tx *world.Tx, params url.Values) ([]typeChanges, error) {
	from, err := in.snapshots.get(tx, params.Get("from"))
	if err != nil {
		return nil, err
	}
	return countByType(diff.Since(from, tx))
}

func countByType(changes diff.Source) ([]typeChanges, error) {
	summary, err := diff.Summarize(changes)
	if err != nil {
		return nil, err
	}
	counts := []typeChanges{}
	for t, n := range summary.ByType() {
		counts = append(counts, typeChanges{t.Name, n.Added, n.Changed, n.Removed})
	}
	return counts, nil
}

// A changeList has some of the rows that differ between two versions.
type changeList struct {
	Types    map[string]definition `json:"types"` // those of its rows
	Rows     []change              `json:"rows"`
	OldNames nameIndex             `json:"oldNames"`
	NewNames nameIndex             `json:"newNames"`
}

func newChangeList() changeList {
	return changeList{Types: map[string]definition{}, Rows: []change{}, OldNames: nameIndex{}, NewNames: nameIndex{}}
}

// A change is a row that was added, changed or removed.
type change struct {
	Type   string       `json:"type"`
	From   world.Entity `json:"from"`   // the entity, or an edge's source
	To     world.Entity `json:"to"`     // an edge's target
	Old    []*cell      `json:"old"`    // nil if the row was added
	New    []*cell      `json:"new"`    // nil if it was removed
	Fields []string     `json:"fields"` // those that differ
}

func (list *changeList) add(c *diff.Change) {
	t := c.Type()
	if _, known := list.Types[t.Name]; !known {
		list.Types[t.Name] = definitionOf(t)
	}
	// cellsOf returns one version of the row, and adds the entities that it mentions to that version's index.
	cellsOf := func(names nameIndex, tx *world.Tx, values []value.Value) []*cell {
		if values == nil {
			return nil
		}
		names.add(tx, c.Key().From)
		names.add(tx, c.Key().To)
		cells := make([]*cell, len(values))
		for i, v := range values {
			cells[i] = names.cell(tx, &t.Fields[i], v, briefText)
		}
		return cells
	}
	before, oldValues := c.Old()
	after, newValues := c.New()
	list.Rows = append(list.Rows, change{
		Type:   t.Name,
		From:   c.Key().From,
		To:     c.Key().To,
		Old:    cellsOf(list.OldNames, before, oldValues),
		New:    cellsOf(list.NewNames, after, newValues),
		Fields: c.Fields(),
	})
}

// A changePage is one page of the changes of one type.
type changePage struct {
	changeList
	Skip int64 `json:"skip"`
	More bool  `json:"more"`
}

var errPageFull = errors.New("the page is full")

// readChanges gives the rows behind one count of countChanges. "only" may be added, changed or removed.
func (in *Inspector) readChanges(tx *world.Tx, params url.Values) (changePage, error) {
	from, err := in.snapshots.get(tx, params.Get("from"))
	if err != nil {
		return changePage{}, err
	}
	skip, err := skipOf(params)
	if err != nil {
		return changePage{}, err
	}
	only := params.Get("only")
	p := changePage{changeList: newChangeList(), Skip: skip}
	err = diff.Since(from, tx, params.Get("type"))(func(c *diff.Change) error {
		switch {
		case only != "" && only != c.Verb():
		case skip > 0:
			skip--
		case len(p.Rows) == pageSize:
			p.More = true
			return errPageFull
		default:
			p.add(c)
		}
		return nil
	})
	if errors.Is(err, errPageFull) {
		return p, nil
	}
	return p, err
}
