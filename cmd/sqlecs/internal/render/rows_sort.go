package render

import "github.com/sqlecs/sqlecs/query"

// orderingTerm returns the term that sorts by the column of that heading, if there is one. An optional value has none,
// since the term would leave out the rows that lack it.
func (r *Rows) orderingTerm(heading string, descending bool) (term query.Term, ok bool) {
	for _, p := range r.parts {
		for _, f := range p.Fields {
			if p.optional || heading != p.key+"."+f.Name {
				continue
			}
			if len(p.targets) == 1 {
				term = query.With(p.Handle(), p.targets[0])
			} else {
				term = query.Related(p.Handle(), p.targets[0], p.targets[1])
			}
			if descending {
				term = term.Descending(f.Name)
			} else {
				term = term.Ascending(f.Name)
			}
			return term, term.Err() == nil
		}
	}
	return term, false
}

// Sortable reports whether [Rows.SortBy] can sort by the column of that heading.
func (r *Rows) Sortable(heading string) bool {
	_, ok := r.orderingTerm(heading, false)
	return ok
}

// SortBy sorts the rows by a column, ahead of any order that their query has, and returns the query that does so.
// The columns stay as they were. If the column is not sortable, so does the order.
func (r *Rows) SortBy(heading string, descending bool) query.Query {
	if term, ok := r.orderingTerm(heading, descending); ok {
		r.query = query.New(append(query.Terms{term}, r.query.Terms()...)...)
	}
	return r.query
}
