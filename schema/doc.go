// Package schema says what a type is: its name, its fields and its rules. It does no I/O.
//
//   - To start a program's set of types, use [New], then store.Define, store.DefineResource and relations.Define.
//   - To shape a relation, pass [Tree] or [Symmetric]; to say what a despawn does to it, [Cascade] or [Restrict].
//   - To log a type's removals, pass [Tracked]; to keep it out of the file, [Transient].
//   - To rename a type between versions of a program, pass [Was]; to rename a field, tag it was=.
//   - To describe a type that has no Go type, list each [Field].
//   - To see what a world holds, range over [Schema.Types] of its transaction's schema.
//
// # Go structs
//
// The exported fields of a struct are its stored fields, in snake_case. A tag adjusts one:
//
//	HP    int32  `ecs:"hp,default=100,index"`
//	Email string `ecs:",unique,was=mail|address"`
//	Cache []byte `ecs:"-"`
//
// The name comes first, and may be left out. A nested struct gives its fields as outer_inner, and an embedded one with
// no prefix. A pointer may be null. A type that marshals itself as text is a string; other slices, arrays and maps are
// JSON. A struct with nothing exported that marshals itself as binary, such as rand.PCG, is bytes. A func, a chan or an
// interface cannot be stored. A field that is tagged "-", or unexported, lasts until the world closes.
//
// A default fills old rows, the shell's and an import's. It never replaces a Go zero value.
package schema
