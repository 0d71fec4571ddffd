package column

import (
	"fmt"
	"math/bits"
	"os"
	"runtime"
	"sync"
)

// A spiller keeps, in a temporary file, the leaves that must leave memory but that the world's file does not have.
//
// The file is cut into pieces whose sizes are powers of two, and a piece is used again once its leaf is gone. A leaf is
// gone when no version of any column has its node, which is just what the garbage collector works out. So it is the
// collector that gives pieces back. Spilling allocates about as much as it writes, so the collector keeps pace.
type spiller struct {
	encoder encoder // guarded by the cache's mu

	mu    sync.Mutex // guards what follows
	file  *os.File
	size  int64
	free  [64][]int64 // the offsets of unused pieces, by the logarithm of their size
	inUse int
}

// An extent is one spilled leaf.
type extent struct {
	file *os.File
	filePiece
}

type filePiece struct {
	offset int64
	length int
}

func (p filePiece) sizeBits() int { return bits.Len(uint(p.length - 1)) }

func (sp *spiller) write(s *Shape, l *Leaf) (*extent, error) {
	data := sp.encoder.encode(s, l)
	e, err := sp.reserve(len(data))
	if err == nil {
		runtime.AddCleanup(e, sp.release, e.filePiece)
		_, err = e.file.WriteAt(data, e.offset)
	}
	if err != nil {
		return nil, fmt.Errorf("the cache is over its limit, and cannot spill: %w", err)
	}
	return e, nil
}

func (sp *spiller) reserve(length int) (*extent, error) {
	sp.mu.Lock()
	defer sp.mu.Unlock()
	if sp.file == nil {
		file, err := os.CreateTemp("", "sqlecs-spill-")
		if err != nil {
			return nil, err
		}
		_ = os.Remove(file.Name()) // so that a crash leaves nothing behind, where the system removes an open file
		sp.file = file
	}
	e := &extent{sp.file, filePiece{offset: sp.size, length: length}}
	if free := &sp.free[e.sizeBits()]; len(*free) > 0 {
		e.offset = pop(free)
	} else {
		sp.size += 1 << e.sizeBits()
	}
	sp.inUse++
	return e, nil
}

// release takes back the piece of a leaf that is gone. With the last one, the disk gets all of its space back.
func (sp *spiller) release(p filePiece) {
	sp.mu.Lock()
	defer sp.mu.Unlock()
	sp.free[p.sizeBits()] = append(sp.free[p.sizeBits()], p.offset)
	sp.inUse--
	if sp.inUse == 0 && sp.file != nil && sp.file.Truncate(0) == nil {
		sp.size = 0
		clear(sp.free[:])
	}
}

func (sp *spiller) close() {
	sp.mu.Lock()
	defer sp.mu.Unlock()
	if sp.file != nil {
		_ = sp.file.Close() // nothing in it is needed
		_ = os.Remove(sp.file.Name())
		sp.file = nil
	}
}

func (e *extent) read(a *Access, s *Shape) (*Leaf, error) {
	defer runtime.KeepAlive(e)
	data := make([]byte, e.length)
	if _, err := e.file.ReadAt(data, e.offset); err != nil {
		return nil, fmt.Errorf("the spill file: %w", err)
	}
	return decode(a, s, data), nil
}
