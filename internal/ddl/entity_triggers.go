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

// MaxCascades is how many relations may cascade. Each is up to two of the 500 terms that one SELECT may have.
const MaxCascades = 249

// EntityObjects returns the triggers on the table of entities.
func EntityObjects(c catalog.Catalog) []Object {
	checkName := []string{
		refuse("NEW.name = ''", "an entity's name cannot be empty; use NULL for none"),
		refuse("EXISTS (SELECT 1 FROM entities WHERE name = NEW.name AND id <> NEW.id)",
			"another entity has that name"),
	}
	checkID := []string{
		refuse(fmt.Sprintf("NEW.id NOT BETWEEN 1 AND %d", int64(value.MaxEntity)),
			"an entity's id must be from 1 to %d", int64(value.MaxEntity)),
		// SQLite raises the sequence only as the statement ends.
		refuse("NEW.id <= (SELECT seq FROM sqlite_sequence WHERE name = 'entities')",
			"that entity id has been used or reserved; leave the id out to get a new one"),
	}
	log := func(row string) []string {
		return []string{NextTickAndVersion, LogPage(catalog.EntitiesID, 0, row+".id")}
	}
	return triggersOn(Entities,
		trigger{"insert", "AFTER INSERT", "", slices.Concat(checkID, checkName, log("NEW"))},
		trigger{"check_update", "BEFORE UPDATE", "", []string{refuse(differs("id"), "an entity's id cannot change")}},
		trigger{"update", "AFTER UPDATE", differs("name"), slices.Concat(checkName, log("NEW"))},
		trigger{"delete", "AFTER DELETE", "", log("OLD")},
		despawn(c))
}

// despawn returns the trigger that follows a DELETE from entities. Triggers cannot nest as deep as a tree may be, so
// it handles the whole cascade in one run:
//
//  1. Gather the entity in ecs_doomed, with everything that reaches it through cascading relations.
//  2. Abort if an entity outside that set points into it through a restricting relation.
//  3. Delete the set's rows from every type's table, and then from entities.
//  4. Empty ecs_doomed.
//
// If the writer has recursive_triggers on, step 3 would fire this trigger again for each entity. The WHEN clause
// prevents that, since those entities are in ecs_doomed.
func despawn(c catalog.Catalog) trigger {
	const inDespawnSet = "IN (SELECT id FROM ecs_doomed)"
	otherEnd := map[string]string{"source": "target", "target": "source"}
	closure := []string{"SELECT OLD.id"}
	var refusals, deletes []string
	for _, t := range c {
		if t.Kind == schema.Resource {
			continue
		}
		table := names.Quote(t.Name)
		for _, key := range catalog.Keys(t.Kind) {
			deletes = append(deletes, fmt.Sprintf("DELETE FROM %s WHERE %s %s", table, key, inDespawnSet))
		}
		for _, from := range catalog.Keys(t.Kind) {
			switch to := otherEnd[from]; {
			case from == "target" && !t.Is(schema.Symmetric):
			case t.Is(schema.Cascade):
				closure = append(closure,
					fmt.Sprintf("SELECT _row.%s FROM _all JOIN %s AS _row ON _row.%s = _all.id", from, table, to))
			case t.Is(schema.Restrict):
				refusals = append(refusals, refuse(
					fmt.Sprintf("EXISTS (SELECT 1 FROM %s WHERE %s %s AND %s NOT %[3]s)", table, to, inDespawnSet, from),
					"%v restricts the despawn while another entity points to this one; delete that edge first", t))
			}
		}
	}
	gather := fmt.Sprintf("INSERT INTO ecs_doomed WITH RECURSIVE _all (id) AS (%s)\n    SELECT id FROM _all",
		strings.Join(closure, "\n    UNION "))
	finish := []string{"DELETE FROM entities WHERE id " + inDespawnSet, "DELETE FROM ecs_doomed"}
	body := slices.Concat([]string{gather}, refusals, deletes, finish)
	return trigger{"despawn", "AFTER DELETE", "OLD.id NOT " + inDespawnSet, body}
}
