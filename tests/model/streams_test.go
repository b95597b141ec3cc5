package model

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/testconfig"
)

// queueReread queues blocks that each keep a compute unit's L1 busy.
func (b *bench) queueReread(s *gpu.Stream, blocks int) {
	data := must(gpu.Alloc[float32](b.device, "data", 4096))(b.t)
	must(0, s.Launch(must(b.module.Kernel("reread"))(b.t), shape(blocks, 512), data, data, 1024, 256))(b.t)
}

func (b *bench) sync() *gpu.Result {
	b.t.Helper()
	must(0, b.device.Sync(b.t.Context()))(b.t)
	return b.device.Result()
}

func TestStreamsShareComputeUnits(t *testing.T) {
	elapsed := func(settings string, streams, launches int) float64 {
		b := newBench(t, "compute.dies=1 compute.units=4", settings)
		for range streams {
			s := b.device.NewStream(0)
			for range launches {
				b.queueReread(s, 1)
			}
		}
		result := b.sync()
		checkAccounts(t, fmt.Sprint(streams, " streams"), result)
		return result.ElapsedNS
	}
	alone := elapsed("", 1, 1)
	for _, c := range []struct {
		why, settings     string
		streams, launches int
		want              float64
	}{
		{"one stream is serial", "", 1, 4, 4},
		{"four streams take a compute unit each", "", 4, 1, 1},
		{"two queues run two at a time", "dispatch.queues=2", 4, 1, 2},
		{"two compute units are shared by four", "compute.units=2", 4, 1, 2},
	} {
		if got := elapsed(c.settings, c.streams, c.launches) / alone; got < 0.85*c.want || got > 1.05*c.want {
			t.Errorf("%s: %.2f times as long as one launch, want %g", c.why, got, c.want)
		}
	}
}

func TestOverlappingLaunchesBalanceAndIgnoreThreads(t *testing.T) {
	for seed := range uint64(20) {
		run := func(options gpu.Options) *gpu.Result {
			random := rand.New(rand.NewPCG(seed, 2))
			device := must(gpu.New(testconfig.MI300X(t, testconfig.RandomMemory(random, configs.GCN), testconfig.RandomCore(random, configs.GCN)), options))(t)
			b := &bench{t, device, must(device.LoadFile("testdata/micro.hsaco"))(t)}
			x := must(gpu.Alloc[float64](device, "x", 4096))(t)
			streams := []*gpu.Stream{device.NewStream(0), device.NewStream(0), device.NewStream(0)}
			for range 12 {
				s, geometry := streams[random.IntN(3)], shape(1+random.IntN(16), 64<<random.IntN(3))
				geometry.Shared = random.IntN(40_000)
				must(0, s.Launch(must(b.module.Kernel("stream_scale"))(t), geometry, x, x.Slice(random.IntN(100), 4096), 3900))(t)
				if random.IntN(4) == 0 {
					streams[random.IntN(3)].Wait(s.Record())
				}
			}
			result := b.sync()
			result.Host, result.Config = gpu.Host{}, nil
			return result
		}
		want := run(gpu.Options{Threads: 1, Window: 1})
		checkAccounts(t, fmt.Sprint("seed ", seed), want)
		if diff := cmp.Diff(want, run(gpu.Options{Threads: 2}), sameCounts); diff != "" {
			t.Errorf("seed %d: %s", seed, diff)
		}
	}
}

func TestCopiesAndEvents(t *testing.T) {
	b := newBench(t, "copy.host_latency=100 copy.host_rate=10B/cycle copy.device_latency=20 copy.device_rate=100B/cycle")
	one, two := b.device.NewStream(0), b.device.NewStream(0)
	var order []string
	queue := func(s *gpu.Stream, name string, kind gpu.CopyKind) *gpu.Event {
		s.Copy(kind, 1000, func() error { order = append(order, name); return nil })
		return s.Record()
	}
	up := queue(one, "up", gpu.HostToDevice)
	down := queue(two, "down", gpu.DeviceToHost)
	behind := queue(two, "behind", gpu.HostToDevice)
	one.Wait(behind)
	within, fill, instant := queue(one, "within", gpu.DeviceToDevice), queue(one, "fill", gpu.Fill), queue(one, "instant", gpu.Instant)

	if must(0, up.Sync(t.Context()))(t); behind.Done() || b.device.Queued() == 0 {
		t.Error("syncing on one event ran everything")
	}
	late := b.device.NewStream(0).Record()
	b.sync()
	var times []gpu.Cycles
	for _, e := range []*gpu.Event{up, down, behind, within, fill, instant, late} {
		times = append(times, e.Time())
	}
	if diff := cmp.Diff([]gpu.Cycles{200, 200, 400, 440, 470, 470, 200}, times); diff != "" {
		t.Error(diff)
	}
	if got := strings.Join(order, " "); got != "up down behind within fill instant" {
		t.Errorf("data moved in the order %s", got)
	}
}

func TestEventsBracketALaunchThatACopyOverlaps(t *testing.T) {
	cycles := func(copies int) gpu.Cycles {
		b := newBench(t, "copy.device_latency=333")
		s, other := b.device.NewStream(0), b.device.NewStream(0)
		start := s.Record()
		b.queueReread(s, 2)
		end := s.Record()
		for range copies {
			other.Copy(gpu.Fill, 0, func() error { return nil })
		}
		if launch := b.sync().Kernels[0]; end.Time()-start.Time() != launch.Cycles {
			t.Errorf("events are %d cycles apart around a launch of %d", end.Time()-start.Time(), launch.Cycles)
		}
		return end.Time()
	}
	if alone, beside := cycles(0), cycles(200); alone != beside {
		t.Errorf("the launch took %d cycles alone and %d beside copies", alone, beside)
	}
}

func TestASpinThatAnotherStreamEndsIsNoHang(t *testing.T) {
	for _, mode := range modes {
		for _, byCopy := range []bool{false, true} {
			device := must(gpu.New(testconfig.MI300X(t, "copy.host_latency=1ms scalar.latency=1 l1.latency=1 l2.read_scope=system"), gpu.Options{Mode: mode}))(t)
			module := must(device.LoadFile("testdata/racy.hsaco"))(t)
			flag, out := must(gpu.Alloc[uint32](device, "flag", 1))(t), must(gpu.Alloc[uint32](device, "out", 1))(t)
			waiter, setter := device.NewStream(0), device.NewStream(0)
			must(0, waiter.Launch(must(module.Kernel("await"))(t), shape(16, 64), flag, out))(t)
			if byCopy {
				setter.Copy(gpu.HostToDevice, 4, func() error { return flag.Fill(7) })
			} else {
				must(0, setter.Launch(must(module.Kernel("signal"))(t), shape(1, 1), flag, out))(t)
			}
			if err := device.Sync(t.Context()); err != nil || must(out.Download())(t)[0] != 7 {
				t.Errorf("%s, by a copy %v: %v", mode, byCopy, err)
			}
		}
	}
}

func TestChosenLaunchesAreTimed(t *testing.T) {
	for list, want := range map[string]string{
		"2":                    "-T--",
		" 1 , 3- ":             "T-TT",
		"2-3":                  "-TT-",
		"stream_init":          "T-T-",
		"empty,1":              "TT-T",
		"5":                    "launch 5 was chosen for timing, but there were 4 launches",
		"emty":                 `did you mean "empty"`,
		"a<int, 3>,1":          `kernel "a<int, 3>" was chosen`,
		"0":                    "they count from 1",
		"3-2":                  "not a launch or a range",
		"1 2":                  "not a launch or a range",
		"-2":                   "not a launch or a range",
		"1,,2":                 "an empty entry",
		"99999999999999999999": "not a launch or a range",
	} {
		selection, err := gpu.ParseSelection(list)
		got := ""
		if err == nil {
			device := must(gpu.Open("mi300x", gpu.Options{Timed: selection}))(t)
			b := &bench{t, device, must(device.LoadFile("testdata/micro.hsaco"))(t)}
			for range 2 {
				x := must(gpu.Alloc[float64](device, "x", 64))(t)
				for _, launch := range []gpu.LaunchResult{b.launch("stream_init", shape(1, 64), x, x, 64), b.launch("empty", shape(1, 64))} {
					got += map[bool]string{false: "-", true: "T"}[launch.Timed && launch.Cycles > 0]
				}
				if must(x.Download())(t)[63] != 0.5 {
					t.Errorf("%q: a launch was not executed", list)
				}
			}
			err = device.CheckSelection()
		}
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", list, got, want)
		}
	}
}

func TestPartitionModes(t *testing.T) {
	const nodes, cpx, nps4 = 2048, "partition.compute=cpx", "partition.memory=nps4"
	mall := func(settings ...string) float64 {
		return slope(newBench(t, settings...).chaser(32<<20, nodes), 0, nodes)
	}
	spx := mall()
	within(t, "MALL latency in CPX against SPX", mall(cpx)/spx, 1, 0.001)
	within(t, "MALL latency in NPS1 against NPS4", spx/mall(cpx, nps4), 1.42, 0.05)

	b := newBench(t, cpx, nps4)
	for device := range b.device.Partitions() {
		b.queueReread(b.device.NewStream(device), 38)
	}
	result := b.sync()
	checkAccounts(t, "CPX", result)
	for i, launch := range result.Kernels {
		hops, _ := launch.Counters.Get("fabric.hop_bytes")
		if launch.Device != i || launch.Occupancy.Groups != 1 || hops != 0 || launch.TimeNS < 0.95*result.ElapsedNS {
			t.Errorf("launch %d ran on device %d for %g of %g ns, and %d bytes left its I/O die", i, launch.Device, launch.TimeNS, result.ElapsedNS, hops)
		}
	}
	if len(result.Kernels) != 8 {
		t.Errorf("%d devices, want 8", len(result.Kernels))
	}
}

func TestCooperativeLaunchesTakeTurns(t *testing.T) {
	device := must(gpu.New(testconfig.MI300X(t, "compute.dies=2 compute.units=1"), gpu.Options{}))(t)
	kernel := must(must(device.LoadFile("testdata/racy.hsaco"))(t).Kernel("cooperate"))(t)
	for range 2 {
		geometry := shape(20, 128)
		geometry.Cooperative = true
		cells, out := must(gpu.Alloc[uint32](device, "cells", 1024))(t), must(gpu.Alloc[uint32](device, "out", 20*128))(t)
		must(0, device.NewStream(0).Launch(kernel, geometry, cells, out))(t)
	}
	must(0, device.Sync(t.Context()))(t)
	if launches := device.Result().Kernels; launches[1].StartNS != launches[0].TimeNS {
		t.Errorf("the second began at %g ns, and the first took %g", launches[1].StartNS, launches[0].TimeNS)
	}
}
