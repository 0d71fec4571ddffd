package store_test

import (
	"testing"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	wt "github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// The leaves of the crowd get a branch of their own, whose span begins far below them. The few leaves of the stragglers
// stay in the branch above, which has to reach both.
func TestACrowdAndDistantStragglersKeepAllTheirRows(t *testing.T) {
	s := schema.New()
	coins := store.Define[int64](s, "coins")
	w := wt.Open(t, s)
	testkit.Shell(t, w.Path, `
		INSERT INTO entities (id) SELECT value FROM generate_series(128000, 129023);
		INSERT INTO entities (id) SELECT value FROM generate_series(307200, 307999, 2)`)
	w.Write(func(tx *store.Tx) {
		var entities []store.Entity
		testkit.Must(t, tx.SQL().SelectContext(t.Context(), &entities, "SELECT id FROM entities ORDER BY id"))
		for _, e := range entities {
			coins.Set(tx, e, 1)
		}
	})
	w.Verify(func(tx *store.Tx) { wt.Equal(t, query.New1(query.Read(coins)).Count(tx), 1024+400) })
}
