package engine

import (
	"testing"

	"github.com/sqlecs/sqlecs/schema"
)

// This is the example in the comment on selectBuilder.
func TestEachConditionIsWrittenAsSoonAsItsTargetsAreBound(t *testing.T) {
	position := &schema.Type{Kind: schema.Component, Name: "position"}
	likes := &schema.Type{Kind: schema.Relation, Name: "likes"}
	frozen := &schema.Type{Kind: schema.Component, Name: "frozen"}
	p := planOf(0,
		Condition{Kind: KindComponent, def: position, GivesValue: true},
		Condition{Kind: KindRelation, def: likes, To: 1, GivesValue: true},
		Condition{Kind: KindComponent, def: frozen, From: 1, Negated: true},
	)
	const want = `SELECT _1.entity AS "entity", _2.target AS "entity(1)"
FROM "position" AS _1
CROSS JOIN "likes" AS _2 ON _2.source = _1.entity
WHERE NOT EXISTS (SELECT 1 FROM "frozen" AS _3 WHERE _3.entity = _2.target)
ORDER BY _1.entity, _2.target`
	if got := p.SQL(false); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
