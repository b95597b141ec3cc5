package programs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/toolchain"
)

var (
	services = compiled("testdata/services.hip")
	openCL   = compiled("testdata/printf.cl")
)

func compiled(path string) func() ([]byte, error) {
	return sync.OnceValues(func() ([]byte, error) { return gpu.Compile(context.Background(), path, "gfx942") })
}

// rig is a device with one binary, and what its kernels have printed.
type rig struct {
	*testing.T
	device         *gpu.Device
	module         *gpu.Module
	stdout, stderr strings.Builder
}

func newRig(t *testing.T, binary func() ([]byte, error), options gpu.Options) *rig {
	toolchain.NeedHIP(t)
	r := &rig{T: t}
	options.Output, options.ErrorOutput = &r.stdout, &r.stderr
	code, err := binary()
	r.check(err)
	r.device, err = gpu.Open("mi300x", options)
	r.check(err)
	r.module, err = r.device.Load(code)
	r.check(err)
	return r
}

func inBothModes(t *testing.T, binary func() ([]byte, error), test func(*rig)) {
	for _, mode := range []gpu.Mode{gpu.Functional, gpu.Timing} {
		t.Run(string(mode), func(t *testing.T) { test(newRig(t, binary, gpu.Options{Mode: mode})) })
	}
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) kernel(name string) *gpu.Kernel {
	kernel, err := r.module.Kernel(name)
	r.check(err)
	return kernel
}

func line(blocks, threads int) gpu.Geometry {
	return gpu.Geometry{Grid: gpu.Dim{blocks}, Block: gpu.Dim{threads}}
}

func (r *rig) launch(name string, blocks, threads int, args ...any) error {
	return r.kernel(name).Launch(r.Context(), line(blocks, threads), args...)
}

func upload[T any](r *rig, data ...T) gpu.Buffer[T] {
	buffer, err := gpu.Upload(r.device, "data", data)
	r.check(err)
	return buffer
}

func expect[T comparable](r *rig, buffer gpu.Buffer[T], want ...T) {
	r.Helper()
	if got, err := buffer.Download(); err != nil || !slices.Equal(got, want) {
		r.Errorf("got %v (%v), want %v", got, err, want)
	}
}

func isA[E error](err error) bool {
	var target E
	return errors.As(err, &target)
}

func TestEveryThreadPrintsOnceInAnOrderThatThreadsDoNotChange(t *testing.T) {
	const blocks, threads = 20, 100
	var lines []string
	var lengths []int32
	for i := range blocks * threads {
		lines = append(lines, fmt.Sprintln(i))
		lengths = append(lengths, int32(len(lines[i])))
	}
	slices.Sort(lines)
	for _, mode := range []gpu.Mode{gpu.Functional, gpu.Timing} {
		var outputs [2]string
		for i := range outputs {
			r := newRig(t, services, gpu.Options{Mode: mode, Threads: i + 1})
			returned := upload(r, make([]int32, len(lengths))...)
			r.check(r.launch("chatter", blocks, threads, returned))
			expect(r, returned, lengths...)
			outputs[i] = r.stdout.String()
		}
		if outputs[0] != outputs[1] || !slices.Equal(slices.Sorted(strings.Lines(outputs[0])), lines) {
			t.Errorf("in %s mode, one thread and two printed %q", mode, outputs)
		}
	}
}

func TestAFailedAssertSaysWhereAndFaults(t *testing.T) {
	inBothModes(t, services, func(r *rig) {
		r.check(r.launch("checked", 3, 100, 300))
		err := r.launch("checked", 3, 100, 299)
		const want = "testdata/services.hip:6: void checked(int): Device-side assertion `threadIndex() < limit' failed.\n"
		if !isA[*gpu.Fault](err) || r.stderr.String() != want || r.stdout.Len() > 0 {
			r.Errorf("got %v, with errors %q and output %q", err, &r.stderr, &r.stdout)
		}
	})
}

func TestMallocLastsFromKernelToKernel(t *testing.T) {
	inBothModes(t, services, func(r *rig) {
		blocks, right := upload(r, make([]uint64, 200)...), upload[int32](r, 0)
		r.check(r.launch("take", 2, 100, blocks))
		r.check(r.launch("giveBack", 2, 100, blocks, right))
		expect(r, right, 200)

		block := upload[uint64](r, 1)
		r.check(r.launch("tooMuch", 1, 1, block))
		expect(r, block, 0)
	})
}

func TestWhatTheHostCannotServeEndsTheLaunch(t *testing.T) {
	for _, c := range []struct {
		kernel, want string
		takesBuffer  bool
	}{{"freeTwice", "already free", true}, {"callHost", "host service 1;", false}} {
		inBothModes(t, services, func(r *rig) {
			var args []any
			if c.takesBuffer {
				args = append(args, upload[uint64](r, 0))
			}
			if err := r.launch(c.kernel, 1, 1, args...); !isA[*gpu.KernelError](err) || !strings.Contains(r.stderr.String(), c.want) {
				r.Errorf("%s: got %v, and %q", c.kernel, err, &r.stderr)
			}
		})
	}
}

func TestOldHeadersAreMended(t *testing.T) {
	r := newRig(t, services, gpu.Options{})
	const two, four, half, quarter = 0x4000, 0x4400, 0x3800, 0x3400
	counters, halves := upload[uint32](r, 0, 0), upload[uint32](r, two<<16|four)
	r.check(r.launch("mended", 1, 73, counters, halves))
	expect(r, counters, 3, 7)
	expect(r, halves, half<<16|quarter)
}

func TestOpenCLPrintfOfOverlappingLaunches(t *testing.T) {
	inBothModes(t, openCL, func(r *rig) {
		var want string
		for n := 1; n <= 3; n++ {
			r.check(r.device.NewStream(0).Launch(r.kernel("say"), line(1, 1), 1.25*float64(n), n))
			want += fmt.Sprintf("%[1]d: words\t%5.2[2]f c 1099511627776 -%[1]d\n1,2,3,%[1]d %.1[2]f,%.1[2]f,%.1[2]f 0xfa,%#[1]x\n", n, 1.25*float64(n))
		}
		r.check(r.device.Sync(r.Context()))
		if got := r.stdout.String(); !slices.Equal(slices.Sorted(strings.Lines(got)), slices.Sorted(strings.Lines(want))) {
			r.Errorf("got %q, want %q", got, want)
		}

		r.stdout.Reset()
		if err := r.launch("lastWords", 1, 1, nil); !isA[*gpu.Fault](err) || r.stdout.String() != "about to fault\n" {
			r.Errorf("got %v after %q", err, &r.stdout)
		}
	})
}

func TestAFullPrintfBufferIsReported(t *testing.T) {
	r := newRig(t, openCL, gpu.Options{Mode: gpu.Functional})
	r.check(r.launch("flood", 1, 1))
	const recordBytes = 4 + 1004
	if r.stdout.String() != strings.Repeat("0", (16<<20-8)/recordBytes) || !strings.Contains(r.stderr.String(), "filled its 16 MiB") {
		t.Errorf("printed %d bytes, and %q", r.stdout.Len(), &r.stderr)
	}
}
