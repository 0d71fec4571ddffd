package layout

import (
	"reflect"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// Alloc returns an array of n zero rows.
func (l *Layout) Alloc(n int) raw.Ptr {
	if l.Flat {
		return raw.Words(n * l.Size)
	}
	return raw.Array(l.row, n)
}

// Defaults returns the row of defaults, which must not be changed.
func (l *Layout) Defaults() raw.Ptr { return l.defaults }

// NewRow returns a row of defaults that the caller owns.
func (l *Layout) NewRow() raw.Ptr {
	row := l.Alloc(1)
	l.Copy(row, l.defaults, 1)
	return row
}

// At returns row i of an array.
func (l *Layout) At(rows raw.Ptr, i int) raw.Ptr { return rows.Add(i * l.Size) }

// Copy copies n rows, shallowly. The arrays may overlap.
func (l *Layout) Copy(dst, src raw.Ptr, n int) {
	switch {
	case l.Flat:
		copy(dst.Bytes(n*l.Size), src.Bytes(n*l.Size))
	case n == 1:
		dst.Value(l.row).Set(src.Value(l.row))
	default:
		reflect.Copy(dst.Values(l.row, n), src.Values(l.row, n))
	}
}

// Gather fills the array dst with shallow copies of some rows of another array. Their places rise.
func (l *Layout) Gather(dst, rows raw.Ptr, places []uint8) {
	if l.Mover != nil {
		l.Mover.Gather(dst, rows, l.Size, places)
		return
	}
	for from := 0; from < len(places); {
		to := from + 1
		for to < len(places) && places[to] == places[to-1]+1 {
			to++
		}
		l.Copy(l.At(dst, from), l.At(rows, int(places[from])), to-from)
		from = to
	}
}

// CopyHead copies one Go value, shallowly.
func (l *Layout) CopyHead(dst, src raw.Ptr) {
	if l.Flat {
		copy(dst.Bytes(l.HeadSize), src.Bytes(l.HeadSize))
	} else {
		dst.Value(l.Head).Set(src.Value(l.Head))
	}
}

// Forget zeroes a row that is no longer in use, so that what it points to can be collected.
func (l *Layout) Forget(row raw.Ptr) {
	if !l.Flat {
		row.Value(l.row).SetZero()
	}
}

// Get returns field i of a row.
func (l *Layout) Get(row raw.Ptr, i int) value.Value { return l.fields[i].get(row) }

// Float returns a number field of a row as the nearest float64, and null as NaN.
func (l *Layout) Float(row raw.Ptr, i int) float64 {
	f := &l.fields[i]
	if f.form == asFloat64 {
		return *raw.As[float64](row.Add(f.offset))
	}
	return f.get(row).Approx()
}

// Set writes a value of field i into a row. It fails only if the field's Go type cannot hold the value.
func (l *Layout) Set(row raw.Ptr, i int, v value.Value) error {
	return l.fields[i].wrapError(l.fields[i].set(row, v))
}

// CopyField copies field i from one row to another, shallowly.
func (l *Layout) CopyField(dst, src raw.Ptr, i int) {
	f := &l.fields[i]
	dst.Add(f.offset).Value(f.goType).Set(src.Add(f.offset).Value(f.goType))
}

// Decoder returns the Go type of field i if it decodes the stored value, and so may refuse it. Otherwise it returns nil.
func (l *Layout) Decoder(i int) reflect.Type {
	if f := &l.fields[i]; f.form != asValue && (f.text || f.binary || f.def.Type == schema.JSON) {
		return f.goType
	}
	return nil
}

// Checks reports whether the layout has any field that [Layout.Admit] must check.
func (l *Layout) Checks() bool { return len(l.checked) > 0 }

// Admit prepares a row to enter the cache. It refuses a value that could not be saved and read back unchanged. It also
// replaces the row's slices, maps and pointers with copies, so that the program cannot change the cache through them.
func (l *Layout) Admit(row raw.Ptr) error {
	var total int64
	for _, f := range l.checked {
		size, err := f.admit(row)
		if err != nil {
			return f.wrapError(err)
		}
		total += int64(size)
	}
	if total > value.MaxRowBytes {
		return fault.New(fault.ErrValue, "its fields have %d bytes together, and the limit is %d", total, value.MaxRowBytes)
	}
	return nil
}

// AdmitEdit is Admit for a row that is to replace one in the cache. Most edits change only numbers. If all the other
// fields are as they were, the row takes over the old one's, and nothing is encoded or copied.
func (l *Layout) AdmitEdit(row, old raw.Ptr) error {
	for _, f := range l.checked {
		if f.form == asEntity || f.form == asNumbers {
			if _, err := f.admit(row); err != nil {
				return f.wrapError(err)
			}
		} else if !f.identical(row.Add(f.offset), old.Add(f.offset)) {
			return l.Admit(row)
		}
	}
	for _, f := range l.checked {
		if f.indirect != nil {
			f.indirect.Assign(row.Add(f.offset), old.Add(f.offset))
		}
	}
	return nil
}

// Detach turns a shallow copy of a head into one that shares no changeable memory with the cache.
func (l *Layout) Detach(head raw.Ptr) {
	if !l.Deep {
		return
	}
	for _, f := range l.checked {
		switch {
		case f.indirect != nil:
			f.indirect.Detach(head.Add(f.offset))
		case f.binary: // its parts are unexported
			_ = f.set(head, f.get(head)) // Admit has shown that it decodes
		case f.form == asRich:
			detach(head.Add(f.offset).Value(f.goType))
		}
	}
}

// Weight estimates the bytes that a row points to.
func (l *Layout) Weight(row raw.Ptr) (bytes int) {
	if l.Flat {
		return 0
	}
	for i := range l.fields {
		bytes += l.fields[i].weight(row)
	}
	return bytes
}
