package main

import (
	"testing"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/samples"
)

// firstLaunch runs a sample on the GPU in mine.toml, with some keys changed.
func firstLaunch(t *testing.T, name string, size int, settings ...string) gpu.LaunchResult {
	must := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	config, err := configs.Load("mine.toml")
	must(err)
	must(config.Override(settings...))
	device, err := gpu.New(config, gpu.Options{})
	must(err)
	sample, err := samples.Find(name)
	must(err)
	must(sample.Run(t.Context(), device, size))
	return device.Result().Kernels[0]
}

// The ring has 20 lines for each set of 16 ways. After the first of 25.6 laps,
// the best that a policy can do is to hit on about 15 of them.
func TestBimodalKeepsPartOfARing(t *testing.T) {
	lru, _ := firstLaunch(t, "lab-caches", 160, "l1.replacement=lru").Counters.Get("l1.read_hits")
	bimodal, _ := firstLaunch(t, "lab-caches", 160).Counters.Get("l1.read_hits")
	if lru != 0 || bimodal < 4096*7/10 {
		t.Errorf("of 4096 loads, %d hit with lru and %d with bimodal", lru, bimodal)
	}
}

// Of two teams with equal work, one ends half way, so 12 of the 16 waves are there on average.
func TestTeamsEndOneAfterTheOther(t *testing.T) {
	if waves := firstLaunch(t, "lab-divergence", 4096).Occupancy.AchievedWaves; waves < 11.5 || waves > 12.5 {
		t.Errorf("%.1f waves on average", waves)
	}
}
