package sqlite

import (
	"cmp"
	"context"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

// pagesPerStep is how much [Conn.Overwrite] copies between two looks at its context.
const pagesPerStep = 1024

// Overwrite replaces the whole database with that of another connection, in one transaction. It goes through
// SQLite's locks and WAL, so other connections see it as they would any commit.
func (c *Conn) Overwrite(ctx context.Context, from *Conn) error {
	main, err := libc.CString("main")
	if err != nil {
		return err
	}
	defer libc.Xfree(c.tls, main)
	backup := lib.Xsqlite3_backup_init(c.tls, c.handle, main, from.handle, main)
	if backup == 0 {
		return c.check(lib.Xsqlite3_errcode(c.tls, c.handle))
	}
	for done := false; !done && err == nil; {
		err = Retry(ctx, func() error {
			rc := lib.Xsqlite3_backup_step(c.tls, backup, pagesPerStep)
			if done = rc == lib.SQLITE_DONE; done {
				return nil
			}
			return cmp.Or(c.check(rc), ctx.Err())
		})
	}
	return cmp.Or(err, c.check(lib.Xsqlite3_backup_finish(c.tls, backup))) // which rolls back an unfinished copy
}
