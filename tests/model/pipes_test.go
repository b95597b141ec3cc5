package model

import (
	"testing"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/testconfig"
)

// The rates are AMD's own figures for a CDNA 3 compute unit; the LDS latency is a measurement.
func TestPipes(t *testing.T) {
	// With the oldest first, the last wave would finish alone and show its loop's overhead.
	device := must(gpu.New(testconfig.MI300X(t, "cu.scheduler=round-robin"), gpu.Options{}))(t)
	b := &bench{t, device, must(device.LoadFile("testdata/pipes.hsaco"))(t)}
	cycles := func(kernel string, waves int) float64 {
		run := func(turns int) float64 { return float64(b.launch(kernel, shape(1, 64*waves), turns).Cycles) }
		return slope(run, 32, 32) / float64(32*waves)
	}
	for kernel, c := range map[string]struct{ each, perCycle float64 }{
		"fma32":        {2 * 64, 128},
		"fma32_packed": {4 * 64, 256},
		"fma64":        {2 * 64, 128},
		"exp32":        {64, 16},
		"matrix16":     {2 * 16 * 16 * 16, 2048},
		"matrix32":     {2 * 16 * 16 * 4, 256},
		"lds_read":     {256, 128},
	} {
		within(t, kernel+", operations or bytes a cycle", c.each/cycles(kernel, 16), c.perCycle, 0.03)
	}
	within(t, "an LDS read and its wait, cycles", cycles("lds_wait", 1), 52, 0.03)
}
