package world

import (
	"context"
	"errors"

	"github.com/sqlecs/sqlecs/internal/dbfile"
)

// UpdateOrCreate runs f as one Update of the world at path, which is created only if f succeeds.
//
// A new world is built beside its path, and then moved there. If that path is taken by then, by a rival's world or
// an empty file, f runs again on what is there. So nothing is ever deleted that someone else may have opened.
func UpdateOrCreate(ctx context.Context, path string, options Options, f func(*Tx) error) error {
	created, err := dbfile.Create(ctx, path, func(temp string) error {
		tempOptions := options
		tempOptions.temporary = true
		return updateOnce(ctx, temp, tempOptions, f)
	})
	if created || err != nil {
		return err
	}
	return updateOnce(ctx, path, options, f)
}

func updateOnce(ctx context.Context, path string, options Options, f func(*Tx) error) error {
	w, err := Open(ctx, path, nil, options)
	if err != nil {
		return err
	}
	return errors.Join(w.Update(ctx, f), w.Close())
}
