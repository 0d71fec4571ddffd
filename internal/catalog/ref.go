package catalog

import (
	"reflect"
	"sync/atomic"

	"github.com/sqlecs/sqlecs/schema"
)

// A Ref names a type for a handle or a query term. Each transaction resolves it against its own world.
type Ref struct {
	Type   *schema.Type
	Schema *schema.Schema // the program's schema that it belongs to, or nil if it is known by name alone
	Slot   atomic.Int32   // where the type was last found; only a hint
	Layout atomic.Value   // the *layout.Layout of Type by itself, made when first needed
}

// A Handle is embedded in the public handles. It makes them [Referrer]s without exporting their Ref.
type Handle struct{ r *Ref }

// NewHandle returns a handle on t, which belongs to s unless that is nil.
func NewHandle(s *schema.Schema, t *schema.Type) Handle { return Handle{&Ref{Type: t, Schema: s}} }

// HandleOn returns the handle on what a Ref names.
func HandleOn(r *Ref) Handle { return Handle{r} }

// Type returns the definition that the handle was made with, or nil for the zero handle. It must not be changed.
func (h Handle) Type() *schema.Type {
	if h.r == nil {
		return nil
	}
	return h.r.Type
}

func (h Handle) ref() *Ref { return h.r }

// A Referrer is a handle on a component, a relation or a resource.
type Referrer interface {
	Type() *schema.Type
	ref() *Ref
}

// RefOf returns what a handle refers to, or nil for a nil or zero handle.
func RefOf(r Referrer) *Ref {
	if v := reflect.ValueOf(r); r == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		return nil
	}
	return r.ref()
}

// RefIn is [RefOf] without the interface, for hot paths.
func RefIn(h Handle) *Ref { return h.r }
