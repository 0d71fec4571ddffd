package sqlite

import (
	"reflect"
	"sync"

	modernc "modernc.org/sqlite"

	"github.com/sqlecs/sqlecs/internal/raw"
)

// driverWithoutHooks returns a driver that has the functions and collations which the program has registered with
// modernc.org/sqlite, and none of its connection hooks.
//
// Those hooks are meant for the program's own databases. On ours one could turn foreign keys on, so that rebuilding a
// table deletes the user's rows, or take the file out of WAL mode. Some of what a hook can do cannot be undone
// afterwards, so none may run.
//
// The package has no call for this: its global driver has both kinds of registration, and a new one has neither. So
// the global driver is copied field by field. The hooks are known by their exported type, not by a field's name.
func driverWithoutHooks() (*modernc.Driver, error) {
	connector, err := modernc.NewConnector("")
	if err != nil {
		return nil, err
	}
	global, ok := connector.Driver().(*modernc.Driver)
	if !ok {
		return nil, errDriver
	}
	private := new(modernc.Driver)
	foundHooks := false
	for field := range reflect.TypeFor[modernc.Driver]().Fields() {
		switch field.Type {
		case reflect.TypeFor[[]modernc.ConnectionHookFn]():
			foundHooks = true
		case reflect.TypeFor[sync.Mutex](): // the copy has its own
		default:
			from := raw.Of(global).Add(int(field.Offset)).Value(field.Type)
			raw.Of(private).Add(int(field.Offset)).Value(field.Type).Set(from)
		}
	}
	if !foundHooks {
		return nil, errDriver
	}
	return private, nil
}
