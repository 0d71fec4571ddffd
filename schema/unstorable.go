package schema

import (
	"errors"
	"fmt"
	"reflect"
)

// An adviceError says why a Go type cannot be stored, and also what to do instead.
type adviceError struct{ error }

func hasAdvice(err error) bool { return errors.As(err, new(adviceError)) }

// advise adds the usual way out, which is not to store the field, to an error that has no better one.
func advise(err error) error {
	if hasAdvice(err) {
		return err
	}
	return fmt.Errorf(`%w; tag it ecs:"-", or make the type Transient`, err)
}

// isRandom reports whether t is one of the standard library's generators, or an interface for their sources.
func isRandom(t reflect.Type) bool {
	return t.PkgPath() == "math/rand" || t.PkgPath() == "math/rand/v2"
}

func randomError(t reflect.Type) error {
	return adviceError{fmt.Errorf("a %v hides its state, so it cannot be stored; store a rand.PCG from math/rand/v2, "+
		"and draw from it with rand.New(&field)", t)}
}
