package shiptest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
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

func TestAMoveThatCannotArriveWholeIsRefused(t *testing.T) {
	const types = `{"component":"ship","fields":[{"name":"port","type":"entity"}]}` + "\n"
	for complaint, north := range map[string]string{
		"tern": `{"name":"tern","components":{"ship":{}}}`,
		"port": `{"name":"pier"}` + "\n" + `{"components":{"ship":{"port":"pier"}}}`,
	} {
		p := outside(t)
		p.write("north.jsonl", []byte(types+north))
		p.write("south.jsonl", []byte(types+`{"name":"tern"}`))
		p.run(sqlecs(t), "import", "north.db", "north.jsonl")
		p.run(sqlecs(t), "import", "south.db", "south.jsonl")
		p.run(sqlecs(t), "export", "north.db", "--query", "ship", "-o", "moving.jsonl")
		before := p.run(sqlecs(t), "export", "south.db")
		out, err := p.command(sqlecs(t), "import", "south.db", "moving.jsonl", "--append").CombinedOutput()
		if err == nil || !strings.Contains(string(out), complaint) {
			t.Errorf("got %v: %s\nwant a complaint about %s", err, out, complaint)
		}
		if after := p.run(sqlecs(t), "export", "south.db"); after != before {
			t.Errorf("the new zone has become:\n%s", after)
		}
	}
}
