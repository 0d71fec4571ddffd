package sqlite

import (
	"math/bits"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"

	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/value"
)

// Wanted is the name of an SQL function of two integers, which calls the filter of [Conn.EachWanted].
const Wanted = "ecs_wanted"

// A Filter says whether a row with two given integers is wanted.
type Filter func(a, b int64) bool

// EachWanted is [Conn.Each] for a statement whose WHERE clause calls [Wanted]. The filter is asked as SQLite reaches
// each row, so its answer may depend on the rows before. Passing over a row this way costs a fraction of returning it.
func (c *Conn) EachWanted(sql string, args []value.Value, filter Filter, visit func(*Stmt) error) error {
	outer := c.filter
	c.filter = filter
	defer func() { c.filter = outer }()
	return c.Each(sql, args, visit)
}

func (c *Conn) defineWanted() error {
	name, err := libc.CString(Wanted)
	if err != nil {
		return err
	}
	defer libc.Xfree(c.tls, name)
	const flags = lib.SQLITE_UTF8 | lib.SQLITE_DIRECTONLY
	return c.check(lib.Xsqlite3_create_function(c.tls, c.handle, name, 2, flags, c.handle, raw.Func(onWanted), 0, 0))
}

// onWanted is the function Wanted. Outside EachWanted its result is NULL.
func onWanted(tls *libc.TLS, call uintptr, _ int32, args uintptr) {
	found, _ := connections.Load(lib.Xsqlite3_user_data(tls, call))
	c, ok := found.(*connection)
	if !ok || c.filter == nil {
		return
	}
	a := lib.Xsqlite3_value_int64(tls, *at[uintptr](args))
	b := lib.Xsqlite3_value_int64(tls, *at[uintptr](args + bits.UintSize/8))
	var wanted int32
	if c.filter(a, b) {
		wanted = 1
	}
	lib.Xsqlite3_result_int(tls, call, wanted)
}
