package workbook

import (
	"encoding/binary"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
)

// A grid holds a sheet's rows in little memory.
type grid struct {
	file  *input.File
	rows  []packedRow
	width int

	buffer []byte // in which a row is packed
}

// A packedRow has three things for each cell: its kind in a byte, the length of its text as a varint, and the text.
type packedRow struct {
	line  int
	cells string
}

func (g *grid) add(line int, cells []sheet.Cell) {
	packed := g.buffer[:0]
	for _, c := range cells {
		packed = append(packed, byte(c.Kind))
		packed = binary.AppendUvarint(packed, uint64(len(c.Text)))
		packed = append(packed, c.Text...)
	}
	g.buffer = packed
	g.rows = append(g.rows, packedRow{line, string(packed)})
	g.width = max(g.width, len(cells))
}

// scan is the grid's [sheet.Scan]. It fills each row up to the width of the widest.
func (g *grid) scan(visit func(*sheet.Row) error) error {
	row := sheet.Row{Cells: make([]sheet.Cell, g.width)}
	for _, packed := range g.rows {
		if err := g.file.Err(); err != nil {
			return err
		}
		row.Line = packed.line
		clear(row.Cells)
		for i, rest := 0, packed.cells; rest != ""; i++ {
			row.Cells[i], rest = cutCell(rest)
		}
		if err := visit(&row); err != nil {
			return g.file.At(row.Line).Wrap(err)
		}
	}
	return nil
}

// cutCell unpacks the first cell of a packed row.
func cutCell(packed string) (cell sheet.Cell, rest string) {
	cell.Kind = sheet.Kind(packed[0])
	rest = packed[1:]
	length, n := binary.Uvarint([]byte(rest[:min(len(rest), binary.MaxVarintLen32)]))
	rest = rest[n:]
	cell.Text = rest[:length]
	return cell, rest[length:]
}
