package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

type mode string

const (
	timing     mode = "timing"
	functional mode = "functional"
)

// workload is one problem, as each simulator's own sample poses it. The two
// have different kernels, so each is credited with its own instructions.
type workload struct {
	sample string
	size   int
	// peer is MGPUSim's program and its arguments.
	peer string
	// peerInstructions is the sum of cu_inst_count in that program's report,
	// at v4.2.0. Reporting slows it, so it is off when timed; --recount checks this.
	peerInstructions uint64
}

var nbody = workload{"nbody", 1024, "nbody -particles 1024 -iter 8", 6_832_000}

var timingWorkloads = []workload{
	{"vecadd", 262144, "vectoradd -width 262144 -height 1", 122_880},
	{"fir", 65536, "fir -length 65536 -taps 16", 287_744},
	{"sgemm", 256, "matrixmultiplication -x 256 -y 256 -z 256", 341_120},
	{"stencil", 512, "stencil2d -row 512 -col 512 -iter 1", 151_296},
	nbody,
	{"atax", 256, "atax -x 256 -y 256", 24_768},
}

// functionalWorkloads are bound by computation, and long enough to hide start-up.
var functionalWorkloads = []workload{
	{"sgemm", 512, "matrixmultiplication -x 512 -y 512 -z 512", 2_699_776},
	nbody,
}

// findPeer checks for MGPUSim's programs before any time is spent.
func (b *bench) findPeer() (err error) {
	if b.peerDir == "" {
		if b.recount {
			return errors.New("--recount needs --mgpusim")
		}
		return nil
	}
	if b.peerDir, err = filepath.Abs(b.peerDir); err != nil {
		return err
	}
	for _, w := range timingWorkloads {
		if _, err := exec.LookPath(b.peer(w.peer, timing).args[0]); err != nil {
			return fmt.Errorf("--mgpusim must name a folder of MGPUSim's sample programs: %w", err)
		}
	}
	if b.recount {
		_, err = exec.LookPath("sqlite3")
	}
	return err
}

// peer is the command that runs one of MGPUSim's programs, without its web monitor.
func (b *bench) peer(line string, m mode) command {
	args := append(strings.Fields(line), "-disable-rtm", "-arch", "cdna3")
	args[0] = filepath.Join(b.peerDir, args[0])
	if m == timing {
		args = append(args, "-timing", "-gpu", "mi300a")
	}
	return command{args, 1}
}

func (b *bench) measurePeer(w workload, m mode) (work, error) {
	if b.recount {
		count, err := b.countPeer(w)
		if err != nil {
			return work{}, err
		}
		if count != w.peerInstructions {
			return work{}, fmt.Errorf("MGPUSim's %s executes %d instructions, not %d; is it v4.2.0?", w.peer, count, w.peerInstructions)
		}
	}
	c, err := b.measure(b.peer(w.peer, m))
	return work{cost: c, instructions: w.peerInstructions}, err
}

// countPeer reads the count from MGPUSim's report, which only its timing mode fills.
func (b *bench) countPeer(w workload) (uint64, error) {
	own := *b
	var err error
	if own.dir, err = os.MkdirTemp(b.dir, "count"); err != nil {
		return 0, err
	}
	if _, _, err := own.once(b.peer(w.peer, timing), "-report-inst-count"); err != nil {
		return 0, err
	}
	files, err := os.ReadDir(own.dir)
	if err != nil {
		return 0, err
	}
	i := slices.IndexFunc(files, func(f os.DirEntry) bool { return filepath.Ext(f.Name()) == ".sqlite3" })
	if i < 0 {
		return 0, fmt.Errorf("MGPUSim's %s wrote no report", w.peer)
	}
	const query = "select cast(sum(Value) as integer) from mgpusim_metrics where What = 'cu_inst_count'"
	_, sum, err := own.once(command{[]string{"sqlite3", files[i].Name(), query}, 1})
	if err != nil {
		return 0, err
	}
	return strconv.ParseUint(strings.TrimSpace(string(sum)), 10, 64)
}
