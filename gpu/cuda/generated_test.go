package cuda_test

import (
	"testing"

	"github.com/lockstep/lockstep/gpu/cuda"
	"github.com/lockstep/lockstep/gpu/runtime/runtest"
)

func TestForwardersAreUpToDate(t *testing.T) {
	described := cuda.Forwarders()
	runtest.CheckForwarders(t, cuda.Runtime, described["libcudart.so"], "libcudart.so.12", "libcudart.so.13", "libcudart.so.11.0", "libcudart.so")
	runtest.CheckForwarders(t, cuda.Driver, described["libcuda.so"], "libcuda.so.1", "libcuda.so")
}

func TestManualListsTheCalls(t *testing.T) {
	described := cuda.Forwarders()
	runtest.CheckManual(t, "../../docs/cuda.md", "Calls of the runtime", cuda.Runtime, described["libcudart.so"])
	runtest.CheckManual(t, "../../docs/cuda.md", "Calls of the driver", cuda.Driver, described["libcuda.so"])
}
