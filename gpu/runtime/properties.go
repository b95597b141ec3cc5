package runtime

import "github.com/lockstep/lockstep/isa/lanes"

// Properties describes one device: the GPU, or one of its partitions.
type Properties struct {
	Name, Target string
	// Ordinal is the device's number, out of Devices.
	Ordinal, Devices int
	ClockKHz         int
	ComputeUnits     int
	WaveSize         int
	MaxBlock         int
	// ThreadsPerUnit, BlocksPerUnit, RegistersPerUnit and SharedBytes are what one
	// compute unit holds; a register is one thread's.
	ThreadsPerUnit, BlocksPerUnit, RegistersPerUnit, SharedBytes int
	L2Bytes                                                      int
	MemoryBytes                                                  uint64
	// Twice MemoryClockKHz, times BusBits, is the peak bandwidth.
	MemoryClockKHz, BusBits int
}

const (
	maxBlock = 1024
	// channelBits is the width of an HBM channel. A config gives only its rate.
	channelBits = 64
)

// Devices returns the number of devices.
func (r *Runtime) Devices() int { return r.device.Partitions() }

// CheckDevice reports whether there is a device of that number.
func (r *Runtime) CheckDevice(device int) error {
	if device < 0 || device >= r.Devices() {
		return ErrDevice
	}
	return nil
}

// Properties describes a device.
func (r *Runtime) Properties(device int) (Properties, error) {
	c, devices := r.device.Config(), r.Devices()
	return Properties{
		Name: c.Name, Target: c.Target, Ordinal: device, Devices: devices, ClockKHz: int(c.Clock / 1e3),
		ComputeUnits: c.Compute.Dies * c.Compute.Units / devices, WaveSize: lanes.Count, MaxBlock: maxBlock,
		ThreadsPerUnit: c.CU.SIMDs * c.CU.Waves * lanes.Count, BlocksPerUnit: c.CU.SIMDs * c.CU.Waves,
		RegistersPerUnit: c.CU.SIMDs * c.CU.VectorRegisters * lanes.Count, SharedBytes: int(c.Shared.Size),
		L2Bytes: int(c.L2.Size), MemoryBytes: r.capacity(),
		MemoryClockKHz: int(c.DRAM.Rate.BytesPerCycle(c.Clock) * float64(c.Clock) / (2 * channelBits / 8) / 1e3), BusBits: c.DRAM.Channels * channelBits,
	}, r.CheckDevice(device)
}

// capacity is the memory of one device. Partitions divide it evenly.
func (r *Runtime) capacity() uint64 { return uint64(r.device.Config().DRAM.Size) / uint64(r.Devices()) }
