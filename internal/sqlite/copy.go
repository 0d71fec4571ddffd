package sqlite

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"

	"github.com/sqlecs/sqlecs/internal/value"
)

// pagesPerStep is how much [Conn.Overwrite] copies between two looks at its context.
const pagesPerStep = 1024

// CopyTo writes the database, as it is at one moment, to a new file. No transaction may be open.
func (c *Conn) CopyTo(ctx context.Context, path string) error {
	uri, err := URI(path, Create)
	if err != nil {
		return err
	}
	if err := c.Exec("VACUUM INTO ?", value.Text(uri)); !Refused(err) {
		return err
	}
	// VACUUM makes each table and index anew, which it cannot do for one that needs a function, a collation or a
	// spelling that only the shell has. A copy of the pages is not as small, but needs none of them.
	to, err := Open(ctx, path, Create)
	if err != nil {
		return err
	}
	if err = c.Exec("BEGIN"); err == nil {
		err = c.Exec("PRAGMA schema_version") // the first read chooses the version that is copied
	}
	if err == nil {
		err = to.Overwrite(ctx, c)
	}
	return errors.Join(err, c.Rollback(), to.Close())
}

// MatchPageSize rewrites the database, if need be, with pages of the size that another has. No transaction may be open.
// It is left out of WAL mode, in which the size cannot change.
func (c *Conn) MatchPageSize(ctx context.Context, other *Conn) error {
	want, err := other.Int("PRAGMA page_size")
	if err != nil {
		return err
	}
	size, err := c.Int("PRAGMA page_size")
	if err != nil || size == want {
		return err
	}
	_, err = c.DB.ExecContext(ctx, fmt.Sprintf("PRAGMA journal_mode = DELETE; PRAGMA page_size = %d; VACUUM", want))
	if Refused(err) {
		return fmt.Errorf("its pages cannot be changed from %d to %d bytes (%w); restore it under a new name", size, want, err)
	}
	return cmp.Or(ctx.Err(), err)
}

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
			done = rc == lib.SQLITE_DONE
			if done {
				return nil
			}
			return cmp.Or(c.check(rc), ctx.Err())
		})
	}
	return cmp.Or(err, c.check(lib.Xsqlite3_backup_finish(c.tls, backup))) // which rolls back an unfinished copy
}
