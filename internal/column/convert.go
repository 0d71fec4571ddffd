package column

// A Conversion says how the rows of a column become those of another shape.
type Conversion struct {
	To *Shape

	// Sources has, for each new field, the old field that it takes its values from, or -1 for its default.
	Sources []int

	// Lazy says that the file's table has not changed, so rows that came from it can stay cold and load again.
	// Loaded leaves with fields that the file does not hold are converted all the same.
	// The new nodes keep the generations of the old, since a commit has nothing to learn from the conversion.
	Lazy bool

	// Source, if it is not nil, is the transaction that the old column belongs to, which may be of another world.
	Source *Access

	// Keep says that the file does not have the new rows, and never will.
	Keep bool

	// Visit, if it is not nil, sees each new record.
	Visit func(*Record)
}

// Convert returns the column in another shape. Ticks are kept. A value that its new field cannot hold becomes damage.
func (t *Tree) Convert(a *Access, c Conversion) Tree {
	converted := Tree{Shape: c.To, membership: t.membership, version: Version{base: newGen()}}
	if c.Source == nil {
		c.Source = a
	}
	if t.root != nil {
		converted.root = converter{c, a, t, new(builder)}.node(t.root)
	}
	return converted
}

type converter struct {
	Conversion
	access  *Access
	from    *Tree
	builder *builder
}

func (c converter) node(n *node) *node {
	gen := c.access.gen
	if c.Lazy {
		gen = n.gen
	}
	onlyInMemory := c.from.Shape.Fields.Hidden && n.leaf.Load() != nil
	if c.Lazy && gen == 0 && n.branch.Load() == nil && !onlyInMemory {
		return coldNode(n.span)
	}
	b, l := c.from.content(c.Source, n)
	if l != nil {
		if c.Source == c.access && !c.Keep { // the new version takes the old one's place in the file
			c.access.Cache.neverDrop(n, l)
		}
		return c.leaf(n.span, c.from.pack(c.Source, n, l), gen)
	}
	var children []*node
	for child := range b.children(AllIDs) {
		children = append(children, c.node(child))
	}
	return nodeOver(n.span, children, gen)
}

func (c converter) leaf(s span, l *Leaf, gen Gen) *node {
	from := c.from.Shape
	to := c.To.Fields
	b := c.builder
	sameHead := from.Fields.Head != nil && from.Fields.Head == to.Head
	b.start(c.access, c.To, 0, l.count)
	for r := range from.Records(l, l.Rows) {
		converted := Record{From: r.From, Link: r.Link}
		converted.Value = b.addRecord(&r)
		if len(c.Sources) > 0 {
			to.Copy(converted.Value, to.Defaults(), 1)
		}
		if sameHead {
			to.CopyHead(converted.Value, r.Value)
		}
		for i, source := range c.Sources {
			if source >= 0 {
				c.convertField(&converted, i, &r, source)
			}
		}
		b.damage = append(b.damage, converted.Damage...)
		if c.Visit != nil {
			c.Visit(&converted)
		}
	}
	for slot := range l.count {
		b.changed[slot] = l.Changed(slot) // a relation's row also changes when an edge goes
	}
	n := b.finishNode(s)
	n.gen = gen
	if c.Keep {
		c.access.Cache.neverDrop(n, n.leaf.Load())
	}
	if c.access.Cache.Limited() {
		c.access.Charge(c.To.weigh(n.leaf.Load()))
	}
	return n
}

func (c converter) convertField(dst *Record, i int, src *Record, source int) {
	from := c.from.Shape
	if src.Damaged(source) || c.To.Fields.Set(dst.Value, i, from.Fields.Get(src.Value, source)) != nil {
		c.To.SetStored(dst, i, from.Stored(src, source))
	}
}
