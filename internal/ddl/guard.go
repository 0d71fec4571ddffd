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

// A guard writes the triggers of one type's table.
//
// An insert or a change takes a tick and stamps the row with it. That stamp is an UPDATE, so it fires two more
// triggers, one that logs the row's pages and one that puts its values in their stored form. Neither sets off a
// further change, so it makes no difference whether triggers may recurse.
type guard struct {
	*catalog.Type
	table string
	keys  []string
}

func newGuard(t *catalog.Type) guard { return guard{t, names.Quote(t.Name), catalog.Keys(t.Kind)} }

func (g guard) triggers() []Object {
	if g.Kind == schema.Resource {
		only := []string{refuse("", "%v always has one row; UPDATE it", g)}
		return on(g.Name, trigger{"check_insert", "BEFORE INSERT", "", only},
			trigger{"check_delete", "BEFORE DELETE", "", only},
			g.checkUpdate(), g.update(), g.stamped(), g.tidy())
	}
	return on(g.Name, g.checkInsert(), g.insert(), g.checkUpdate(), g.update(), g.stamped(), g.tidy(), g.delete())
}

func (g guard) checkInsert() trigger {
	body := g.checkKeys() // here a key that was left out is still -1, and not yet some entity's id
	for _, f := range g.Fields {
		if unfit, want := unfit(&f, "NEW."+names.Quote(f.Name)); unfit != "" {
			body = append(body, refuse(unfit, "%v: field %q must be %s", g, f.Name, want))
		}
	}
	if g.Is(schema.Tree) {
		// Only the writer's own OR REPLACE, which overrides this OR IGNORE, turns the NULL into the default of 1.
		// Its victim would fire no trigger, so it is deleted here. An upsert or an OR IGNORE never reaches "insert".
		body = append(body, "DELETE FROM ecs_displaced",
			fmt.Sprintf("INSERT INTO ecs_displaced SELECT source, 0 FROM %s AS _row WHERE source = NEW.source",
				g.table),
			"UPDATE OR IGNORE ecs_displaced SET replacing = NULL",
			fmt.Sprintf("DELETE FROM %s WHERE source IN (SELECT source FROM ecs_displaced WHERE replacing)", g.table))
	}
	return trigger{"check_insert", "BEFORE INSERT", "", body}
}

func (g guard) insert() trigger {
	var body []string
	if g.Is(schema.Tree) {
		body = append(body, g.refuseParent("EXISTS (SELECT 1 FROM ecs_displaced WHERE NOT replacing)"),
			g.refuseCycle("1"))
	}
	for _, f := range g.Fields {
		if f.Unique {
			body = append(body, g.refuseTaken(&f, "1"))
		}
	}
	body = append(body, nextTick, g.set("_added = "+currentTick, "_changed = "+currentTick))
	return trigger{"insert", "AFTER INSERT", "", body}
}

// checkUpdate looks only at the values that change, so that a row with two faults can be mended one at a time.
func (g guard) checkUpdate() trigger {
	body := []string{refuse(g.moved(), "%v: a row's %s cannot change", g, g.keys[0])}
	if g.Kind == schema.Relation {
		body = g.checkKeys()
	}
	if g.Is(schema.Tree) {
		body = append(body, g.refuseParent(fmt.Sprintf(
			"NEW.source <> OLD.source AND EXISTS (SELECT 1 FROM %s AS _row WHERE source = NEW.source)", g.table)))
	}
	for _, f := range g.Fields {
		if unfit, want := unfit(&f, "NEW."+names.Quote(f.Name)); unfit != "" {
			body = append(body, refuse(differs(f.Name)+" AND ("+unfit+")", "%v: field %q must be %s", g, f.Name, want))
		}
	}
	for _, tick := range []string{"_added", "_changed"} {
		body = append(body, refuse(fmt.Sprintf("%s AND NEW.%s NOT BETWEEN 0 AND %s", differs(tick), tick, currentTick),
			"%v: %s must be a tick that has passed; leave it out", g, tick))
	}
	return trigger{"check_update", "BEFORE UPDATE", "", body}
}

func (g guard) update() trigger {
	var body []string
	changes := []string{g.moved()}
	if g.Is(schema.Tree) {
		body = append(body, g.refuseCycle(g.moved()))
	}
	for _, f := range g.Fields {
		column := names.Quote(f.Name)
		changes = append(changes, normal(&f, "NEW."+column)+" IS NOT "+normal(&f, "OLD."+column))
		if f.Unique {
			body = append(body, g.refuseTaken(&f, differs(f.Name)))
		}
	}
	if g.Kind != schema.Relation {
		body = append(body, nextTick, g.set("_changed = "+currentTick))
		return trigger{"update", "AFTER UPDATE", anyOf(changes), body}
	}
	// An edge whose ends move is one edge removed and another added.
	body = append(append(body, nextTick), g.logRemoval(g.moved())...)
	body = append(body, g.set(
		fmt.Sprintf("_added = iif((SELECT %s), %s, _added)", g.moved(), currentTick), "_changed = "+currentTick))
	return trigger{"update", "AFTER UPDATE", anyOf(changes), append(body, g.logPages("OLD")...)}
}

func (g guard) delete() trigger {
	body := slices.Concat([]string{NextTickAndVersion}, g.logPages("OLD"), g.logRemoval("1"))
	return trigger{"delete", "AFTER DELETE", "", body}
}

// stamped logs the pages whoever sets the ticks, so that they too are the same in a cache as in the file.
func (g guard) stamped() trigger {
	return trigger{"stamp", "AFTER UPDATE OF _added, _changed", "", append([]string{nextVersion}, g.logPages("NEW")...)}
}

func (g guard) tidy() trigger {
	var untidy, assignments []string
	for _, f := range g.Fields {
		column := names.Quote(f.Name)
		if normal(&f, column) == column {
			continue
		}
		assignments = append(assignments, column+" = "+normal(&f, column))
		untidy = append(untidy, fmt.Sprintf("NEW.%s IS NOT %s", column, normal(&f, "NEW."+column)))
		if value.IsFloat(f.Type) && f.Null { // 1 and 1.0 are equal
			untidy = append(untidy, fmt.Sprintf("typeof(NEW.%s) = 'integer'", column))
		}
	}
	if untidy == nil {
		return trigger{}
	}
	return trigger{"tidy", "AFTER UPDATE", anyOf(untidy), []string{g.set(assignments...)}}
}

func (g guard) checkKeys() []string {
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

func (g guard) refuseParent(condition string) string {
	return refuse(condition, "%v is a tree, and that source already has a parent; UPDATE its target", g)
}

// refuseCycle walks up only for a source that has children, so a deep chain is built in linear time from either end.
func (g guard) refuseCycle(condition string) string {
	return refuse(fmt.Sprintf(`CASE WHEN %s AND EXISTS (SELECT 1 FROM %s AS _row WHERE target = NEW.source)
    THEN NEW.source IN (WITH RECURSIVE _up (id) AS (SELECT NEW.target
      UNION SELECT _row.target FROM _up JOIN %[2]s AS _row ON _row.source = _up.id) SELECT id FROM _up) END`,
		condition, g.table), "%v is a tree, and that edge would close a cycle", g)
}

func (g guard) refuseTaken(f *schema.Field, condition string) string {
	column := names.Quote(f.Name)
	taken := fmt.Sprintf("%s AND EXISTS (SELECT 1 FROM %s AS _row WHERE _row.%s = %s AND %s <> %s)", condition,
		g.table, column, unlessNaN(f, normal(f, "NEW."+column)), g.key("_row"), g.key("NEW"))
	return refuse(taken, "%v: field %q is unique, and another row has that value", g, f.Name)
}

// set updates the row that fired the trigger. Outside a subquery, NEW would mean the table if that were called "new".
func (g guard) set(assignments ...string) string {
	where := make([]string, len(g.keys))
	for i, key := range g.keys {
		where[i] = fmt.Sprintf("%s = (SELECT NEW.%[1]s)", key)
	}
	return fmt.Sprintf("UPDATE %s SET %s\n    WHERE %s", g.table, strings.Join(assignments, ", "),
		strings.Join(where, " AND "))
}

func (g guard) logPages(row string) []string {
	body := make([]string, len(g.keys))
	for side, key := range g.keys {
		body[side] = LogPage(g.ID, side, row+"."+key)
	}
	return body
}

func (g guard) logRemoval(condition string) []string {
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
func (g guard) key(row string) string {
	return "(" + row + "." + strings.Join(g.keys, ", "+row+".") + ")"
}

func (g guard) moved() string { return g.key("NEW") + " IS NOT " + g.key("OLD") }

func differs(column string) string {
	return fmt.Sprintf("NEW.%s IS NOT OLD.%[1]s", names.Quote(column))
}
