package world

import (
	"cmp"
	"slices"
	"sync"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/schema"
)

type (
	// An Entity is an id.
	Entity = column.Entity
	// A Tick orders writes.
	Tick = column.Tick
)

// A state is one version of the world. Once published it is never changed, and nor is what it points to.
type state struct {
	tables   []entry // by slot
	types    *typeSet
	cursors  map[string]Tick
	removals removalLog
	nextID   Entity
	tick     Tick // the last one used

	gen        column.Gen // no node in it is newer
	changed    column.Gen // the generation of the last change that needs saving; equal means nothing to save
	replays    int        // how many times outside edits were replayed over it
	replayedAt Tick       // the file's tick at the last of those replays

	unhinted typeMask // the tables that may have rows which the hints do not show: see hints.go

	stored []storedInMemory // the stored snapshots of a world in memory, oldest first

	unconfirmed []touch // the ranges that a restore could take back unnoticed: see outside_restore.go
}

// An entry is a table and its content. The slot of a dropped type has no Table.
type entry struct {
	*Table
	rows    column.Tree
	back    column.Tree // a relation by its targets
	recent  recentIndex
	defined column.Gen // when the type was made or altered; a readTx from before then lacks this table
}

// A type's slot is its index in state.tables. The first two slots hold the living entities and their names, which the
// file keeps in one table.
const (
	aliveSlot = iota
	nameSlot
	firstTypeSlot
)

func coldEntry(t *Table) entry {
	switch {
	case t == nil:
		return entry{}
	case t.Is(schema.Transient):
		return emptyEntry(t, 0)
	}
	en := entry{Table: t, rows: column.Cold(t.rowShape)}
	if t.edges {
		en.back = column.Cold(t.backShape)
	}
	return en
}

func emptyEntry(t *Table, defined column.Gen) entry {
	return entry{Table: t, rows: column.Empty(t.rowShape), back: column.Empty(t.backShape), defined: defined}
}

// A typeSet is what follows from the list of tables alone.
type typeSet struct {
	catalog   catalog.Catalog
	byName    map[string]int32
	byID      map[int64]int32
	lastID    int64
	withRules typeMask // the relations that cascade or restrict
	schema    func() *schema.Schema
}

// indexTypes brings s.types up to date with s.tables. No type id up to lastID will be given out.
func (s *state) indexTypes(lastID int64) {
	set := &typeSet{byName: map[string]int32{}, byID: map[int64]int32{}, lastID: lastID}
	var all []*schema.Type
	for _, en := range s.tables[firstTypeSlot:] {
		if en.Table == nil {
			continue
		}
		set.byName[names.Fold(en.Name)] = en.slot
		set.byID[en.ID] = en.slot
		set.lastID = max(set.lastID, en.ID)
		all = append(all, en.Def())
		if en.Is(schema.Cascade) || en.Is(schema.Restrict) {
			set.withRules |= en.mask
		}
		if !en.Is(schema.Transient) {
			set.catalog = append(set.catalog, en.Type)
		}
	}
	slices.SortFunc(set.catalog, func(a, b *catalog.Type) int { return cmp.Compare(a.ID, b.ID) })
	set.schema = sync.OnceValue(func() *schema.Schema {
		slices.SortFunc(all, func(a, b *schema.Type) int { return cmp.Compare(a.Name, b.Name) })
		s := schema.New()
		for _, t := range all {
			s.Add(t)
		}
		return s
	})
	s.types = set
}

// byID returns the entry of a stored type, or nil.
func (s *state) byID(id int64) *entry {
	if slot, ok := s.types.byID[id]; ok {
		return &s.tables[slot]
	}
	return nil
}

// clone returns a state whose list of tables may be changed.
func (s *state) clone() *state {
	c := *s
	c.tables = slices.Clone(s.tables)
	return &c
}

func sameCatalog(a, b *state) bool {
	return a.types == b.types || slices.EqualFunc(a.types.catalog, b.types.catalog, (*catalog.Type).Equal)
}

func emptyState() *state {
	s := &state{tables: []entry{emptyEntry(aliveTable, 0), emptyEntry(nameTable, 0)}, nextID: 1, tick: -1, gen: -1, changed: -1}
	s.indexTypes(0)
	return s
}

// sameTables reports whether a later state still has each Table of an earlier one.
func sameTables(earlier, later *state) bool {
	if len(later.tables) < len(earlier.tables) {
		return false
	}
	for slot := range earlier.tables {
		if earlier.tables[slot].Table != later.tables[slot].Table {
			return false
		}
	}
	return true
}

// counterpart returns the entry that a state has for the type of a Table, in whatever form, or nil.
func (s *state) counterpart(t *Table) *entry {
	if t.slot < firstTypeSlot {
		return &s.tables[t.slot]
	}
	return s.byID(t.ID)
}

// sharesTables reports whether two states share one array of tables. The first write after a freeze copies that array,
// so if they do, nothing was written between them.
func (s *state) sharesTables(other *state) bool { return &s.tables[0] == &other.tables[0] }
