package engine

// A subquery is some of the conditions of a KindSubquery, with the targets that are local to them.
//
// The conditions are split into as many parts as have no local target in common, and the whole holds if each part can.
// Searched together, a part that fails would be tried again for every solution of the others.
type subquery struct {
	*Plan            // of its conditions alone, with no pins
	outer  TargetSet // the targets that are bound before it is asked
	locals TargetSet

	search *localSearch // of the cache engine; made on first use
}

// split divides some conditions, once they are filled in, into subqueries.
// The one with no local target, if any, comes first.
func (p *Plan) split(conds []Condition, outer TargetSet) (parts []*subquery) {
	var locals TargetSet
	for i := range conds {
		locals |= conds[i].targets &^ outer
	}
	add := func(own TargetSet) {
		part := &subquery{Plan: &Plan{targets: MaxTargets, since: p.since, frozen: p.frozen, living: p.living}, locals: own}
		for _, c := range conds {
			if c.targets&own != 0 || own == 0 && c.targets&locals == 0 {
				part.conds = append(part.conds, c)
				part.outer |= c.targets & outer
			}
		}
		if len(part.conds) > 0 {
			parts = append(parts, part)
		}
	}
	add(0)
	for rest := locals; rest != 0; {
		own := connected(conds, rest.First(), locals)
		add(own)
		rest &^= own
	}
	return parts
}

// connected returns those of some targets that conditions tie to one of them, directly or through others.
func connected(conds []Condition, start int, among TargetSet) TargetSet {
	reached := TargetSet(1) << start
	for grown := true; grown; {
		grown = false
		for i := range conds {
			if named := conds[i].targets & among; named&reached != 0 && named&^reached != 0 {
				reached |= named
				grown = true
			}
		}
	}
	return reached
}
