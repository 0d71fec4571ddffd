package main

import (
	"io"
	"path/filepath"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/terminal"
)

// barDelay is how long work goes on before it is worth a bar.
const barDelay = 300 * time.Millisecond

// A progress is a bar on standard error. It shows only on a terminal.
type progress struct {
	out     io.Writer // nil if there is none
	began   time.Time
	bar     *progressbar.ProgressBar
	name    string
	written int64
}

func newProgress(cmd *cobra.Command) *progress {
	p := &progress{began: time.Now()}
	if terminal.Is(cmd.ErrOrStderr()) {
		p.out = cmd.ErrOrStderr()
	}
	return p
}

// show says how many bytes of a file are done. The total is -1 if it is not known.
func (p *progress) show(name string, done, total int64) {
	if p.out == nil || total == 0 || time.Since(p.began) < barDelay {
		return
	}
	if p.bar == nil || name != p.name {
		p.clear()
		if total > 0 {
			total++ // a full bar would end, but the file may be read again, and has yet to be committed
		}
		p.name = name
		p.bar = progressbar.NewOptions64(total,
			progressbar.OptionSetWriter(p.out), progressbar.OptionSetDescription(terminal.Escape(filepath.Base(name))),
			progressbar.OptionSetWidth(20), progressbar.OptionSetPredictTime(false),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0))
	}
	_ = p.bar.Set64(done) // a bar that cannot be drawn is no reason to stop
}

// Write counts the bytes of an export.
func (p *progress) Write(b []byte) (int, error) {
	p.written += int64(len(b))
	p.show("export", p.written, -1)
	return len(b), nil
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
