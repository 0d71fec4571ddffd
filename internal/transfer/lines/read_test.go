package lines_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/transfer/ingest"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
	"github.com/sqlecs/sqlecs/internal/transfer/lines"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/store"
)

// FuzzRead tries many more inputs in a second than the round trips of package jsonl do, since they all share one world.
func FuzzRead(f *testing.F) {
	const types = `{"component":"c","fields":[{"name":"n","type":"int8","default":1},{"name":"e","type":"entities"},
		{"name":"t","type":"time","null":true},{"name":"j","type":"json"},{"name":"b","type":"bytes"}]}`
	f.Add(`{"name":"a","components":{"c":{"n":2,"e":["a",7],"t":"2024-03-18T00:00:00Z","j":{"k":[]},"b":"AQI="}}}`)
	f.Add(`{"sqlecs":1,"next":9}` + "\n" + `{"relation":"r","tree":true}` + "\n" + `{"entity":1,"relations":{"r":[{"to":2}]}}`)
	w, err := store.Open(f.Context(), "", nil)
	testkit.Must(f, err)
	defer w.Close()
	ctx := f.Context() // f must not be used while an input is tried
	load := func(tx *store.Tx, text string) error {
		file, err := input.Read(ctx, "f", strings.NewReader(text), input.Options{Format: input.JSONL})
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = ingest.Run((*world.Tx)(tx), ingest.Options{}, lines.Source{File: file})
		return err
	}
	testkit.Must(f, w.Update(f.Context(), func(tx *store.Tx) error { return load(tx, strings.ReplaceAll(types, "\n", "")) }))
	f.Fuzz(func(t *testing.T, text string) {
		_ = w.Update(t.Context(), func(tx *store.Tx) error {
			if err := load(tx, text); err != nil && !strings.HasPrefix(err.Error(), "f:") {
				t.Errorf("the error has no place: %v", err)
			}
			return errors.New("roll back, for the next input")
		})
	})
}
