package engine

import (
	"github.com/sqlecs/sqlecs/internal/world"
)

// Sorting rows by their depth in a tree costs several times what the loop over them does, and a tree changes far less
// often than the values on it. So the world keeps the rows of such a query, for as long as no row or edge that the
// query names comes or goes.

// canKeep reports whether the rows depend on nothing but which rows and edges there are, and are no product.
func (p *Plan) canKeep() bool {
	needsMore := func(c *Condition) bool {
		return c.testsRows() || c.Traversal.ByField() || c.Kind == KindNear || c.Kind == KindSubquery
	}
	return p.pinned == 0 && !anyOf(p.conds, needsMore) && len(p.islands()) == 1
}

// keptRows returns all the rows, end to end. Text is the query's.
func (p *Plan) keptRows(text string) []world.Entity {
	proof := appendProof(nil, p.conds) // every target has some edge or component, so a despawn changes the proof too
	rows, ok := p.frozen.Recall(text, proof)
	if ok {
		return rows
	}
	j := p.join()
	for row, more := j.next(); more; row, more = j.next() {
		rows = append(rows, row...)
	}
	if p.frozen.Err() == nil {
		p.frozen.Keep(text, proof, rows)
	}
	return rows
}

// appendProof appends numbers that stand for all that some conditions depend on. Kept rows are used again only if
// the numbers are the same as when they were kept.
func appendProof(proof []int64, conds []Condition) []int64 {
	for i := range conds {
		c := &conds[i]
		proof = append(proof, int64(c.Fixed))
		if c.Table != nil && (!c.Optional || c.introduces) {
			proof = append(proof, c.Table.ID, int64(c.def.Rules), int64(c.columns[fromSide].Membership()))
		}
		if c.Nearest != nil {
			proof = append(proof, c.Nearest.ID, int64(c.stops.Membership()))
		}
		proof = appendProof(proof, c.Terms)
	}
	return proof
}
