package predict

import (
	"math/bits"
	"slices"

	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/mem"
	"github.com/lockstep/lockstep/mem/coalesce"
	"github.com/lockstep/lockstep/mem/scratchpad"
	"github.com/lockstep/lockstep/mem/space"
	"github.com/lockstep/lockstep/timing/core"
	"github.com/lockstep/lockstep/timing/sketch"
)

const (
	// An instruction's first executions on a die are priced, and then one in pricingGap.
	alwaysPriced, pricingGap = 6, 29
	// A wave's path is kept up to so many instructions, and runs.
	pathInsts, pathRuns = 1 << 14, 1 << 10
	// sampleGroups is how many workgroups' paths are kept, beside the longest's.
	sampleGroups = 8
	// waitWeight is what a wait on memory counts for in a wave's length, in instructions.
	waitWeight = 64
)

// recorder notes what one die executes of a launch. It is the waves' observer.
type recorder struct {
	*recording
	// pricer is the timing model's observer, and work has its counts.
	pricer isa.Observer
	work   *core.Work
	die    uint16

	trace isa.Trace
	// segments takes those of the trace, so that they do not end a burst.
	segments []isa.Segment
	// op is the latest in the trace to be observed, counting from 1, and pricing whether that is priced.
	op      int
	pricing bool

	prices []price
	sites  []siteCounts
	log    dieLog
	near   coreLog
	// atomics counts the operations on the blocks that hash to each entry.
	atomics [256]uint32
	samples []groupPaths
	longest groupPaths
	_       [64]byte
}

// price sums the priced executions of a static instruction.
type price struct {
	observed, priced                      uint64
	cacheCycles, bankCycles, bytes, slept uint64
	// constant is the latest address that it read in a constant bank.
	constant space.Addr
}

// groupPaths is the instructions that a workgroup's waves executed.
type groupPaths struct {
	number, length, insts uint64
	waves                 [][]sketch.Run
}

// priced reports whether the bank conflicts of a trace's last Op are worked out.
func (r *recorder) priced(t *isa.Trace) bool {
	if r.op != len(t.Ops) {
		p := &r.prices[t.Ops[len(t.Ops)-1].Inst]
		r.op, r.pricing = len(t.Ops), p.observed < alwaysPriced || p.observed%pricingGap == 0
		if p.observed++; r.pricing {
			p.priced++
		}
	}
	return r.pricing
}

// Global implements [isa.Observer].
func (r *recorder) Global(t *isa.Trace, in *isa.Inst, a *space.Access) {
	if p, _ := r.shape.pathOf(in); r.priced(t) {
		r.pricer.Global(t, in, a)
	} else if line := r.shape.paths[p].line; line != 0 {
		r.work.Coalesce(t, in, a, line)
	}
	r.segments, t.Segments = append(r.segments, t.Segments...), t.Segments[:0]
}

// Shared implements [isa.Observer].
func (r *recorder) Shared(t *isa.Trace, in *isa.Inst, offsets *scratchpad.Offsets, mask uint64, bytes uint32) {
	if r.priced(t) {
		r.pricer.Shared(t, in, offsets, mask, bytes)
	}
}

// recordedLaunch is a launch whose waves are recorded as they run.
type recordedLaunch struct {
	isa.Launch
	*recording
}

// scheduledLaunch keeps a launch [isa.Scheduled].
type scheduledLaunch struct {
	recordedLaunch
	isa.Scheduled
}

// Serve implements [isa.Server].
func (l recordedLaunch) Serve() bool {
	server, serves := l.Launch.(isa.Server)
	return serves && server.Serve()
}

func (l recordedLaunch) NewExecutor(memory *space.View, _ isa.Observer) isa.Executor {
	r := l.newRecorder()
	return &executor{l.Launch.NewExecutor(memory, r), r}
}

type executor struct {
	isa.Executor
	recorder *recorder
}

func (x *executor) NewGroup() isa.Group {
	return &group{Group: x.Executor.NewGroup(), recorder: x.recorder}
}

type group struct {
	isa.Group
	recorder *recorder
	waves    []wave
	outward  []isa.Wave

	number        uint64
	round, epoch  uint32
	unit, running int
	// followed is set if its core is among those sampled.
	followed bool
}

func (g *group) Start(id isa.Dim, at isa.Placement) {
	r := g.recorder
	g.number = uint64(id[0]) + uint64(r.grid[0])*(uint64(id[1])+uint64(r.grid[1])*uint64(id[2]))
	onCore, need := g.number/r.cores(), &r.resources
	slot := onCore % r.resident
	r.die, g.unit, g.round, g.epoch = uint16(at.Die), at.Core, uint32(onCore/r.resident), 0
	g.followed = g.round < coreRounds && r.follows(g.number)
	at.Scratch = mem.PrivateBase + space.Addr(slot*r.cores()+g.number%r.cores())*space.Addr(need.Waves*need.ScratchBytes)
	g.Group.Start(id, at)

	inner := g.Group.Waves()
	g.waves, g.outward, g.running = slices.Grow(g.waves[:0], len(inner))[:len(inner)], g.outward[:0], len(inner)
	for i := range inner {
		w := &g.waves[i]
		*w = wave{Wave: inner[i], group: g, simd: (int(slot)*len(inner) + i) % r.shape.simds, path: w.path[:0], next: ^uint32(0)}
		g.outward = append(g.outward, w)
	}
}

func (g *group) Waves() []isa.Wave { return g.outward }

// end keeps the group's paths if it is sampled, or the die's longest so far.
func (g *group) end() {
	r, paths := g.recorder, groupPaths{number: g.number}
	for i := range g.waves {
		paths.length = max(paths.length, 1+g.waves[i].insts+waitWeight*uint64(g.waves[i].epoch))
		paths.insts += g.waves[i].insts
	}
	isSample, isLongest := slices.Contains(r.chosen, g.number), paths.length > r.longest.length
	if !isSample && !isLongest {
		return
	}
	for i := range g.waves {
		paths.waves = append(paths.waves, slices.Clone(g.waves[i].path))
	}
	if isSample {
		r.samples = append(r.samples, paths)
	}
	if isLongest {
		r.longest = paths
	}
}

type wave struct {
	isa.Wave
	group *group
	simd  int
	insts uint64
	epoch uint32
	// loading is set if it has loaded since its epoch began, and met if it has just left a barrier.
	loading, met bool
	path         []sketch.Run
	// next is the instruction that would lengthen the last run, and full is set once none may.
	next uint32
	full bool
}

func (w *wave) Run(now isa.Clock, _ *isa.Trace, budget int) (int, isa.Stop) {
	g := w.group
	r := g.recorder
	r.trace.Ops, r.segments, r.op = r.trace.Ops[:0], r.segments[:0], 0
	executed, stop := w.Wave.Run(now, &r.trace, budget)
	if w.met {
		w.epoch = max(w.epoch, g.epoch)
	}
	w.note(r, r.trace.Ops)
	w.insts += uint64(executed)
	if w.met = stop == isa.StopBarrier; w.met {
		g.epoch = max(g.epoch, w.epoch)
	}
	if stop == isa.StopDone {
		if g.running--; g.running == 0 {
			g.end()
		}
	}
	return executed, stop
}

// note counts a burst.
func (w *wave) note(r *recorder, ops []isa.Op) {
	counts, roles, segments := r.work.Insts, r.kernel.roles, r.segments
	for i := range ops {
		op := &ops[i]
		counts[op.Inst].Executions++
		counts[op.Inst].Lanes += uint64(op.Lanes)
		role := roles[op.Inst]
		if role == 0 {
			continue
		}
		if role&awaits != 0 && w.loading {
			w.epoch, w.loading = w.epoch+1, false
		}
		if role&priced != 0 {
			p := &r.prices[op.Inst]
			p.cacheCycles += uint64(op.CacheCycles)
			p.bankCycles += uint64(op.BankCycles)
			p.bytes += uint64(op.Bytes)
			if op.Segments > 0 {
				w.noteAccess(r, op.Inst, segments[:op.Segments])
				segments = segments[op.Segments:]
			}
		} else if role&sleeps != 0 {
			r.prices[op.Inst].slept += uint64(op.Sleep())
		}
	}
	if w.full = w.full || w.insts >= pathInsts || len(w.path) >= pathRuns; !w.full {
		w.lengthen(ops)
	}
}

func (w *wave) lengthen(ops []isa.Op) {
	for len(ops) > 0 {
		start, count := ops[0].Inst, uint32(1)
		for int(count) < len(ops) && ops[count].Inst == start+count {
			count++
		}
		if start != w.next {
			w.path = append(w.path, sketch.Run{First: start})
		}
		w.path[len(w.path)-1].Count += count
		w.next, ops = start+count, ops[count:]
	}
}

func (w *wave) noteAccess(r *recorder, inst uint32, segments []isa.Segment) {
	g, in, addr := w.group, &r.kernel.code[inst], coalesce.Segment(segments[0]).Addr()
	p, reachesMemory := r.shape.pathOf(in)
	if !reachesMemory {
		r.prices[inst].constant = addr
		return
	}
	w.loading = w.loading || in.Action == isa.Load || in.Action == isa.AtomicReturn
	a := access{round: g.round, epoch: w.epoch, site: r.kernel.sites[inst] + min(g.round, 1), count: 1, cache: r.die}
	counts := &r.sites[a.site]
	counts.ops++
	counts.requests += uint64(len(segments))
	counts.private = counts.private || mem.IsPrivate(addr)
	for _, segment := range segments {
		a.segment = coalesce.Segment(segment)
		counts.sectors += uint64(bits.OnesCount8(uint8(a.segment.Sectors())))
		if r.log.add(&a); in.Action == isa.Atomic || in.Action == isa.AtomicReturn {
			r.noteAtomic(&a, counts)
		}
	}
	if !g.followed {
		return
	}
	a.cache = uint16((g.unit/r.shape.paths[p].sharedBy*int(numPaths) + int(p)) * r.shape.simds)
	if p == readOnlyPath {
		a.cache += uint16(w.simd)
	}
	for i, segment := range segments {
		a.segment, a.opens = coalesce.Segment(segment), i == 0
		r.near.add(&a)
	}
}

func (r *recorder) noteAtomic(a *access, counts *siteCounts) {
	var p mem.Packet
	a.segment.Unpack(&p)
	counts.repeats += uint64(p.Repeats)
	line := uint64(p.Addr()) / uint64(r.shape.l2Line)
	r.atomics[line*0x9e3779b97f4a7c15>>56] += 1 + uint32(p.Repeats)
}
