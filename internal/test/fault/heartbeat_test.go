package faulttest_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/sqlecs/sqlecs/store"
)

func TestAnIdleProgramRenewsItsLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := newBank(t)
		open(t, path, bank, store.WriteBehind(time.Hour))
		const ask = "SELECT renewed > 0, version FROM ecs_leases, ecs_world"
		want := shell(t, path, ask)
		shell(t, path, "UPDATE ecs_leases SET renewed = 0")
		time.Sleep(20 * time.Second)
		same(t, "whether it is renewed, and the version", shell(t, path, ask), want)
	})
}

func TestAClosedWorldsLeaseIsDeadWhenARestoreBringsItBack(t *testing.T) {
	path, backup := newPath(t), newPath(t)
	w := openPlant(t, path, store.WriteBehind(time.Hour))
	shell(t, path, ".backup '"+backup+"'")
	must(t, w.Close())
	shell(t, path, ".restore '"+backup+"'")
	w = open(t, path, plant)
	before := markOf(t, w)
	update(t, w, func(tx *store.Tx) { tx.Spawn() })
	same(t, "whether marks move", markOf(t, w) > before, true)
}
