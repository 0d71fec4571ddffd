// Package worldtest opens worlds for the tests of the public packages, and compares what they give.
package worldtest

import (
	"context"
	"errors"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// A World is a world in a file of its own, which is checked and closed as the test ends.
type World struct {
	*store.World
	Path string

	t       testing.TB
	schema  *schema.Schema
	options []store.Option
}

// Open makes a world.
func Open(t testing.TB, s *schema.Schema, options ...store.Option) *World {
	t.Helper()
	w := &World{Path: filepath.Join(t.TempDir(), "world.db"), t: t, schema: s, options: options}
	w.Reopen()
	t.Cleanup(func() {
		if err := errors.Join(w.Check(context.WithoutCancel(t.Context())), w.Close()); err != nil {
			t.Error(err)
		}
	})
	return w
}

// Reopen closes the world and opens it again, so that only what the file has is left.
func (w *World) Reopen() {
	w.t.Helper()
	testkit.Must(w.t, w.Close())
	var err error
	w.World, err = store.Open(w.t.Context(), w.Path, w.schema, w.options...)
	testkit.Must(w.t, err)
}

// Attempt runs f as an Update, and returns its failure.
func (w *World) Attempt(f func(*store.Tx)) error {
	return w.Update(w.t.Context(), func(tx *store.Tx) error { f(tx); return nil })
}

// Write runs f as an Update that must succeed.
func (w *World) Write(f func(*store.Tx)) {
	w.t.Helper()
	testkit.Must(w.t, w.Attempt(f))
}

// ErrUndo is for a transaction that fails on purpose.
var ErrUndo = errors.New("undone on purpose")

// Undo runs f as an Update that must not fail, and then rolls it back.
func (w *World) Undo(f func(*store.Tx)) {
	w.t.Helper()
	Equal(w.t, w.Update(w.t.Context(), func(tx *store.Tx) error { f(tx); return ErrUndo }), ErrUndo)
}

// Read runs f as a View that must succeed.
func (w *World) Read(f func(*store.Tx)) {
	w.t.Helper()
	testkit.Must(w.t, w.View(w.t.Context(), func(tx *store.Tx) error { f(tx); return nil }))
}

// Verify reads twice: what memory has, and after a reopen what the file has.
func (w *World) Verify(f func(*store.Tx)) {
	w.t.Helper()
	w.Read(f)
	w.Reopen()
	w.Read(f)
}

// Equal fails the test unless two values are deeply equal.
func Equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

// Entities fails the test unless it got just those entities, in that order.
func Entities(t testing.TB, got []store.Entity, want ...store.Entity) {
	t.Helper()
	Equal(t, got, want)
}

// Fails fails the test unless err is of a kind, or with nil of any, and has each of the words.
func Fails(t testing.TB, err, kind error, words ...string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) {
		t.Errorf("got the error %v, want one of the kind %v with %q", err, kind, words)
		return
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("the error lacks %q: %v", word, err)
		}
	}
}

// Value drops the flag that a Get returns.
func Value[T any](v T, _ bool) T { return v }
