package query

// This file parses position(0)[x, y] within 5 of 1 wrap (100, 100).

// fields takes the names of the axes, after their opening bracket.
func (p *parser) fields() (fields []string) {
	for more := true; more; more = p.take(",") {
		fields = append(fields, p.name("the name of a field"))
	}
	if !p.take("]") {
		p.expected("a comma or ]")
	}
	return fields
}

// distance takes what follows the word within. With no fields, the axes are the usual ones.
func (p *parser) distance(t Term, fields []string, start int) Term {
	if fields == nil && t.ref != nil {
		fields = usualAxes(t.Type())
	}
	d := distance{axes: axes{fields: fields}}
	p.blame(start, t.within(d, End{})) // the mistakes so far

	at := p.at
	d.radius = p.number("a radius").Approx()
	p.fail(at, checkRadius(d.radius))
	if !p.keyword("of") {
		p.expected("the word of")
	}

	at = p.at
	var far End
	if p.take("(") {
		d.point = p.numbers()
	} else {
		far = p.end()
	}
	p.blame(at, t.within(d, far))

	at = p.at
	if p.keyword("wrap") {
		if !p.take("(") {
			p.expected("the sizes of the torus in brackets")
		}
		d.wrap = p.numbers()
	}
	return p.blame(at, t.within(d, far))
}

// numbers takes a list of them, after its opening bracket.
func (p *parser) numbers() (numbers []float64) {
	for more := true; more; more = p.take(",") {
		numbers = append(numbers, p.number("a number").Approx())
	}
	if !p.take(")") {
		p.expected("a comma or a closing bracket")
	}
	return numbers
}
