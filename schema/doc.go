// Package schema describes the types of a world. A [Type] is a component, a relation or a resource, with its name,
// its fields and its rules. A [Schema] is a set of types. The package does no I/O.
//
//   - To start a program's set of types, use [New], then store.Define, store.DefineResource and relations.Define.
//   - To shape a relation, pass [Tree] or [Symmetric]; to say what a despawn does to it, [Cascade] or [Restrict].
//   - To log a type's removals, pass [Tracked]; to keep it out of the file, [Transient].
//   - To rename a type between versions of a program, pass [Was]; to rename a field, tag it was=.
//   - To describe a type that has no Go type, list each [Field].
//   - To see what a world holds, range over tx.Schema().Types().
//
// # Go structs
//
// The exported fields of a struct are its stored fields, in snake_case. A tag adjusts one:
//
//	HP    int32  `ecs:"hp,default=100,index"`
//	Email string `ecs:",unique,was=mail|address"`
//	Cache []byte `ecs:"-"`
//
// The name comes first in the tag, and may be left out. Go types are stored as follows:
//
//   - A nested struct's fields are stored as outer_inner, and an embedded struct's without a prefix.
//   - A pointer is a field that may be null.
//   - A type that marshals itself as text is a string.
//   - []byte is bytes, and []store.Entity is entities. Other slices, arrays and maps are JSON.
//   - A struct that exports no fields and marshals itself as binary, such as rand.PCG, is bytes.
//   - A func, a chan or an interface cannot be stored.
//   - A field that is unexported or tagged "-" is not stored. It keeps its value in memory until the world is closed.
//
// A default is used where a row has no value for the field: in rows stored before the field was added, and in rows
// from the shell or an import that leave it out. A Go zero value that you write is stored as zero, not as the
// default.
package schema
