package gpu

import (
	"syscall"
	"time"
)

// processUsage leaves the peak memory unmeasured.
func processUsage() (cpu time.Duration, peakBytes uint64) {
	var created, exited, kernel, user syscall.Filetime
	self, _ := syscall.GetCurrentProcess() // neither call fails for the process itself
	_ = syscall.GetProcessTimes(self, &created, &exited, &kernel, &user)
	for _, t := range []syscall.Filetime{kernel, user} {
		cpu += (time.Duration(t.HighDateTime)<<32 | time.Duration(t.LowDateTime)) * 100
	}
	return cpu, 0
}
