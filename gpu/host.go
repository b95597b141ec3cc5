package gpu

import (
	"time"

	"github.com/lockstep/lockstep/isa/lanes"
)

// Host is what a simulation cost. It differs from run to run.
type Host struct {
	// CPUSeconds and WallSeconds are the process's, since the device was built.
	CPUSeconds  float64 `json:"cpu_seconds"`
	WallSeconds float64 `json:"wall_seconds"`
	// LaunchSeconds is the part of WallSeconds spent running kernels.
	LaunchSeconds float64 `json:"launch_seconds"`
	// PeakRSSBytes is the most memory that the process has had resident.
	PeakRSSBytes uint64 `json:"peak_rss_bytes,omitzero"`
	// SIMD names the host's vector instructions that the lanes ran on.
	SIMD string `json:"simd"`
}

// A meter measures the host's costs.
type meter struct {
	start     time.Time
	cpuBefore time.Duration
	launching time.Duration
}

func startMeter() meter {
	cpu, _ := processUsage()
	return meter{start: time.Now(), cpuBefore: cpu}
}

func (m *meter) read() Host {
	cpu, peak := processUsage()
	simd, _ := lanes.Path() // New has reported its error
	return Host{
		SIMD:          simd,
		CPUSeconds:    (cpu - m.cpuBefore).Seconds(),
		WallSeconds:   time.Since(m.start).Seconds(),
		LaunchSeconds: m.launching.Seconds(),
		PeakRSSBytes:  peak,
	}
}
