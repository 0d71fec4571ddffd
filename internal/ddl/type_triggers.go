package ddl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// typeTriggers builds the triggers of one type's table. They do for an outside writer what the library does for a
// program: refuse what breaks a rule, stamp rows with ticks, and log what changed so that running programs can load
// it.
//
//	check_insert, check_update  before a write: refuse bad keys and values
//	insert, update              after a write: refuse duplicates and cycles, take a tick, stamp the row with it
//	stamp                       after _added or _changed is set: raise the version, log the row's pages
//	tidy                        after an update: rewrite values in the form in which the library stores them
//	delete                      after a delete: take a tick, log the pages and, if tracked, the removal
//
// Stamping a row is itself an UPDATE, and that is what fires stamp and tidy after an insert. The chain ends there:
// update fires only if a key or a normalized value differs, and neither stamping nor tidying changes those. So the
// result is the same whether or not the writer has recursive_triggers on.
type typeTriggers struct {
	*catalog.Type
	table string
	keys  []string
}

func newTypeTriggers(t *catalog.Type) typeTriggers {
	return typeTriggers{t, names.Quote(t.Name), catalog.Keys(t.Kind)}
}

func (g typeTriggers) triggers() []Object {
	if g.Kind == schema.Resource {
		only := []string{refuse("", "%v always has one row; UPDATE it", g)}
		return triggersOn(g.Name, trigger{"check_insert", "BEFORE INSERT", "", only},
			trigger{"check_delete", "BEFORE DELETE", "", only},
			g.checkUpdate(), g.update(), g.stamp(), g.tidy())
	}
	return triggersOn(g.Name, g.checkInsert(), g.insert(), g.checkUpdate(), g.update(), g.stamp(), g.tidy(), g.delete())
}

func (g typeTriggers) checkInsert() trigger {
	body := g.refuseBadKeys() // here a key that was left out is still -1, and not yet some entity's id
	for _, f := range g.Fields {
		if invalid, want := invalidValue(&f, "NEW."+names.Quote(f.Name)); invalid != "" {
			body = append(body, refuse(invalid, "%v: field %q must be %s", g, f.Name, want))
		}
	}
	if g.Is(schema.Tree) {
		// A tree has one edge for each source. A second edge is refused, unless the writer said INSERT OR REPLACE. A
		// trigger cannot ask which conflict clause is in force, but the writer's clause overrides those in the
		// trigger's own statements, and that can be observed:
		//
		//  1. Note the source in ecs_displaced, with replacing = 0, if it already has an edge.
		//  2. Set replacing, which is NOT NULL, to NULL. OR IGNORE skips that, but under the writer's OR REPLACE the column
		//     takes its default, 1.
		//  3. If it is 1, delete the old edge here, since a row that REPLACE deletes would fire no trigger.
		//
		// If it is still 0, the insert trigger refuses the edge. An upsert or an INSERT OR IGNORE inserts no row, and
		// so never reaches that trigger.
		body = append(body, "DELETE FROM ecs_displaced",
			fmt.Sprintf("INSERT INTO ecs_displaced SELECT source, 0 FROM %s AS _row WHERE source = NEW.source",
				g.table),
			"UPDATE OR IGNORE ecs_displaced SET replacing = NULL",
			fmt.Sprintf("DELETE FROM %s WHERE source IN (SELECT source FROM ecs_displaced WHERE replacing)", g.table))
	}
	return trigger{"check_insert", "BEFORE INSERT", "", body}
}

func (g typeTriggers) insert() trigger {
	var body []string
	if g.Is(schema.Tree) {
		body = append(body, g.refuseParent("EXISTS (SELECT 1 FROM ecs_displaced WHERE NOT replacing)"),
			g.refuseCycle("1"))
	}
	for _, f := range g.Fields {
		if f.Unique {
			body = append(body, g.refuseDuplicate(&f, "1"))
		}
	}
	body = append(body, nextTick, g.set("_added = "+currentTick, "_changed = "+currentTick))
	return trigger{"insert", "AFTER INSERT", "", body}
}

// checkUpdate looks only at the values that change, so that a row with two faults can be mended one at a time.
func (g typeTriggers) checkUpdate() trigger {
	body := []string{refuse(g.keyChanged(), "%v: a row's %s cannot change", g, g.keys[0])}
	if g.Kind == schema.Relation {
		body = g.refuseBadKeys()
	}
	if g.Is(schema.Tree) {
		body = append(body, g.refuseParent(fmt.Sprintf(
			"NEW.source <> OLD.source AND EXISTS (SELECT 1 FROM %s AS _row WHERE source = NEW.source)", g.table)))
	}
	for _, f := range g.Fields {
		if invalid, want := invalidValue(&f, "NEW."+names.Quote(f.Name)); invalid != "" {
			body = append(body, refuse(differs(f.Name)+" AND ("+invalid+")", "%v: field %q must be %s", g, f.Name, want))
		}
	}
	for _, tick := range []string{"_added", "_changed"} {
		body = append(body, refuse(fmt.Sprintf("%s AND NEW.%s NOT BETWEEN 0 AND %s", differs(tick), tick, currentTick),
			"%v: %s must be a tick that has passed; leave it out", g, tick))
	}
	return trigger{"check_update", "BEFORE UPDATE", "", body}
}

func (g typeTriggers) update() trigger {
	var body []string
	changes := []string{g.keyChanged()}
	if g.Is(schema.Tree) {
		body = append(body, g.refuseCycle(g.keyChanged()))
	}
	for _, f := range g.Fields {
		column := names.Quote(f.Name)
		changes = append(changes, normalize(&f, "NEW."+column)+" IS NOT "+normalize(&f, "OLD."+column))
		if f.Unique {
			body = append(body, g.refuseDuplicate(&f, differs(f.Name)))
		}
	}
	if g.Kind != schema.Relation {
		body = append(body, nextTick, g.set("_changed = "+currentTick))
		return trigger{"update", "AFTER UPDATE", anyOf(changes), body}
	}
	// An edge whose ends move is one edge removed and another added.
	body = append(append(body, nextTick), g.logRemoval(g.keyChanged())...)
	body = append(body, g.set(
		fmt.Sprintf("_added = iif((SELECT %s), %s, _added)", g.keyChanged(), currentTick), "_changed = "+currentTick))
	return trigger{"update", "AFTER UPDATE", anyOf(changes), append(body, g.logPages("OLD")...)}
}

func (g typeTriggers) delete() trigger {
	body := slices.Concat([]string{NextTickAndVersion}, g.logPages("OLD"), g.logRemoval("1"))
	return trigger{"delete", "AFTER DELETE", "", body}
}

// stamp logs a row's pages whenever its ticks are set, even by hand, so that caches have the same ticks as the file.
func (g typeTriggers) stamp() trigger {
	return trigger{"stamp", "AFTER UPDATE OF _added, _changed", "", append([]string{nextVersion}, g.logPages("NEW")...)}
}

// tidy rewrites values as [normalize] gives them. The trigger is empty if no field has more than one form.
func (g typeTriggers) tidy() trigger {
	var needsTidying, assignments []string
	for _, f := range g.Fields {
		column := names.Quote(f.Name)
		if normalize(&f, column) == column {
			continue
		}
		assignments = append(assignments, column+" = "+normalize(&f, column))
		needsTidying = append(needsTidying, fmt.Sprintf("NEW.%s IS NOT %s", column, normalize(&f, "NEW."+column)))
		if value.IsFloat(f.Type) && f.Null { // 1 and 1.0 are equal
			needsTidying = append(needsTidying, fmt.Sprintf("typeof(NEW.%s) = 'integer'", column))
		}
	}
	if needsTidying == nil {
		return trigger{}
	}
	return trigger{"tidy", "AFTER UPDATE", anyOf(needsTidying), []string{g.set(assignments...)}}
}

func (g typeTriggers) refuseBadKeys() []string {
	var body []string
	for _, key := range g.keys {
		body = append(body, refuse(fmt.Sprintf("NOT EXISTS (SELECT 1 FROM entities WHERE id = NEW.%s)", key),
			"%v: %s must be an id in the entities table", g, key))
	}
	switch {
	case g.Is(schema.Tree):
		body = append(body, refuse("NEW.source = NEW.target", "%v is a tree, so an entity cannot be its own parent", g))
	case g.Is(schema.Symmetric):
		body = append(body,
			refuse("NEW.source > NEW.target", "%v is symmetric, so the smaller id is the source; swap the two", g))
	}
	return body
}

func (g typeTriggers) refuseParent(condition string) string {
	return refuse(condition, "%v is a tree, and that source already has a parent; UPDATE its target", g)
}

// refuseCycle refuses a new edge whose source is an ancestor of its target. It walks up the tree only if the source
// has children, so building a deep chain takes linear time from either end.
func (g typeTriggers) refuseCycle(condition string) string {
	return refuse(fmt.Sprintf(`CASE WHEN %s AND EXISTS (SELECT 1 FROM %s AS _row WHERE target = NEW.source)
    THEN NEW.source IN (WITH RECURSIVE _up (id) AS (SELECT NEW.target
      UNION SELECT _row.target FROM _up JOIN %[2]s AS _row ON _row.source = _up.id) SELECT id FROM _up) END`,
		condition, g.table), "%v is a tree, and that edge would close a cycle", g)
}

func (g typeTriggers) refuseDuplicate(f *schema.Field, condition string) string {
	column := names.Quote(f.Name)
	taken := fmt.Sprintf("%s AND EXISTS (SELECT 1 FROM %s AS _row WHERE _row.%s = %s AND %s <> %s)", condition,
		g.table, column, value.NullForNaN(f, normalize(f, "NEW."+column)), g.key("_row"), g.key("NEW"))
	return refuse(taken, "%v: field %q is unique, and another row has that value", g, f.Name)
}

// set returns an UPDATE of the row that fired the trigger. NEW is read in a subquery because, directly in the WHERE
// clause, it would mean the table itself for a type that is named "new".
func (g typeTriggers) set(assignments ...string) string {
	where := make([]string, len(g.keys))
	for i, key := range g.keys {
		where[i] = fmt.Sprintf("%s = (SELECT NEW.%[1]s)", key)
	}
	return fmt.Sprintf("UPDATE %s SET %s\n    WHERE %s", g.table, strings.Join(assignments, ", "),
		strings.Join(where, " AND "))
}

func (g typeTriggers) logPages(row string) []string {
	body := make([]string, len(g.keys))
	for side, key := range g.keys {
		body[side] = LogPage(g.ID, side, row+"."+key)
	}
	return body
}

func (g typeTriggers) logRemoval(condition string) []string {
	if !g.Is(schema.Tracked) {
		return nil
	}
	ends := "OLD.entity, 0"
	if g.Kind == schema.Relation {
		ends = "OLD.source, OLD.target"
	}
	return []string{fmt.Sprintf("INSERT INTO ecs_removed SELECT %d, tick, %s FROM ecs_world WHERE %s", g.ID, ends,
		condition)}
}

// key returns the key of a row, as a row value.
func (g typeTriggers) key(row string) string {
	return "(" + row + "." + strings.Join(g.keys, ", "+row+".") + ")"
}

func (g typeTriggers) keyChanged() string { return g.key("NEW") + " IS NOT " + g.key("OLD") }

func differs(column string) string {
	return fmt.Sprintf("NEW.%s IS NOT OLD.%[1]s", names.Quote(column))
}
