package faulttest_test

import (
	"strings"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/batch"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

func TestARowTooLargeForSQLiteIsRefusedAsItIsWritten(t *testing.T) {
	// All the fields share one string, so the test needs the memory of one field and not of a row.
	const fields = 101
	text := strings.Repeat("x", 10_000_000)
	type ten struct{ A, B, C, D, E, F, G, H, I, J string }
	type book struct{ A, B, C, D, E, F, G, H, I, J ten }
	chapter := ten{text, text, text, text, text, text, text, text, text, text}
	whole := book{chapter, chapter, chapter, chapter, chapter, chapter, chapter, chapter, chapter, chapter}

	s := schema.New()
	books := store.Define[book](s, "book")
	type leaflet struct{ Title string }
	leaflets := store.Define[leaflet](s, "leaflet")
	var tail []schema.Field
	record := store.Record{}
	for i := range fields {
		name := "page" + strings.Repeat("i", i)
		tail = append(tail, schema.Field{Name: name, Type: schema.String, Null: true})
		record[name] = text
	}

	writes := map[string]func(*store.Tx){
		"book by Set":   func(tx *store.Tx) { books.Set(tx, 1, whole) },
		"book by Spawn": func(tx *store.Tx) { tx.Spawn(books.Of(whole)) },
		"book by a loop": func(tx *store.Tx) {
			for _, row := range query.New1(query.Mut(books)).All(tx) {
				*row.Get() = whole
			}
		},
		"book by a batch": func(tx *store.Tx) {
			batch.For(query.New(query.With(books, 0))).OnAdd(batch.Replace).Add(books.Of(whole)).Submit(tx)
		},
		"leaflet by a Record": func(tx *store.Tx) { tx.Component("leaflet").Set(tx, 1, record) },
	}
	for _, w := range []*store.World{
		open(t, "", s), open(t, newPath(t), s), open(t, newPath(t), s, store.WriteBehind(time.Hour)),
	} {
		update(t, w, func(tx *store.Tx) {
			tx.Define(schema.Type{Name: "leaflet", Kind: schema.Component, Fields: tail})
			tx.Spawn(books.Of(book{}), leaflets.Of(leaflet{}))
		})
		for name, write := range writes {
			err := w.Update(t.Context(), func(tx *store.Tx) error {
				write(tx)
				return nil
			})
			if err == nil {
				t.Fatalf("the %s was accepted", name)
			}
			wantError(t, err, store.ErrValue, strings.Fields(name)[0], "the limit")
		}
		must(t, w.Sync(t.Context()))
	}
}

func TestAUTF16DatabaseIsRefusedUntouched(t *testing.T) {
	dump := shell(t, newBank(t), ".dump")
	for name, script := range map[string]string{"a world": dump, "no tables": "CREATE TABLE t (x); DROP TABLE t"} {
		t.Run(name, func(t *testing.T) {
			path := newPath(t)
			shell(t, path, "PRAGMA encoding = 'UTF-16le';\n"+script)
			wantError(t, refused(t, path, bank), store.ErrNotWorld, "UTF-16")
			wantError(t, refused(t, path, bank, store.ReadOnly()), store.ErrNotWorld, "UTF-16")
		})
	}
}
