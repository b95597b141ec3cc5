package timing_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/internal/testconfig"
	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/mem/space"
	"github.com/lockstep/lockstep/timing"
)

// plainSM is one sub-core with round figures, whose caches outlast a kernel.
const plainSM = `compute.dies=1 compute.units=1 compute.engines=1 cu.simds=1 cu.scheduler=oldest
	dispatch.launch_latency=100 dispatch.wave_interval=0 dispatch.wave_latency=4 instruction.read_rate=4KiB/cycle
	cu.vector_pass=2 cu.integer_pass=1 cu.multiply_pass=4 cu.transcendental_pass=8 cu.transcendental_latency=20 cu.memory_pass=4
	cu.operand_latency=10 cu.barrier_latency=16 cu.fence_latency=100 shared.latency=29 l1.latency=48 l1.persistent=true
	l1.read_scope=group tlb.l2_latency=0 tlb.walk_latency=0`

// warpScript is a script with a compiler's schedule.
type warpScript struct{ *script }

func newWarpScript(warps int, steps ...step) warpScript {
	s := newScript(1, warps, steps...)
	s.lanes = 32
	return warpScript{s}
}

func (s warpScript) Schedules() (all []isa.Schedule) {
	for _, st := range s.steps {
		all = append(all, st.schedule)
	}
	return all
}

func (s step) with(schedule isa.Schedule) step {
	s.schedule, s.Scope = schedule, max(s.Scope, isa.ScopeGroup)
	return s
}

func plainRunner(t *testing.T, preset, settings string) *runner {
	t.Helper()
	return runnerOf(t, testconfig.Preset(t, preset, plainSM, settings), timing.Options{})
}

func TestSMObeysTheSchedule(t *testing.T) {
	type S = isa.Schedule
	integer, float, sine := on(isa.UnitInteger), on(isa.UnitVector), on(isa.UnitTranscendental)
	load, store := access(isa.UnitVectorMemory, isa.Load, data, 4), access(isa.UnitVectorMemory, isa.Store, data, 4)
	shared := func(stride space.Addr) step { return access(isa.UnitShared, isa.Load, 0, stride).with(S{Write: 1}) }
	use, commit := integer.with(S{Wait: 1}), control(isa.Compute, 1).with(S{Write: 1, AfterLoads: true})
	even := [3]isa.Operand{{First: 0, Words: 1}, {First: 2, Words: 1}, {First: 4, Words: 1}}
	reused := even
	reused[0].Reuse, reused[1].Reuse = true, true

	for _, c := range []struct {
		name  string
		warps int
		steps []step
		want  string
	}{
		{"back to back", 1, times(4, integer), "selected=5"},
		{"stall counts", 1, times(4, integer.with(S{Stall: 6})), "selected=5 wait=20"},
		{"a yield gives up a cycle", 1, times(4, integer.with(S{Stall: 1, Yield: true})), "selected=5 wait=4"},
		{"a half-width pipe", 1, times(4, float), "math_pipe_throttle=3 selected=5"},
		{"two pipes overlap", 1, times(2, float, integer), "selected=5"},
		{"the scheduler stays with a warp", 2, times(4, integer), "not_selected=5 selected=10"},
		{"a transcendental's result", 1, []step{sine.with(S{Write: 1}), use}, "selected=3 short_scoreboard=19"},
		{"another scoreboard", 1, []step{sine.with(S{Write: 2}), use}, "selected=3"},
		{"its source", 1, []step{sine.with(S{Read: 1}), use}, "selected=3 short_scoreboard=9"},
		{"shared memory", 1, []step{shared(4), use}, "selected=3 short_scoreboard=29"},
		{"a broadcast", 1, []step{shared(0), use}, "selected=3 short_scoreboard=29"},
		{"a conflict of 32", 1, []step{shared(128), use}, "selected=3 short_scoreboard=60"},
		{"an L1 hit", 1, []step{load.with(S{Write: 1}), use}, "long_scoreboard=49 selected=3"},
		{"the address stage", 1, []step{load.with(S{}), load.with(S{Write: 1}), use}, "lg_throttle=3 long_scoreboard=49 selected=4"},
		{"the older of two groups of copies", 1, slices.Concat(times(2, load.with(S{Stall: 9}), commit), []step{integer.with(S{Drain: 1, Allowed: 1})}),
			"drain=8 long_scoreboard=30 selected=6 wait=16"},
		{"an exit does not wait for a store", 1, []step{store.with(S{})}, "selected=2"},
		{"three operands in one bank", 1, times(4, integer.with(S{Operands: even})), "dispatch_stall=6 selected=5"},
		{"two of them reused", 1, times(4, integer.with(S{Operands: reused})), "selected=5"},
		{"a barrier", 2, []step{control(isa.Barrier, 1)}, "barrier=31 not_selected=2 selected=4"},
	} {
		got := second(t, plainRunner(t, "a100", ""), newWarpScript(c.warps, c.steps...))
		if stalls(got.Stalls) != c.want {
			t.Errorf("%s: %s, want %s", c.name, stalls(got.Stalls), c.want)
		}
	}
}

func TestAFenceWaitsForStoresAndThenTheL2(t *testing.T) {
	fence := control(isa.WriteBack, 1)
	fence.Scope = isa.ScopeDevice
	store := access(isa.UnitVectorMemory, isa.Store, data, 4).with(isa.Schedule{})
	cycles := func(steps ...step) uint64 {
		return second(t, plainRunner(t, "a100", "l2.crossbar=50 l2.latency=20"), newWarpScript(1, steps...)).Stalls["membar"]
	}
	if alone, after := cycles(fence), cycles(store, fence); alone != 99 || after != alone+49+2*50+20 {
		t.Errorf("a fence takes %d cycles, and %d after a store", alone, after)
	}
}

func TestKeplerIssuesPairsAndKeepsItsOwnScoreboard(t *testing.T) {
	type S = isa.Schedule
	r1, r2 := []isa.Register{1}, []isa.Register{2}
	integer, load := on(isa.UnitInteger), access(isa.UnitVectorMemory, isa.Load, data, 4).with(S{Writes: r1})
	cached := load
	cached.ReadOnly = true
	for _, c := range []struct {
		name  string
		steps []step
		want  string
	}{
		{"pairs", times(4, integer.with(S{Dual: true}), integer), "selected=5"},
		{"a pair for one narrow pipe", []step{on(isa.UnitMultiply).with(S{Dual: true}), on(isa.UnitMultiply)}, "math_pipe_throttle=3 selected=3"},
		{"a loaded register", []step{load, integer.with(S{Reads: r1})}, "long_scoreboard=49 selected=3"},
		{"one that is overwritten", []step{load, integer.with(S{Writes: r1})}, "long_scoreboard=49 selected=3"},
		{"another", []step{load, integer.with(S{Reads: r2})}, "drain=47 selected=3"},
		{"the read-only cache", []step{cached, integer.with(S{Drain: isa.DrainReadOnly})}, "long_scoreboard=108 selected=3"},
	} {
		got := second(t, plainRunner(t, "k20x", "cu.vector_pass=0.5cycles cu.integer_pass=0.5cycles read_only.latency=100 read_only.persistent=true"), newWarpScript(1, c.steps...))
		if stalls(got.Stalls) != c.want {
			t.Errorf("%s: %s, want %s", c.name, stalls(got.Stalls), c.want)
		}
	}
}

func meet(only uint64, m isa.Meeting) step {
	return step{Inst: isa.Inst{Action: isa.Barrier, Passes: 1}, only: only, meeting: m}
}

func TestNamedBarriers(t *testing.T) {
	config := testconfig.Preset(t, "a100", plainSM)
	for _, newRunner := range []func() *runner{
		func() *runner { return runnerOf(t, config, timing.Options{}) },
		func() *runner {
			return &runner{Runner: timing.NewFunctional(config, space.New(1<<30), timing.Options{})}
		},
	} {
		// A producer arrives and ends, a consumer waits for it, and a third warp takes no part.
		handOver := newWarpScript(3, meet(1, isa.Meeting{Barrier: 3, Waves: 2, GoesOn: true}), meet(2, isa.Meeting{Barrier: 3, Waves: 2}))
		if got, err := run(t, newRunner(), handOver); err != nil || got.Instructions != 5 {
			t.Errorf("%d instructions: %v", got.Instructions, err)
		}
		_, err := run(t, newRunner(), newWarpScript(2, meet(1, isa.Meeting{Barrier: 1}), meet(2, isa.Meeting{Barrier: 2})))
		if _, hung := errors.AsType[*timing.Hang](err); !hung || !strings.Contains(err.Error(), "warp 1 of block (0, 0, 0): waiting at barrier 2, which 1 of 2") {
			t.Errorf("two warps at different barriers: %v", err)
		}
	}
}

func TestCarveout(t *testing.T) {
	const KiB = 1 << 10
	for _, c := range []struct {
		preset        string
		warps, shared int
		wish          isa.Carveout
		groups        int
		scratchpad    configs.Bytes
	}{
		{"a100", 8, KiB, isa.Carveout{}, 8, 8 * KiB},
		{"a100", 1, KiB, isa.Carveout{Chosen: true}, 32, 32 * KiB},
		{"a100", 8, 17 * KiB, isa.Carveout{}, 8, 164 * KiB},
		{"a100", 8, 17 * KiB, isa.Carveout{Chosen: true}, 1, 32 * KiB},
		{"a100", 8, 17 * KiB, isa.Carveout{Chosen: true, Percent: 50}, 5, 100 * KiB},
		{"h100", 8, 49 * KiB, isa.Carveout{}, 4, 228 * KiB},
		{"k20x", 1, 0, isa.Carveout{}, 16, 48 * KiB},
		{"k20x", 8, 4 * KiB, isa.Carveout{Chosen: true}, 4, 16 * KiB},
	} {
		need := isa.Resources{Waves: c.warps, VectorRegisters: 16, SharedBytes: c.shared, Carveout: c.wish}
		got, err := timing.OccupancyOf(testconfig.Preset(t, c.preset), need, 1<<20)
		if err != nil || got.Groups != c.groups || got.Scratchpad != c.scratchpad {
			t.Errorf("%+v: got %+v, %v", c, got, err)
		}
	}
}

// A footprint of 64 KiB fits what a small carve-out leaves of the L1, and not what the largest does.
func TestSharedMemoryIsCutFromTheL1(t *testing.T) {
	var sweep []step
	for i := range space.Addr(16) {
		sweep = append(sweep, access(isa.UnitVectorMemory, isa.Load, data+i<<12, 128).with(isa.Schedule{}))
	}
	for shared, want := range map[int]uint64{1 << 10: 0, 160 << 10: 512} {
		launch := newWarpScript(1, sweep...)
		launch.resources.SharedBytes = shared
		if got := second(t, plainRunner(t, "a100", ""), launch).Counters["l1.read_misses"]; got != want {
			t.Errorf("with %d bytes of shared memory: %d misses, want %d", shared, got, want)
		}
	}
}
