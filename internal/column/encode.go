package column

import (
	"encoding/binary"
	"math"

	"github.com/sqlecs/sqlecs/internal/value"
)

// A spilled leaf is the number of its rows; for each row its id and two ticks, each as the difference from the row
// before; and then the values. Those are the leaf's own bytes if they hold no pointers, and otherwise records.

var littleEndian = binary.LittleEndian

// An encoder reuses its buffers from one leaf to the next.
type encoder struct {
	columns []value.Value
	data    []byte
}

// encode returns a leaf as bytes, which are good until the next call.
func (enc *encoder) encode(s *Shape, l *Leaf) []byte {
	data := binary.AppendUvarint(enc.data[:0], uint64(l.count))
	var previous [3]int64
	for slot := range l.Rows.All() {
		row := [3]int64{int64(l.Entity(int(slot))), int64(l.added.at(slot)), int64(l.changed.at(slot))}
		for i := range row {
			data = binary.AppendVarint(data, row[i]-previous[i])
		}
		previous = row
	}
	if s.Row.Flat && l.Sound() {
		data = append(data, asBytes)
		for from, to := range l.Rows.Runs() {
			data = append(data, l.At(from).Bytes((to-from)*l.size)...)
		}
	} else {
		data = append(data, asRecords)
		for r := range s.Records(l, l.Rows) {
			enc.columns = s.AppendColumns(enc.columns[:0], &r)
			data = appendColumns(data, enc.columns)
		}
		clear(enc.columns)
	}
	if cap(data) <= 4*leafBytes {
		enc.data = data
	}
	return data
}

const (
	asBytes byte = iota
	asRecords
)

func appendColumns(data []byte, columns []value.Value) []byte {
	data = binary.AppendUvarint(data, uint64(len(columns)))
	for _, v := range columns {
		data = append(data, byte(v.Kind()))
		if v.Kind() >= value.KindText {
			data = binary.AppendUvarint(data, uint64(len(v.Text())))
			data = append(data, v.Text()...)
		} else {
			data = binary.AppendUvarint(data, v.Uint())
		}
	}
	return data
}

// decode undoes [encoder.encode].
func decode(a *Access, s *Shape, data []byte) *Leaf {
	d := &decoder{data: data}
	n := int(d.unsigned())
	var ids [MaxRows]Entity
	var added, changed [MaxRows]Tick
	var row [3]int64
	for slot := range n {
		for i := range row {
			row[i] += d.signed()
		}
		ids[slot] = Entity(row[0])
		added[slot] = Tick(row[1])
		changed[slot] = Tick(row[2])
	}

	var b builder
	b.start(a, s, 0, n)
	if byte(d.unsigned()) == asBytes {
		copy(b.values.ptr.Bytes(len(d.data)), d.data)
	} else {
		for len(d.data) > 0 {
			d.readColumns()
			_, _ = b.addColumns(d) // they came from a leaf, and so are in order
		}
	}
	b.n = n
	b.ids = ids
	b.added = added
	b.changed = changed
	return b.finish()
}

// A decoder reads what an encoder wrote. It is a [columnSource] of the record that it read last.
type decoder struct {
	data    []byte
	columns []value.Value
}

func (d *decoder) Int(i int) int64          { return d.columns[i].Int() }
func (d *decoder) Column(i int) value.Value { return d.columns[i] }

func (d *decoder) unsigned() uint64 {
	n, size := binary.Uvarint(d.data)
	d.data = d.data[size:]
	return n
}

func (d *decoder) signed() int64 {
	n, size := binary.Varint(d.data)
	d.data = d.data[size:]
	return n
}

func (d *decoder) text(length uint64) string {
	text := string(d.data[:length])
	d.data = d.data[length:]
	return text
}

func (d *decoder) readColumns() {
	d.columns = d.columns[:0]
	for range d.unsigned() {
		kind := value.Kind(d.unsigned())
		n := d.unsigned()
		var v value.Value
		switch kind {
		case value.KindInt:
			v = value.Int(int64(n))
		case value.KindFloat:
			v = value.Float(math.Float64frombits(n))
		case value.KindText:
			v = value.Text(d.text(n))
		case value.KindBlob:
			v = value.Blob(d.text(n))
		}
		d.columns = append(d.columns, v)
	}
}
