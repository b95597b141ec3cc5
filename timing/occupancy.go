package timing

import (
	"fmt"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/isa"
)

// OccupancyOf returns how many workgroups of a grid a compute unit holds, or why
// it cannot hold even one.
func OccupancyOf(c *configs.Config, need isa.Resources, groups uint64) (Occupancy, error) {
	cu := &c.CU
	f := Occupancy{Slots: cu.Waves * cu.SIMDs, Limiter: "wave_slots"}
	wavesPerSIMD := cu.Waves
	limit := func(value *int, most int, name string) {
		if most < *value {
			*value, f.Limiter = most, name
		}
	}
	limit(&wavesPerSIMD, cu.VectorRegisters/max(need.VectorRegisters, 1), "vector_registers")
	if need.ScalarRegisters > 0 {
		limit(&wavesPerSIMD, cu.ScalarRegisters/need.ScalarRegisters, "scalar_registers")
	}
	f.Groups = wavesPerSIMD * cu.SIMDs / need.Waves
	if f.Groups == 0 {
		return f, fmt.Errorf("a workgroup of %d waves, each with %d vector and %d scalar registers, does not fit a compute unit, which has room for %d such waves (limited by %s); use a smaller block",
			need.Waves, need.VectorRegisters, need.ScalarRegisters, wavesPerSIMD*cu.SIMDs, f.Limiter)
	}
	if need.Waves > 1 {
		limit(&f.Groups, cu.Barriers, "barriers")
	}
	if granules := ceilDiv(uint64(need.SharedBytes), uint64(c.Shared.Granule)); granules > 0 {
		limit(&f.Groups, int(uint64(c.Shared.Size/c.Shared.Granule)/granules), "shared_memory")
	}
	if f.Groups == 0 {
		return f, fmt.Errorf("a workgroup needs %d bytes of shared memory, and shared.size is %v; ask for less", need.SharedBytes, c.Shared.Size)
	}

	onOneDie := ceilDiv(groups, uint64(c.Compute.Dies/c.Devices()))
	limit(&f.Groups, int(min(ceilDiv(onOneDie, uint64(c.Compute.Units)), uint64(f.Groups))), "grid")
	f.Waves = f.Groups * need.Waves
	return f, nil
}

func ceilDiv(a, b uint64) uint64 { return a/b + min(a%b, 1) }
