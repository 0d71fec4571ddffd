package shiptest_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// With these in its environment the test binary is a writer.
const writerPath, writerMode = "SHIPTEST_WRITER_PATH", "SHIPTEST_WRITER_MODE"

const durable, writeBehind = "durable", "write-behind"

// An entry is written once, so no later commit can make up for one that a replica has lost.
type entry struct {
	Serial int
	Text   string
}

var (
	journal = schema.New()
	entries = store.Define[entry](journal, "entry")
	serial  = store.DefineResource[int](journal, "serial")
)

// write ticks until it is killed. After each Update it prints the serial number and the two ids that it was given.
func write(path, mode string) error {
	var options []store.Option
	if mode == writeBehind {
		options = append(options, store.WriteBehind(20*time.Millisecond))
	}
	ctx := context.Background()
	w, err := store.Open(ctx, path, journal, options...)
	for err == nil {
		time.Sleep(5 * time.Millisecond)
		err = w.Update(ctx, func(tx *store.Tx) error {
			n := serial.Get(tx) + 1
			serial.Set(tx, n)
			kept, gone := tx.Spawn(entries.Of(entry{n, strings.Repeat("x", 2000)})), tx.Spawn()
			tx.Despawn(gone) // so the highest id ever used is in no row
			tx.OnCommit(func() { fmt.Println(n, kept, gone) })
			return nil
		})
	}
	return err
}

// startWriter returns a function that kills the writer, and gives the ids that it was handed, by serial number.
func (p place) startWriter(name, mode string) (kill func() map[int][]store.Entity) {
	var out strings.Builder
	cmd := p.command(os.Args[0])
	cmd.Env, cmd.Stdout = append(cmd.Env, writerPath+"="+name, writerMode+"="+mode), &out
	stop := p.start(cmd)
	return func() map[int][]store.Entity {
		stop()
		ids := map[int][]store.Entity{}
		for line := range strings.Lines(out.String()) {
			n, pair := 0, make([]store.Entity, 2)
			if _, err := fmt.Sscan(line, &n, &pair[0], &pair[1]); err != nil {
				p.t.Fatalf("the writer printed %q: %v", line, err)
			}
			ids[n] = pair
		}
		return ids
	}
}

// updates returns the number of Updates that a file has had, and an error unless it has each of them whole.
func updates(ctx context.Context, path string) (n int, err error) {
	w, err := store.Open(ctx, path, journal, store.ReadOnly())
	if err != nil {
		return 0, err
	}
	defer w.Close()
	err = w.View(ctx, func(tx *store.Tx) error {
		for e, row := range query.New1(query.Read(entries)).All(tx) {
			if n++; row.Get().Serial != n {
				return fmt.Errorf("entity %d has entry %d where %d should be", e, row.Get().Serial, n)
			}
		}
		if last := serial.Get(tx); last != n {
			return fmt.Errorf("there are %d entries after %d Updates", n, last)
		}
		return nil
	})
	return n, err
}
