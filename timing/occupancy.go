package timing

import (
	"fmt"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/isa"
)

// fit is how much of a launch a compute unit holds.
type fit struct {
	// wavesPerSIMD and groups are the hardware's limits.
	wavesPerSIMD, groups int
	// occupancy also takes the size of the grid into account.
	occupancy Occupancy
}

// Fits reports why a compute unit cannot hold even one workgroup, if that is so.
func Fits(c *configs.Config, need isa.Resources) error {
	_, err := fitOf(c, need, isa.Dim{1, 1, 1})
	return err
}

func fitOf(c *configs.Config, need isa.Resources, grid isa.Dim) (fit, error) {
	cu := &c.CU
	f := fit{wavesPerSIMD: cu.Waves}
	limiter := "wave_slots"
	limit := func(value *int, most int, name string) {
		if most < *value {
			*value, limiter = most, name
		}
	}
	limit(&f.wavesPerSIMD, cu.VectorRegisters/max(need.VectorRegisters, 1), "vector_registers")
	limit(&f.wavesPerSIMD, cu.ScalarRegisters/max(need.ScalarRegisters, 1), "scalar_registers")
	f.groups = f.wavesPerSIMD * cu.SIMDs / need.Waves
	if f.groups == 0 {
		return f, fmt.Errorf("a workgroup of %d waves, each with %d vector and %d scalar registers, does not fit a compute unit, which has room for %d such waves (limited by %s); use a smaller block",
			need.Waves, need.VectorRegisters, need.ScalarRegisters, f.wavesPerSIMD*cu.SIMDs, limiter)
	}
	if need.Waves > 1 {
		limit(&f.groups, cu.Barriers, "barriers")
	}
	if granules := ceilDiv(uint64(need.SharedBytes), uint64(c.Shared.Granule)); granules > 0 {
		limit(&f.groups, int(uint64(c.Shared.Size/c.Shared.Granule)/granules), "shared_memory")
	}
	if f.groups == 0 {
		return f, fmt.Errorf("a workgroup needs %d bytes of shared memory, and shared.size is %v; ask for less", need.SharedBytes, c.Shared.Size)
	}

	groups := f.groups
	onOneDie := ceilDiv(grid.Count(), uint64(c.Compute.Dies))
	limit(&groups, int(min(ceilDiv(onOneDie, uint64(c.Compute.Units)), uint64(groups))), "grid")
	f.occupancy = Occupancy{Groups: groups, Waves: groups * need.Waves, Slots: cu.Waves * cu.SIMDs, Limiter: limiter}
	return f, nil
}

func ceilDiv(a, b uint64) uint64 { return a/b + min(a%b, 1) }
