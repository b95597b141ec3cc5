package nvidia

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/isa/nvidia/cubin"
	"github.com/lockstep/lockstep/mem/space"
)

var testTargets = []string{"sm_80", "sm_90"}

// rig runs the kernels of one cubin, with all the blocks of a grid resident.
type rig struct {
	testing.TB
	memory         *space.Space
	object         *cubin.Object
	module         *Module
	stdout, stderr bytes.Buffer
	observer       isa.Observer
	// warps are those of the latest launch.
	warps []*runningWarp
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newRig(t testing.TB, binary []byte) *rig {
	r := &rig{TB: t, memory: space.New(1 << 30), object: must(cubin.Parse(binary))}
	r.module = must(Load(r.memory, r.object))
	r.module.SetHost(NewHost(r.memory, &r.stdout, &r.stderr))
	return r
}

func basics(t testing.TB, target string) *rig {
	return newRig(t, must(os.ReadFile("testdata/basics_"+target+".cubin")))
}

// withBasics runs a test on each committed cubin.
func withBasics(t *testing.T, test func(r *rig)) {
	for _, target := range append([]string{"sm_35"}, testTargets...) {
		t.Run(target, func(t *testing.T) { test(basics(t, target)) })
	}
}

func (r *rig) upload(data any) space.Addr {
	image := must(binary.Append(nil, le, data))
	addr := must(r.memory.Alloc(uint64(len(image)), "buffer"))
	if err := r.memory.Write(addr, image); err != nil {
		r.Fatal(err)
	}
	return addr
}

func download[T any](r *rig, addr space.Addr, count int) []T {
	values := make([]T, count)
	image := make([]byte, binary.Size(values))
	if err := r.memory.Read(addr, image); err != nil {
		r.Fatal(err)
	}
	must(binary.Decode(image, le, values))
	return values
}

func (r *rig) kernel(name string) *cubin.Function {
	return r.object.Functions[slices.IndexFunc(r.object.Functions, func(f *cubin.Function) bool { return f.Name == name })]
}

func line(blocks, threads uint32) Dispatch {
	return Dispatch{Grid: isa.Dim{blocks, 1, 1}, Block: isa.Dim{threads, 1, 1}}
}

func (r *rig) launch(name string, d Dispatch, args ...any) *Launch {
	f := r.kernel(name)
	d.Args = make([]byte, f.Kernel.ParamSize)
	for i, arg := range args {
		must(binary.Encode(d.Args[f.Kernel.Params[i].Offset:], le, arg))
	}
	return must(r.module.NewLaunch(f, d))
}

type runningWarp struct {
	isa.Wave
	stop  isa.Stop
	block []*runningWarp
}

var errEndless = errors.New("the kernel does not end")

// try runs a launch for at most some rounds, in each of which every warp has a burst.
func (r *rig) try(l *Launch, rounds int) error {
	view := r.memory.NewView()
	x := l.NewExecutor(view, r.observer)
	r.warps = nil
	for id := range l.Grid().Count() {
		g := x.NewGroup()
		g.Start(l.Grid().At(id), isa.Placement{Core: int(id)})
		block := make([]*runningWarp, len(g.Waves()))
		for i, w := range g.Waves() {
			block[i] = &runningWarp{Wave: w, block: block}
		}
		r.warps = append(r.warps, block...)
	}
	var trace isa.Trace
	for round := range uint64(rounds) {
		for _, w := range r.warps {
			if w.stop == isa.StopPaused || w.stop == isa.StopCommit {
				trace.Ops = trace.Ops[:0]
				if _, w.stop = w.Run(isa.Clock{Cycles: round, Nanoseconds: round}, &trace, 200); w.stop == isa.StopFault {
					return w.Fault()
				}
				w.meet()
			}
		}
		r.memory.Commit(view)
		l.Serve()
		if !slices.ContainsFunc(r.warps, func(w *runningWarp) bool { return w.stop != isa.StopDone }) {
			return l.Release()
		}
	}
	return errEndless
}

// meet opens the barriers of the warp's block that are complete. A warp that
// only arrives waits here too, which no test depends on.
func (w *runningWarp) meet() {
	var waiting [isa.NumBarriers][]*runningWarp
	live := 0
	for _, other := range w.block {
		if other.stop == isa.StopBarrier {
			waiting[other.Meeting().Barrier] = append(waiting[other.Meeting().Barrier], other)
		}
		if other.stop != isa.StopDone {
			live++
		}
	}
	for _, warps := range waiting {
		if len(warps) > 0 && len(warps) >= cmp.Or(int(warps[0].Meeting().Waves), live) {
			for _, other := range warps {
				other.stop = isa.StopPaused
			}
		}
	}
}

const enoughRounds = 100_000

func (r *rig) run(name string, d Dispatch, args ...any) {
	r.Helper()
	if err := r.try(r.launch(name, d, args...), enoughRounds); err != nil {
		r.Errorf("%s: %v", name, err)
	}
}

// fails checks that a kernel faults with a message that has some words.
func (r *rig) fails(words, name string, d Dispatch, args ...any) {
	r.Helper()
	if err := r.try(r.launch(name, d, args...), enoughRounds); err == nil || !strings.Contains(err.Error(), words) {
		r.Errorf("%s ends with %v, want %q", name, err, words)
	}
}

// Most kernels have two blocks of three warps, and take an output and this input.
const blockThreads, allThreads = 96, 2 * blockThreads

var input = func() (words [4 * allThreads]uint32) {
	random := rand.New(rand.NewPCG(4, 4))
	for i := range words {
		words[i] = random.Uint32()
	}
	return words
}()

func (r *rig) buffers() []any { return []any{r.upload(make([]uint32, len(input))), r.upload(input)} }

// output runs such a kernel.
func (r *rig) output(name string, more ...any) []uint32 {
	r.Helper()
	args, d := append(r.buffers(), more...), line(2, blockThreads)
	d.Cooperative, d.DynamicShared, d.SMs = true, 100, 7
	r.run(name, d, args...)
	return download[uint32](r, args[0].(space.Addr), len(input))
}

// check compares each thread's output with the host's computation.
func (r *rig) check(name string, want func(thread uint32) uint32, more ...any) {
	r.Helper()
	for i, got := range r.output(name, more...)[:allThreads] {
		if got != want(uint32(i)) {
			r.Errorf("%s gives %#x in thread %d, want %#x", name, got, i, want(uint32(i)))
			return
		}
	}
}

func sum(words []uint32) (total uint32) {
	for _, word := range words {
		total += word
	}
	return total
}

func fibonacci(n uint32) uint32 {
	if n < 2 {
		return n
	}
	return fibonacci(n-1) + fibonacci(n-2)
}
