package column

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"runtime"

	"github.com/sqlecs/sqlecs/internal/value"
)

// segmentSize is the size at which a new spill file begins. A file goes when the last page in it does.
const segmentSize = 64 << 20

// A spiller writes pages that must leave memory, but that the world's file does not have, to temporary files.
type spiller struct {
	current *segment
	columns []value.Value
	buffer  []byte
}

type segment struct {
	file *os.File
	size int64
}

// An extent is one spilled page. What is small stays in memory; the rows are in the file.
type extent struct {
	segment *segment
	offset  int64
	length  int
	changed *stamps // of a relation's rows, or of records that have no ticks of their own
	uniform *Page   // without its values, if the rows were written as bytes
}

func newSegment() (*segment, error) {
	file, err := os.CreateTemp("", "sqlecs-spill-")
	if err != nil {
		return nil, err
	}
	s, gone := &segment{file: file}, os.Remove(file.Name()) == nil // not every system removes an open file
	runtime.AddCleanup(s, func(file *os.File) {
		if _ = file.Close(); !gone {
			_ = os.Remove(file.Name())
		}
	}, file)
	return s, nil
}

func (sp *spiller) write(s *Shape, p *Page) (e *extent, err error) {
	if sp.current == nil || sp.current.size > segmentSize {
		if sp.current, err = newSegment(); err != nil {
			return nil, fmt.Errorf("the cache is over its limit, and cannot spill: %w", err)
		}
	}
	e = &extent{segment: sp.current, offset: sp.current.size}
	data := sp.encode(s, p, e)
	if _, err := e.segment.file.WriteAt(data, e.offset); err != nil {
		return nil, fmt.Errorf("the cache is over its limit, and cannot spill: %w", err)
	}
	e.length = len(data)
	e.segment.size += int64(len(data))
	return e, nil
}

func (sp *spiller) encode(s *Shape, p *Page, e *extent) []byte {
	if s.Row.Flat && p.added.older == nil && p.changed.older == nil {
		e.uniform = &Page{Rows: p.Rows, n: p.n, cap: p.n, size: p.size, added: p.added, changed: p.changed}
		return p.values.Bytes(p.Len() * s.Row.Size)
	}
	if s.Links || !s.Ticks {
		e.changed = new(p.changed)
	}
	b := sp.buffer[:0]
	for r := range s.Records(p, 0, p.Rows) {
		sp.columns = s.AppendColumns(sp.columns[:0], &r)
		b = binary.AppendUvarint(b, uint64(len(sp.columns)))
		for _, v := range sp.columns {
			if b = append(b, byte(v.Kind())); v.Kind() >= value.KindText {
				b = append(binary.AppendUvarint(b, uint64(len(v.Text()))), v.Text()...)
			} else {
				b = binary.AppendUvarint(b, v.Uint())
			}
		}
	}
	sp.buffer = b
	return b
}

func (e *extent) read(s *Shape) (p *Page, err error) {
	defer runtime.KeepAlive(e.segment)
	var data []byte
	if e.uniform != nil {
		p = new(*e.uniform)
		p.values = s.Row.Alloc(p.Len())
		data = p.values.Bytes(e.length)
	} else {
		data = make([]byte, e.length)
	}
	if _, err := e.segment.file.ReadAt(data, e.offset); err != nil {
		return nil, fmt.Errorf("read a spilled page of %q: %w", s.Table, err)
	}
	if p != nil {
		return p, nil
	}
	if p, err = s.read(&spilled{data: data}); err == nil && e.changed != nil {
		p.changed = *e.changed
	}
	return p, err
}

// spilled is a source that reads what encode wrote.
type spilled struct {
	data    []byte
	columns []value.Value
}

func (r *spilled) Int(i int) int64          { return r.columns[i].Int() }
func (r *spilled) Column(i int) value.Value { return r.columns[i] }

func (r *spilled) number() uint64 {
	n, size := binary.Uvarint(r.data)
	r.data = r.data[size:]
	return n
}

func (r *spilled) Step() (bool, error) {
	if len(r.data) == 0 {
		return false, nil
	}
	r.columns = r.columns[:0]
	for range r.number() {
		var v value.Value
		switch kind, n := value.Kind(r.number()), r.number(); kind {
		case value.KindInt:
			v = value.Int(int64(n))
		case value.KindFloat:
			v = value.Float(math.Float64frombits(n))
		case value.KindText:
			v, r.data = value.Text(string(r.data[:n])), r.data[n:]
		case value.KindBlob:
			v, r.data = value.Blob(string(r.data[:n])), r.data[n:]
		}
		r.columns = append(r.columns, v)
	}
	return true, nil
}
