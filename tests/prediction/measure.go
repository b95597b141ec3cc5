package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/samples"
)

// totals sums a run's launches.
type totals struct {
	Cycles   gpu.Cycles
	Counters map[string]uint64
}

func totalsOf(r *gpu.Result) totals {
	t := totals{Counters: map[string]uint64{}}
	for _, k := range r.Kernels {
		t.Cycles += k.Cycles
		for name, count := range k.Counters.All() {
			t.Counters[name] += count
		}
	}
	return t
}

// hitRate is in percent, and not a number if the level had no read.
func (t totals) hitRate(level string) float64 {
	hits := t.Counters[level+".read_hits"]
	return 100 * float64(hits) / float64(hits+t.Counters[level+".read_misses"])
}

// comparison is one sample at one size on one GPU.
type comparison struct {
	half   string
	config *configs.Config
	sample samples.Sample
	size   int

	timed, predicted totals
	// slowdown is predict mode's time in the launches over functional mode's, and
	// runSlowdown the same for the processor time of the whole run.
	slowdown, runSlowdown float64
	pointSeconds          float64
}

func (c *comparison) name() string {
	return fmt.Sprintf("%s-%d-%s", c.sample.Name, c.size, c.config.Name)
}

func (c *comparison) run(ctx context.Context, options gpu.Options) (*gpu.Result, error) {
	runtime.GC()
	options.Threads = 1
	device, err := gpu.New(c.config, options)
	if err != nil {
		return nil, err
	}
	err = c.sample.Run(ctx, device, c.size)
	return device.Result(), err
}

func (c *comparison) measure(ctx context.Context, s *study) error {
	predicted, err := c.run(ctx, gpu.Options{Mode: gpu.Predict, KeepProfiles: true})
	if err != nil {
		return err
	}
	c.predicted = totalsOf(predicted)
	if s.cost && c.size == c.sample.DefaultSize {
		if err := c.measureCost(ctx, predicted); err != nil {
			return err
		}
	}
	return c.time(ctx, s.keep)
}

// time runs timing mode, unless a folder has its result.
func (c *comparison) time(ctx context.Context, keep string) error {
	config, err := json.Marshal(c.config)
	if err != nil {
		return err
	}
	digest := sha256.Sum256(config)
	path := filepath.Join(keep, fmt.Sprintf("%s-%x.json", c.name(), digest[:6]))
	if kept, err := os.ReadFile(path); keep != "" && err == nil {
		return json.Unmarshal(kept, &c.timed)
	}
	result, err := c.run(ctx, gpu.Options{})
	if err != nil {
		return err
	}
	if c.timed = totalsOf(result); keep == "" {
		return nil
	}
	text, err := json.Marshal(c.timed)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(keep, 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o666)
}

// repeats is how many runs each cost is the least of.
const repeats = 3

func (c *comparison) measureCost(ctx context.Context, profiled *gpu.Result) error {
	inf := math.Inf(1)
	launches, whole := [2]float64{inf, inf}, [2]float64{inf, inf}
	c.pointSeconds = inf
	for range repeats {
		for i, mode := range []gpu.Mode{gpu.Functional, gpu.Predict} {
			r, err := c.run(ctx, gpu.Options{Mode: mode})
			if err != nil {
				return err
			}
			launches[i], whole[i] = min(launches[i], r.Host.LaunchSeconds), min(whole[i], r.Host.CPUSeconds)
		}
		r, err := profiled.PredictOn(c.config)
		if err != nil {
			return err
		}
		c.pointSeconds = min(c.pointSeconds, r.Host.WallSeconds)
	}
	c.slowdown, c.runSlowdown = launches[1]/launches[0], whole[1]/whole[0]
	return nil
}
