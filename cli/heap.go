package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// headroom is how much garbage may gather before it is collected.
const headroom = 64 << 20

// paceCollector makes the collector's headroom a fixed size, unless GOGC is set.
// Go's default is a share of the live heap: with gigabytes of device buffers it
// would let as much garbage gather, and with none it would collect needlessly.
func paceCollector() {
	if _, set := os.LookupEnv("GOGC"); set {
		return
	}
	// Go treats any heap as at least this large.
	const leastHeap = 4 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	var adjust func(bytes uint64)
	adjust = func(bytes uint64) {
		debug.SetGCPercent(int(max(1, 100*headroom/max(bytes, leastHeap))))
		// The next collection finds this object dead.
		runtime.AddCleanup(new(*byte), func(struct{}) {
			metrics.Read(live)
			adjust(live[0].Value.Uint64())
		}, struct{}{})
	}
	adjust(0)
}
