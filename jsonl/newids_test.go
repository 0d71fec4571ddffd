package jsonl_test

import (
	"testing"

	wt "github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/jsonl"
	"github.com/sqlecs/sqlecs/store"
)

func TestNewIDs(t *testing.T) {
	const scene = `{"entity":9}` + "\n" + `{"entity":4}` + "\n"
	w := open(t, "")
	var ids map[store.Entity]store.Entity
	w.load(scene, jsonl.Append(), jsonl.NewIDs(&ids))
	want := map[store.Entity]store.Entity{9: 1, 4: 2}
	wt.Equal(t, ids, want)

	_, err := w.try(scene+"not JSON\n", jsonl.Append(), jsonl.NewIDs(&ids))
	wt.Fails(t, err, nil)
	wt.Equal(t, ids, want)

	w.load(scene, jsonl.NewIDs(&ids))
	wt.Equal(t, ids, nil)
	w.load(scene, jsonl.Append(), jsonl.NewIDs(nil))
}
