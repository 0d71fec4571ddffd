package world

import (
	"context"
	"errors"
	"slices"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/migrations"
	"github.com/sqlecs/sqlecs/schema"
)

// Retype gives fields of a stored type the Type and Null that they have in def, and keeps their values. It changes the
// file as Open does for a program whose struct has changed, and so it fails if any value would not stay the same.
func Retype(ctx context.Context, path string, options Options, def *schema.Type) error {
	w, err := Open(ctx, path, nil, options)
	if err != nil {
		return err
	}
	err = w.inWriteTx(ctx, func(found inspection) error {
		stored := found.stored.ByName(def.Name)
		if stored == nil || stored.Kind != def.Kind {
			return fault.New(fault.ErrUnknownType, "the world has no %v", def)
		}
		next, err := retyped(stored, def.Fields)
		if err != nil || next.Equal(stored) {
			return err
		}
		want := slices.Clone(found.stored)
		want[slices.Index(want, stored)] = next
		return migrations.Apply(ctx, w.file.Conn(), found.stored, want)
	})
	return errors.Join(err, w.Close())
}

// retyped returns a copy of a type in which some fields have other types. A field keeps its default, unless it is given
// another.
func retyped(stored *catalog.Type, fields []schema.Field) (*catalog.Type, error) {
	def := stored.Type
	def.Fields = slices.Clone(def.Fields)
	for _, f := range fields {
		i, err := def.FieldIndex(f.Name)
		if err != nil {
			return nil, err
		}
		def.Fields[i].Type = f.Type
		def.Fields[i].Null = f.Null
		if f.Default != nil {
			def.Fields[i].Default = f.Default
		}
	}
	next, err := catalog.New(stored.ID, &def)
	if err != nil {
		return nil, err
	}
	next.FieldIDs = stored.FieldIDs
	return next, nil
}
