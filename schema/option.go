package schema

// An Option adjusts a type as it is defined: a [Rule], [Was], or a [Field] of a type whose values are Records.
type Option interface{ apply(*Type) }

// A Rule is one or more of the rules that a type may have.
type Rule uint8

const (
	// Tree gives each entity at most one parent. An edge leads from the child to the parent, and setting a new parent
	// replaces the old one. An edge that would make a cycle, or link an entity to itself, is refused.
	Tree Rule = 1 << iota
	// Symmetric makes a relation's edges undirected.
	Symmetric
	// Cascade makes despawning an entity also despawn the entities that point to it, at any depth.
	Cascade
	// Restrict refuses to despawn an entity while another entity points to it, unless the same despawn takes both.
	Restrict
	// Tracked logs a type's removals, for its Removed method.
	Tracked
	// Transient keeps a type in memory only, where it may hold any Go value. Values are copied shallowly, so a change
	// made through a pointer, a slice or a map inside one is not rolled back.
	Transient
)

func (r Rule) apply(t *Type) { t.Rules |= r }

// Was gives the former names of a type. If a world has a type under one of them, and none under the new name,
// store.Open renames it and keeps its data.
func Was(former ...string) Option { return was(former) }

type was []string

func (w was) apply(t *Type) { t.Was = append(t.Was, w...) }
