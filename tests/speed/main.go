// Command speed measures Lockstep, whole process by whole process, and puts
// MGPUSim's figures beside it.
//
//	go run ./tests/speed [--mgpusim DIR] [--all] [--only PART,...]
//
// DIR holds the programs vectoradd, fir, matrixmultiplication, stencil2d, nbody
// and atax, built from the samples of MGPUSim v4.2.0.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/spf13/pflag"
)

// bench holds what all the measurements share.
type bench struct {
	ctx context.Context
	// dir is a temporary folder in which every program runs.
	dir      string
	lockstep string
	// peerDir holds MGPUSim's programs, or is empty.
	peerDir string
	recount bool
}

var parts = map[string]func(*bench) error{
	"timing":     func(b *bench) error { return b.compare(timing, timingWorkloads) },
	"functional": func(b *bench) error { return b.compare(functional, functionalWorkloads) },
	"startup":    (*bench).startUp,
	"threads":    (*bench).threads,
	"program":    (*bench).program,
	"samples":    (*bench).everySample,
}

func main() {
	peerDir := pflag.String("mgpusim", "", "compare with the MGPUSim v4.2.0 sample programs in `DIR` (takes minutes)")
	recount := pflag.Bool("recount", false, "count MGPUSim's instructions afresh, in extra runs (needs sqlite3)")
	all := pflag.Bool("all", false, "also measure every sample at its default size")
	only := pflag.StringSlice("only", []string{"timing", "functional", "startup", "threads", "program"}, "the `PARTS` to measure; samples is one more")
	pflag.Parse()
	if *all && !slices.Contains(*only, "samples") {
		*only = append(*only, "samples")
	}
	if err := run(&bench{peerDir: *peerDir, recount: *recount}, *only); err != nil {
		fmt.Fprintln(os.Stderr, "speed:", err)
		os.Exit(1)
	}
}

func run(b *bench, names []string) (err error) {
	if pflag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q; see --help", pflag.Arg(0))
	}
	for _, name := range names {
		if parts[name] == nil {
			return fmt.Errorf("there is no part named %q; see --help", name)
		}
	}
	if err := b.findPeer(); err != nil {
		return err
	}
	var stop func()
	b.ctx, stop = signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if b.dir, err = os.MkdirTemp("", "lockstep-speed"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	if err := b.build(); err != nil {
		return err
	}
	fmt.Printf("%s/%s, %d cores, %s. Each time is the median of up to %d runs.\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), mostRuns)
	for _, name := range names {
		if err := parts[name](b); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) build() error {
	b.lockstep = filepath.Join(b.dir, "lockstep.exe") // Windows needs the suffix
	cmd := exec.CommandContext(b.ctx, "go", "build", "-o", b.lockstep, "github.com/lockstep/lockstep/cmd/lockstep")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if log, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building lockstep: %w\n%s", err, log)
	}
	return nil
}
