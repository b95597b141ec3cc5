package hip_test

import (
	"testing"

	"github.com/lockstep/lockstep/gpu/hip"
	"github.com/lockstep/lockstep/gpu/runtime/runtest"
)

func TestForwardersAreUpToDate(t *testing.T) {
	runtest.CheckForwarders(t, hip.Interface, hip.Forwarder(), "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so")
}

func TestManualListsTheCalls(t *testing.T) {
	runtest.CheckManual(t, "../../docs/hip.md", "Calls", hip.Interface, hip.Forwarder())
}
