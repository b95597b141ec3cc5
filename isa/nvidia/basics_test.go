package nvidia

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/isa/nvidia/cubin"
	"github.com/lockstep/lockstep/isa/nvidia/insts"
	"github.com/lockstep/lockstep/mem/space"
)

func floats(count, modulus int) []float32 {
	values := make([]float32, count)
	for i := range values {
		values[i] = float32(i * 7 % modulus)
	}
	return values
}

func TestVectorAdd(t *testing.T) {
	withBasics(t, func(r *rig) {
		const n = 1000
		a, b, c := floats(n, 101), floats(n, 13), r.upload(make([]float32, n))
		r.run("vector_add", line(11, 100), c, r.upload(a), r.upload(b), int32(n))
		for i, got := range download[float32](r, c, n) {
			if got != a[i]+b[i] {
				r.Fatalf("element %d is %v, want %v", i, got, a[i]+b[i])
			}
		}
	})
}

func (r *rig) sgemm(n int) (l *Launch, a, b []float32, c space.Addr) {
	a, b, c = floats(n*n, 11), floats(n*n, 13), r.upload(make([]float32, n*n))
	tiles := uint32(n / 16)
	return r.launch("sgemm", Dispatch{Grid: isa.Dim{tiles, tiles, 1}, Block: isa.Dim{16, 16, 1}}, c, r.upload(a), r.upload(b), int32(n)), a, b, c
}

func TestTiledProduct(t *testing.T) {
	withBasics(t, func(r *rig) {
		const n = 80
		l, a, b, c := r.sgemm(n)
		if err := r.try(l, enoughRounds); err != nil {
			r.Fatal(err)
		}
		for i, got := range download[float32](r, c, n*n) {
			var want float32
			for k := range n {
				want += a[i/n*n+k] * b[k*n+i%n]
			}
			if got != want {
				r.Fatalf("element %d is %v, want %v", i, got, want)
			}
		}
	})
}

func TestReduction(t *testing.T) {
	withBasics(t, func(r *rig) {
		args, d := r.buffers(), line(3, 256)
		d.DynamicShared = 4 * 256
		r.run("reduce", d, args...)
		if got := download[uint32](r, args[0].(space.Addr), 1)[0]; got != sum(input[:]) {
			r.Errorf("the sum is %d, want %d", got, sum(input[:]))
		}
	})
}

func TestDivergenceAndRecursion(t *testing.T) {
	withBasics(t, func(r *rig) {
		r.check("collatz", func(i uint32) (steps uint32) {
			for x := input[i]%1000 + 1; x != 1; steps++ {
				x = []uint32{x / 2, 3*x + 1}[x%2]
			}
			return steps
		})
		r.check("recurse", func(i uint32) uint32 { return fibonacci(input[i] % 10) })
		d := line(1, 32)
		d.StackBytes = 64
		r.fails("stack overflow", "recurse", d, r.buffers()...)
	})
}

func TestLanesOfOneWarpShareALock(t *testing.T) {
	withBasics(t, func(r *rig) {
		if r.module.target == insts.SM35 { // The lane that holds it waits for the others to leave their loop.
			if err := r.try(r.launch("lock", line(1, 2), r.buffers()...), 100); !errors.Is(err, errEndless) {
				r.Errorf("got %v, want the hang that Kepler has", err)
			}
		} else if got, want := r.output("lock")[1], sum(input[:allThreads]); got != want {
			r.Errorf("the sum is %d, want %d", got, want)
		}
	})
}

func TestVariablesAreReadAsTheLaunchBegins(t *testing.T) {
	withBasics(t, func(r *rig) {
		primes := []uint32{2, 3, 5, 7, 11, 13, 17, 19}
		r.check("variables", func(i uint32) uint32 { return primes[input[i]%8]*3 + 100 })

		args := r.buffers()
		l := r.launch("variables", line(1, 1), args...)
		addr, size, err := r.module.Global("primes")
		if err := cmp.Or(err, r.memory.Fill(addr, size, []byte{4, 0, 0, 0}), r.try(l, 10), r.module.Unload()); err != nil {
			r.Fatal(err)
		}
		if got := download[uint32](r, args[0].(space.Addr), 1)[0]; got != 116 {
			r.Errorf("got %d, want 116", got)
		}
	})
}

func TestPrintf(t *testing.T) {
	withBasics(t, func(r *rig) {
		r.run("greet", line(1, 2), r.buffers()...)
		if want := "0 of a 0.00 -1099511627776\n1 of b 0.25 -1099511627776\n"; r.stdout.String() != want {
			r.Errorf("printed %q, want %q", r.stdout.String(), want)
		}
	})
}

func TestGenericAccessesReachEveryMemoryOrFault(t *testing.T) {
	const global, shared, local, constant = 0, 1, 2, 3
	withBasics(t, func(r *rig) {
		for memory, want := range map[int32]uint32{global: input[1], local: input[1], constant: 3} {
			args := r.buffers()
			r.run("stray", line(1, 4), append(args, memory, int32(4))...)
			if got := download[uint32](r, args[0].(space.Addr), 4)[3]; got != want {
				r.Errorf("memory %d gives %d, want %d", memory, got, want)
			}
		}
		for _, c := range []struct {
			memory, offset int32
			words          string
		}{
			{global, 2, "misaligned"}, {shared, 2, "misaligned"}, {local, 2, "misaligned"},
			{global, 4000, "lane 3"}, {shared, 4000, "offset 4000 of shared memory"}, {local, 4000, "overrun"},
		} {
			r.fails(c.words, "stray", line(1, 4), append(r.buffers(), c.memory, c.offset)...)
		}
	})
}

func TestASpinThatCountsItsTurnsRecurs(t *testing.T) {
	withBasics(t, func(r *rig) {
		args := r.buffers()
		var prints []uint64
		for _, rounds := range []int{10, 20} {
			if err := r.try(r.launch("wait_for_ever", line(1, 32), args...), rounds); !errors.Is(err, errEndless) {
				r.Fatal(err)
			}
			prints = append(prints, r.warps[0].Fingerprint())
		}
		if addr, _, _ := r.warps[0].LastRead(); prints[0] != prints[1] || addr != args[0] {
			r.Errorf("fingerprints %x after reading %#x", prints, addr)
		}
	})
}

func TestALoopThatWillEndDoesNotRecur(t *testing.T) {
	withBasics(t, func(r *rig) {
		seen, args := map[uint64]bool{}, []any{r.upload(uint32(0)), r.upload(uint32(870))}
		for rounds := 1; errors.Is(r.try(r.launch("collatz", line(1, 1), args...), rounds), errEndless); rounds++ {
			if seen[r.warps[0].Fingerprint()] = true; len(seen) != rounds {
				r.Fatalf("the fingerprint recurs after %d rounds", rounds)
			}
		}
	})
}

func TestBadLaunchesAreRefused(t *testing.T) {
	r := basics(t, "sm_80")
	for words, change := range map[string]func(*Dispatch){
		"at least 1 in y":       func(d *Dispatch) { d.Grid[1] = 0 },
		"over 65535 blocks":     func(d *Dispatch) { d.Grid[2] = 1 << 16 },
		"over 64 threads in z":  func(d *Dispatch) { d.Block[2] = 65 },
		"the most is 1024":      func(d *Dispatch) { d.Block[1] = 33 },
		"dynamic shared memory": func(d *Dispatch) { d.DynamicShared = math.MaxUint32 },
		"a stack of":            func(d *Dispatch) { d.StackBytes = math.MaxUint32 },
		"the arguments have":    func(d *Dispatch) { d.Args = make([]byte, 100) },
	} {
		d := line(1, 32)
		change(&d)
		if _, err := r.module.NewLaunch(r.kernel("sgemm"), d); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}

func TestResourcesIncludeTheSystemsSharedMemory(t *testing.T) {
	withBasics(t, func(r *rig) {
		l, _, _, _ := r.sgemm(16)
		if got := l.Resources(); got.SharedBytes != 2<<10+int(l.abi.reservedShared) || got.Waves != 8 || got.VectorRegisters%8 != 0 || got.ScratchBytes != 0 {
			r.Errorf("got %+v", got)
		}
	})
}

// recorder keeps the accesses that it is told of.
type recorder struct {
	global []space.Access
	shared int
}

func (o *recorder) Global(_ *isa.Trace, _ *isa.Inst, a *space.Access) {
	o.global = append(o.global, *a)
}

func (o *recorder) Shared(*isa.Trace, *isa.Inst, *[space.Lanes]uint32, uint64, uint32) { o.shared++ }

func TestTheStackIsReportedInterleaved(t *testing.T) {
	withBasics(t, func(r *rig) {
		seen, rows := &recorder{}, map[space.Addr]bool{}
		r.observer = seen
		l := r.launch("stray", line(1, 32), r.buffers()...)
		if err := r.try(l, 100); err != nil {
			r.Fatal(err)
		}
		for _, a := range seen.global {
			if a.Low < space.Addr(l.Resources().ScratchBytes) && a.Shape == space.Contiguous && a.High-a.Low == 128 {
				rows[a.Low] = true
			}
		}
		if len(rows) != 16 || seen.shared != 8 {
			r.Errorf("%d rows of local memory and %d accesses to shared memory, want 16 and 8", len(rows), seen.shared)
		}
	})
}

// mutate replaces some instructions with others of the binary, and flips a few of their bits.
func mutate(random *rand.Rand, code []byte, pool []*cubin.Function) {
	for range 1 + random.IntN(2) {
		from, to := pool[random.IntN(len(pool))].Code.Data, code[random.IntN(len(code)/insts.Size/2)*insts.Size:]
		word := slices.Clone(from[random.IntN(len(from)/insts.Size)*insts.Size:][:insts.Size])
		for range random.IntN(4) {
			word[random.IntN(12)] ^= 1 << random.IntN(8)
		}
		if random.IntN(8) == 0 { // all but the opcode and the guard is random
			for i := 2; i < len(word); i++ {
				word[i] = byte(random.Uint32() & random.Uint32())
			}
		}
		copy(to, word)
	}
}

// runMutants checks that damaged kernels end, fault or loop, but never panic.
func (r *rig) runMutants(count int) (faults int) {
	random := rand.New(rand.NewPCG(1, 2))
	args := r.buffers()
	r.observer = &recorder{}
	for range count {
		f := r.object.Functions[random.IntN(len(r.object.Functions))]
		if f.Kernel == nil || f.Kernel.Cluster[0] != 0 || len(f.Kernel.Params) < 2 || len(f.Code.Data) > 4<<10 {
			continue
		}
		original := f.Code.Data
		f.Code.Data = slices.Clone(original)
		mutate(random, f.Code.Data, r.object.Functions)
		clear(r.module.programs)
		if err := r.try(r.launch(f.Name, line(1, 40), args...), 8); errors.Is(err, errEndless) {
			r.warps[0].Fingerprint()
		} else if err != nil {
			faults++
		}
		f.Code.Data = original
	}
	return faults
}

func TestDamagedCodeNeverPanics(t *testing.T) {
	withBasics(t, func(r *rig) {
		const count = 500
		if faults := r.runMutants(count); faults == 0 || faults == count {
			r.Errorf("%d of %d mutants fault", faults, count)
		}
	})
}

func TestDiesAreServedInOrder(t *testing.T) {
	r := basics(t, "sm_80")
	l := r.launch("greet", line(2, 1), r.buffers()...)
	for _, die := range []int{1, 0} {
		g := l.NewExecutor(r.memory.NewView(), nil).NewGroup()
		g.Start(isa.Dim{uint32(die)}, isa.Placement{Die: die})
		g.Waves()[0].Run(isa.Clock{}, nil, 100)
	}
	if !l.Serve() || l.Serve() || !strings.HasPrefix(r.stdout.String(), "0 of a 0.00 -1099511627776\n1 of b") {
		t.Errorf("printed %q", r.stdout.String())
	}
}

// alone runs the only warp of a block from start to end, again and again.
func (r *rig) alone(l *Launch) func() (executed int) {
	view := r.memory.NewView()
	g := l.NewExecutor(view, nil).NewGroup()
	return func() (executed int) {
		g.Start(isa.Dim{}, isa.Placement{})
		for stop := isa.StopPaused; stop != isa.StopDone; {
			var n int
			if n, stop = g.Waves()[0].Run(isa.Clock{}, nil, 1024); stop == isa.StopFault {
				r.Fatal(g.Waves()[0].Fault())
			}
			if executed += n; stop == isa.StopCommit || stop == isa.StopDone {
				r.memory.Commit(view)
			}
		}
		return executed
	}
}

// warpLaunches returns some launches of one warp.
func (r *rig) warpLaunches() map[string]*Launch {
	const n = 256
	a := r.upload(floats(n*n, 11))
	reduce := line(1, 32)
	reduce.DynamicShared = 128
	return map[string]*Launch{
		"vector_add": r.launch("vector_add", line(1, 32), r.upload(input), a, a, int32(n)),
		"sgemm":      r.launch("sgemm", Dispatch{Grid: isa.Dim{1, 1, 1}, Block: isa.Dim{16, 2, 1}}, r.upload(input), a, a, int32(n)),
		"reduce":     r.launch("reduce", reduce, r.buffers()...),
		"collatz":    r.launch("collatz", line(1, 32), r.buffers()...),
		"recurse":    r.launch("recurse", line(1, 32), r.buffers()...),
	}
}

func TestRunningDoesNotAllocate(t *testing.T) {
	withBasics(t, func(r *rig) {
		for name, l := range r.warpLaunches() {
			if run := r.alone(l); testing.AllocsPerRun(20, func() { run() }) != 0 {
				r.Errorf("%s allocates", name)
			}
		}
	})
}

func BenchmarkWarp(b *testing.B) {
	r := basics(b, "sm_80")
	for name, l := range r.warpLaunches() {
		b.Run(name, func(b *testing.B) {
			run, executed := r.alone(l), 0
			for b.Loop() {
				executed += run()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(executed), "ns/inst")
		})
	}
}
