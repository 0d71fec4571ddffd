package dbfile

import (
	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
)

// A head is where a file stands.
type head struct {
	edition
	// format is that of the file as this connection has it. It is below [catalog.Format] only in a transaction that
	// reads: in a read-only world, or after an older backup was restored.
	format int64
	tick   Tick
	pruned Tick // removals up to this tick are discarded
	lastID Entity
	leases int
}

// An edition names the content of a file: two files of one edition hold the same world.
type edition struct {
	version, catalog, lineage int64

	cookie int64      // SQLite's schema_version, which the shell's .restore raises
	commit commitMark // the last that a program made; zero in format 1
}

// headerSQL takes the columns of ecs_world by their places, so that one statement serves every format.
const headerSQL = `SELECT
	max(ifnull((SELECT seq FROM sqlite_sequence WHERE name = 'entities'), 0), ifnull((SELECT max(id) FROM entities), 0)),
	(SELECT count(*) FROM ecs_leases), * FROM ecs_world`

// The columns of headerSQL. Format 1 has those before headerFormat.
const (
	headerLastID = iota
	headerLeases
	_ // ecs_world.id
	headerTick
	headerVersion
	headerCatalog
	headerLineage
	headerPruned
	headerFormat
	headerCommits
	headerWriter
	headerCommitted
	headerColumns
)

func readHead(c *sqlite.Conn) (head, error) {
	var columns [headerColumns]int64
	width := 0
	err := c.Each(headerSQL, nil, func(row *sqlite.Stmt) error {
		width = min(row.Width(), headerColumns)
		for i := range width {
			columns[i] = row.Int(i)
		}
		return nil
	})
	switch {
	case err != nil:
		return head{}, err
	case width == 0:
		return head{}, fault.New(fault.ErrCorrupt, "the table ecs_world has lost its row; run sqlecs check --fix")
	case width == headerFormat:
		columns[headerFormat] = 1
	case columns[headerFormat] > catalog.Format:
		return head{}, catalog.NewerFormat(columns[headerFormat])
	case width < headerColumns || columns[headerFormat] < 2:
		return head{}, fault.New(fault.ErrCorrupt, "the table ecs_world has been altered; restore a backup")
	}
	cookie, err := c.Int("PRAGMA schema_version")
	return head{
		edition: edition{
			version: columns[headerVersion],
			catalog: columns[headerCatalog],
			lineage: columns[headerLineage],
			cookie:  cookie,
			commit:  commitMark{number: columns[headerCommits], writer: columns[headerWriter], version: columns[headerCommitted]},
		},
		format: columns[headerFormat],
		tick:   Tick(columns[headerTick]),
		pruned: Tick(columns[headerPruned]),
		lastID: Entity(min(columns[headerLastID], value.MaxEntity)),
		leases: int(columns[headerLeases]),
	}, err
}
