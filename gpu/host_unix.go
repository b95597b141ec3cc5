//go:build unix

package gpu

import (
	"runtime"
	"syscall"
	"time"
)

func processUsage() (cpu time.Duration, peakBytes uint64) {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for bad arguments
	peakBytes = uint64(usage.Maxrss)
	if runtime.GOOS != "darwin" {
		peakBytes *= 1024
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), peakBytes
}
