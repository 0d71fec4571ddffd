package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/jsonl"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

const asProgram = "ARENA_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
		return
	}
	m.Run()
}

func small(t testing.TB) settings {
	return settings{path: filepath.Join(t.TempDir(), "arena.db"), monsters: 500, players: 4, seed: 1}
}

// A game is a server with its clients, which a test moves on tick by tick.
type game struct {
	*server
	clients network
	t       testing.TB
}

func start(t testing.TB, s settings) game {
	t.Helper()
	srv, err := openServer(t.Context(), s, func(store.Entity, Trade) {})
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, srv.close()) })
	clients, err := connect(t.Context(), srv, s)
	testkit.Must(t, err)
	return game{srv, clients, t}
}

func (g game) step(requests ...request) map[store.Entity]packet {
	g.t.Helper()
	packets, err := g.tick(g.t.Context(), requests)
	testkit.Must(g.t, err)
	return packets
}

func (g game) read(f func(tx *store.Tx)) {
	g.t.Helper()
	testkit.Must(g.t, g.world.View(g.t.Context(), func(tx *store.Tx) error {
		f(tx)
		return nil
	}))
}

func (g game) export() string {
	var text strings.Builder
	g.read(func(tx *store.Tx) { testkit.Must(g.t, jsonl.Export(tx, &text)) })
	return text.String()
}

// viewOf works out what a player should know now, without the code that makes packets.
func (g game) viewOf(player store.Entity) view {
	v := view{bodies: map[store.Entity]Body{}, bag: map[store.Entity]bool{}}
	g.read(func(tx *store.Tx) {
		tower, _ := body.Get(tx, player)
		for e, row := range query.New1(query.Read(body)).All(tx) {
			if b := *row.Get(); tower.reaches(b.Vec) {
				v.bodies[e] = b
			}
		}
		for _, e := range carriedBy.Sources(tx, player) {
			v.bag[e] = true
		}
	})
	return v
}

// playAndCompare runs some ticks, and checks after each that every client has just the server's view of its frame.
// For a while the server hears from no one, for longer than its history lasts. The last packets all arrive.
func (g game) playAndCompare(ticks int) {
	g.t.Helper()
	type key struct {
		player store.Entity
		frame  int
	}
	want := map[key]view{}
	var differences, whole int
	for n := 1; n <= ticks; n++ {
		requests := g.clients.requests()
		if n > 30 && n < 35+framesKept {
			requests = nil
		}
		packets := g.step(requests...)
		g.clients.deliver(packets)
		for _, c := range g.clients {
			p := packets[c.player]
			if n == ticks {
				c.receive(p)
				worldtest.Equal(g.t, c.frame, g.frame)
			}
			if p.base != 0 {
				differences++
			} else if n > 30 {
				whole++
			}
			want[key{c.player, g.frame}] = g.viewOf(c.player)
			if !reflect.DeepEqual(c.views[c.frame], want[key{c.player, c.frame}]) {
				g.t.Fatalf("player %d has a wrong view of frame %d", c.player, c.frame)
			}
		}
	}
	if whole == 0 || differences < whole {
		g.t.Errorf("%d packets were differences, and %d whole views after the silence began", differences, whole)
	}
}

// audit checks the file, and what is true of the game after any whole tick.
func (g game) audit() {
	g.t.Helper()
	testkit.Must(g.t, g.world.Check(g.t.Context()))
	g.read(func(tx *store.Tx) {
		worldtest.Equal(g.t, monsters.Count(tx), g.population)
		paid := map[store.Entity]int{}
		for _, row := range query.New1(query.Read(trade)).All(tx) {
			paid[row.Get().Seller] += row.Get().Price
		}
		for player, row := range query.New1(query.Read(purse)).All(tx) {
			worldtest.Equal(g.t, row.Get().Gold, paid[player])
		}
		for _, e := range monsters.Entities(tx) {
			h, _ := health.Get(tx, e)
			if gear := carriedBy.Children(tx, e); h.Points <= 0 || len(gear) == 0 {
				g.t.Fatalf("monster %d has %+v and the equipment %v", e, h, gear)
			}
		}
	})
}

func TestClientsHaveExactlyTheServersView(t *testing.T) {
	g := start(t, small(t))
	g.playAndCompare(150)
	g.audit()
	for _, c := range g.clients {
		if len(c.views[c.frame].bag) == 0 {
			t.Errorf("player %d has no loot", c.player)
		}
	}
}

func TestAPacketLeavesOutWhatHasNotChanged(t *testing.T) {
	s := small(t)
	s.monsters = 0
	g := start(t, s)
	player := g.clients[0].player
	if first := g.step()[player]; len(first.bodies) == 0 {
		t.Error("the first packet lacks the player")
	}
	worldtest.Equal(t, g.step(request{player: player, saw: 1})[player], packet{base: 1, frame: 2})
}

func TestAShotIsJudgedAgainstTheFrameThatTheShooterSaw(t *testing.T) {
	for saw, wantPoints := range map[int]int{1: 9, 2: 10} {
		s := small(t)
		s.monsters = 0
		g := start(t, s)
		player := g.clients[0].player
		tower := g.sessions[player].tower
		var monster store.Entity
		testkit.Must(t, g.world.Update(t.Context(), func(tx *store.Tx) error {
			monster = tx.Spawn(health.Of(Health{Points: 10}), body.Of(Body{tower, monsterLook}), velocity.Of(Vec{X: 5}))
			return nil
		}))
		g.step()
		inFirstFrame := g.viewOf(player).bodies[monster].Vec
		g.step()
		g.step(request{player: player, saw: saw, aims: []Vec{inFirstFrame}})
		for range shotFlight {
			g.step()
		}
		g.read(func(tx *store.Tx) {
			worldtest.Equal(t, worldtest.Value(health.Get(tx, monster)).Points, wantPoints)
		})
	}
}

func TestTheSeedDecidesTheGame(t *testing.T) {
	play := func(seed uint64) string {
		s := small(t)
		s.seed = seed
		s.ticks = 40
		testkit.Must(t, run(t.Context(), s, log.New(io.Discard, "", 0)))
		return start(t, s).export()
	}
	if first := play(1); first != play(1) || first == play(2) {
		t.Error("two games must be the same just when their seeds are")
	}
}

func TestARestartLosesNothing(t *testing.T) {
	s := small(t)
	g := start(t, s)
	g.playAndCompare(80)
	before := g.export()
	testkit.Must(t, g.close())

	g = start(t, s)
	if g.export() != before {
		t.Error("the restart changed the world")
	}
	g.playAndCompare(80)
	worldtest.Equal(t, g.frame, 160)
	g.audit()
}

func TestTheShellCanKillMonsters(t *testing.T) {
	s := small(t)
	g := start(t, s)
	g.step()
	testkit.Must(t, g.world.Sync(t.Context()))
	testkit.Shell(t, s.path, "UPDATE health SET points = 0")
	g.step()
	g.audit()
	g.read(func(tx *store.Tx) { worldtest.Equal(t, score.Get(tx).Kills, s.monsters) })
}

// killAtATrade runs the program, kills it as soon as it confirms a trade, and returns all that it confirmed.
func killAtATrade(t *testing.T, s settings) map[store.Entity]Trade {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-world", s.path, "-rate", "200", "-ticks", "10000",
		"-monsters", fmt.Sprint(s.monsters), "-players", fmt.Sprint(s.players))
	cmd.Env = append(os.Environ(), asProgram+"=1")
	cmd.Stderr = os.Stderr
	out, err := cmd.StdoutPipe()
	testkit.Must(t, err)
	testkit.Must(t, cmd.Start())
	confirmed := map[store.Entity]Trade{}
	for lines := bufio.NewScanner(out); lines.Scan(); {
		var receipt store.Entity
		var sale Trade
		_, err := fmt.Sscanf(lines.Text(), "trade %d is confirmed: player %d sold item %d for %d gold",
			&receipt, &sale.Seller, &sale.Item, &sale.Price)
		if err == nil {
			confirmed[receipt] = sale
			_ = cmd.Process.Kill() // it may be dead already
		}
	}
	if err := cmd.Wait(); len(confirmed) == 0 {
		t.Fatalf("the program confirmed no trade, and ended with %v", err)
	}
	return confirmed
}

func TestAConfirmedTradeSurvivesAKill(t *testing.T) {
	s := small(t)
	for range 3 {
		confirmed := killAtATrade(t, s)
		g := start(t, s)
		g.read(func(tx *store.Tx) {
			for receipt, sale := range confirmed {
				worldtest.Equal(t, worldtest.Value(trade.Get(tx, receipt)), sale)
				worldtest.Equal(t, tx.Alive(sale.Item), false)
			}
		})
		g.audit()
		g.playAndCompare(70)
		testkit.Must(t, g.close())
	}
}
