package dbfile

import (
	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
)

// An Entity is an id.
type Entity = column.Entity

// A Tick orders writes.
type Tick = column.Tick

// A Header says where a file stands. It is read at the start of every transaction.
type Header struct {
	Version Version
	// Format is that of the file as this connection has it. It is below [catalog.Format] only in a transaction that
	// reads: in a read-only world, or after an older backup was restored.
	Format int64
	Tick   Tick   // the last that any writer has used or reserved
	Pruned Tick   // removals up to this tick are discarded
	LastID Entity // the last that any writer has used or reserved
	Leases int    // how many are recorded, whether or not their holders are running
}

// A Version names the content of a file: two files of one Version hold the same world.
// It differs from a [sqlite.Version], which every commit changes, even one that only renews a lease.
type Version struct {
	Number  int64    // raised by every writer that changes the world
	Catalog int64    // changes when the types do
	Lineage int64    // drawn at random for each new world or copy
	Cookie  int64    // SQLite's schema_version, which the shell's .restore raises
	Commit  CommitID // the last that a program made; zero in format 1
}

// headerSQL takes the columns of ecs_world by position, so that one statement serves every format.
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

// ReadHeader reads the header in the open transaction of c. It refuses a format that is newer than this library.
func ReadHeader(c *sqlite.Conn) (Header, error) {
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
		return Header{}, err
	case width == 0:
		return Header{}, fault.New(fault.ErrCorrupt, "the table ecs_world has lost its row; run sqlecs check --fix")
	case width == headerFormat:
		columns[headerFormat] = 1
	case columns[headerFormat] > catalog.Format:
		return Header{}, catalog.NewerFormat(columns[headerFormat])
	case width < headerColumns || columns[headerFormat] < 2:
		return Header{}, fault.New(fault.ErrCorrupt, "the table ecs_world has been altered; restore a backup")
	}
	cookie, err := c.Int("PRAGMA schema_version")
	return Header{
		Version: Version{
			Number:  columns[headerVersion],
			Catalog: columns[headerCatalog],
			Lineage: columns[headerLineage],
			Cookie:  cookie,
			Commit:  CommitID{Number: columns[headerCommits], Writer: columns[headerWriter], Version: columns[headerCommitted]},
		},
		Format: columns[headerFormat],
		Tick:   Tick(columns[headerTick]),
		Pruned: Tick(columns[headerPruned]),
		LastID: Entity(min(columns[headerLastID], value.MaxEntity)),
		Leases: int(columns[headerLeases]),
	}, err
}
