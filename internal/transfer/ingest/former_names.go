package ingest

import (
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/schema"
)

// A file may be older than the program, and call a type or a field by a name that the program lists as a former one.
// Where the file spells its types out, they are matched to the program's as Open would match those of a stored world.
// Where it does not, a name that the world lacks is looked for among the former ones.

// A renaming maps the names in a file, folded, to the program's, where the two differ.
type renaming map[string]string

// newRenaming matches all of a file's names, of types or of one type's fields, to the program's.
func newRenaming(inFile []string, claims []names.Claim) (renaming, error) {
	origins, err := names.Match(inFile, claims)
	if err != nil {
		return nil, err
	}
	r := renaming{}
	for i, at := range origins {
		if at != names.Absent && !names.Equal(inFile[at], claims[i].Name) {
			r[names.Fold(inFile[at])] = claims[i].Name
		}
	}
	return r, nil
}

// apply returns the program's name for one of the file's.
func (r renaming) apply(name string) string {
	if len(r) == 0 {
		return name
	}
	if present, ok := r[names.Fold(name)]; ok {
		return present
	}
	return name
}

// presentName returns the present name of what was once called name, or else name itself.
func presentName(name string, claims []names.Claim) string {
	for _, c := range claims {
		if slices.ContainsFunc(c.Was, func(former string) bool { return names.Equal(former, name) }) {
			return c.Name
		}
	}
	return name
}

// typeClaims lists the present and former names of the program's stored types.
func (im *Import) typeClaims() (claims []names.Claim) {
	for _, def := range im.declared {
		claims = append(claims, names.Claim{Name: def.Name, Was: def.Was})
	}
	return claims
}

// fieldClaims lists the present and former names of the fields that the program gives a type.
func (im *Import) fieldClaims(typeName string) (claims []names.Claim) {
	for _, def := range im.declared {
		if !names.Equal(def.Name, typeName) {
			continue
		}
		for _, f := range def.Fields {
			claims = append(claims, names.Claim{Name: f.Name, Was: f.Was})
		}
	}
	return claims
}

// Announce gives the names of the types that the file is about to define. They are needed together: if the program
// has renamed a to b and b to c, what the file means by b depends on whether it also has c.
func (im *Import) Announce(typeNames []string) (err error) {
	if !slices.ContainsFunc(im.declared, func(def *schema.Type) bool { return len(def.Was) > 0 }) {
		return nil
	}
	im.file.typeNames = append(im.file.typeNames, typeNames...)
	im.file.renamedTypes, err = newRenaming(im.file.typeNames, im.typeClaims())
	if err != nil {
		return fmt.Errorf("the types %w", err)
	}
	return nil
}

// inPresentNames returns a file's definition with the program's names, and the renaming of its fields.
func (im *Import) inPresentNames(def *schema.Type) (*schema.Type, renaming, error) {
	present := *def
	present.Name = im.file.renamedTypes.apply(def.Name)
	var inFile []string
	for _, f := range def.Fields {
		inFile = append(inFile, f.Name)
	}
	renamed, err := newRenaming(inFile, im.fieldClaims(present.Name))
	if err != nil {
		return nil, nil, fmt.Errorf("%v: the fields %w", def, err)
	}
	present.Fields = slices.Clone(def.Fields)
	for i, name := range inFile {
		present.Fields[i].Name = renamed.apply(name)
	}
	return &present, renamed, nil
}
