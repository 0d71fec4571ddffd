package shiptest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sqlecs/sqlecs/internal/testkit"
)

// game stands in for a program. It ends once a change of its own has reached the replica.
const game = `#!/bin/sh -e
sqlecs batch zones/north.db 'health.hp = 5' --despawn
for try in $(seq 300); do
	sleep 0.2
	rm -f trial.db*
	litestream restore -config litestream.yml -o trial.db zones/north.db || continue
	[ "$(sqlecs query trial.db 'health.hp = 5' --count)" = 0 ] && exit
done
`

func TestTheZonesPagesCommands(t *testing.T) {
	t.Parallel()
	folders := []string{filepath.Dir(sqlecs(t)), filepath.Dir(testkit.Program(t, "litestream")), os.Getenv("PATH")}
	p := outside(t, "PATH="+strings.Join(folders, ":"))
	p.write("testdata/harbor.jsonl", fromCheckout(t, "testdata/harbor.jsonl"))
	p.write("litestream.yml", []byte(examples(t, "docs/zones.md", "yaml")[0]))
	p.write("game", []byte(game))
	testkit.Must(t, os.Chmod(p.path("game"), 0o755))
	for _, example := range examples(t, "docs/zones.md", "sh") {
		p.run("sh", "-ec", example)
	}

	for _, c := range []struct{ zone, query, count string }{
		{"north", "position", "26"}, // of 30, the game ended one and three moved
		{"north", "moving", "0"},
		{"south", "position", "3"},
		{"south", "moving", "0"},
		{"south", "child_of+(0, @tern)", "2"},
		{"south", "allied(0, *)", "0"},
	} {
		path := "zones/" + c.zone + ".db"
		if got := p.run(sqlecs(t), "query", path, c.query, "--count"); got != c.count {
			t.Errorf("in %s, %s matches %s, want %s", c.zone, c.query, got, c.count)
		}
		p.run(sqlecs(t), "check", path)
	}
}
