package query_test

import (
	"testing"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

func TestNothingIsLessOrGreaterThanAnUnknownName(t *testing.T) {
	w := worldtest.Open(t, solar)
	w.Write(func(tx *store.Tx) {
		for range 3 {
			e := tx.Spawn()
			errand.Set(tx, e, struct{ Place store.Entity }{e})
		}
	})
	unnamed, err := w.Snapshot(t.Context())
	testkit.Must(t, err)
	w.Write(func(tx *store.Tx) { tx.SetName(2, "sol") })

	for text, want := range map[string][]store.Entity{
		"0 < @sol":                {1},
		"0 <= @sol":               {1, 2},
		"0 > @sol":                {3},
		"@sol >= 0":               {1, 2},
		"errand(0).place < @sol":  {1},
		"errand(0).place >= @sol": {2, 3},
	} {
		terms, err := query.Parse(solar, text)
		testkit.Must(t, err)
		t.Run(text, func(t *testing.T) {
			w.Read(func(tx *store.Tx) {
				worldtest.Entities(t, query.New(terms...).Entered(tx, unnamed), want...)
				worldtest.Entities(t, query.New(terms...).Left(tx, unnamed))
			})
		})
	}
}
