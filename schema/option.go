package schema

// An Option adjusts a type as it is defined: a [Rule], [Was], or a [Field] of a type whose values are Records.
type Option interface{ apply(*Type) }

// A Rule is one or more of the rules that a type may have.
type Rule uint8

const (
	// Tree gives an entity at most one parent: an edge leads from the child. A new parent replaces the old,
	// and a cycle or self-edge is refused.
	Tree Rule = 1 << iota
	// Symmetric makes a relation's edges undirected.
	Symmetric
	// Cascade despawns, with an entity, those that point to it, at any depth.
	Cascade
	// Restrict refuses to despawn an entity while a survivor points to it.
	Restrict
	// Tracked logs a type's removals, for its Removed method.
	Tracked
	// Transient keeps a type in memory only, where it may hold any Go value.
	// It is copied shallowly: what lies behind its pointers is not rolled back.
	Transient
)

func (r Rule) apply(t *Type) { t.Rules |= r }

// Was gives the former names of a type. A world that has one of them, and not the new name, has it renamed.
func Was(former ...string) Option { return was(former) }

type was []string

func (w was) apply(t *Type) { t.Was = append(t.Was, w...) }
