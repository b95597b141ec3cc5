package cli

import (
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/printable"
)

const (
	// quietTime is how long a run goes on before it shows a bar.
	quietTime  = time.Second
	redrawTime = 80 * time.Millisecond
)

// progress draws a bar for the current launch. A failure to draw is no reason
// to stop a run, so its errors are dropped.
type progress struct {
	next   time.Time
	launch int
	bar    *progressbar.ProgressBar
}

func newProgress() *progress { return &progress{next: time.Now().Add(quietTime)} }

// callback is nil unless standard error is a terminal.
func (p *progress) callback() func(gpu.Progress) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil
	}
	return p.show
}

func (p *progress) show(now gpu.Progress) {
	if time.Now().Before(p.next) {
		return
	}
	p.next = time.Now().Add(redrawTime)
	if now.Launch != p.launch {
		p.clear()
		p.launch = now.Launch
		p.bar = newBar(int64(now.Groups))
	}
	// The count of instructions moves even while no workgroup ends.
	p.bar.Describe(fmt.Sprintf("%s, launch %d: %.1fM instructions", printable.Fit(now.Kernel, 16), now.Launch, float64(now.Instructions)/1e6))
	_ = p.bar.Set64(int64(min(now.GroupsDone, now.Groups-1)))
}

// count shows how many points of a probe are done.
func (p *progress) count(done, total int) {
	if p.callback() == nil || time.Now().Before(p.next) {
		return
	}
	p.clear()
	p.bar = newBar(int64(total))
	p.bar.Describe(fmt.Sprintf("%d of %d points", done, total))
	_ = p.bar.Set(min(done, total-1))
}

func newBar(total int64) *progressbar.ProgressBar {
	return progressbar.NewOptions64(total, progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetWidth(16), progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false))
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar, p.launch = nil, 0
	}
}
