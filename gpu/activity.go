package gpu

// MaxActivities bounds the launches that have an [Activity]: so many of the first
// timed launches and, after those, the first of each of so many more kernels.
const MaxActivities = 200

// Activity is how a launch's work was spread over time and over the GPU.
type Activity struct {
	// The series divide time into intervals of Interval cycles, the first of which
	// begins Start cycles into the launch. Before that the launch is on its way
	// to the GPU, and after the last its completion is on the way back.
	Start    Cycles `json:"start"`
	Interval Cycles `json:"interval"`
	// Series has up to 128 counts, one for each interval, under each of these names:
	// "instructions", as they issue; "wave_cycles", which divided by Interval is
	// the mean number of resident waves; and the bytes read and written in each of
	// "l1", "read_only", "l2", "mall" and "dram" that the GPU has.
	Series map[string][]uint64 `json:"series"`

	// UnitGroups and UnitWaveCycles have the workgroups that each compute unit
	// ran, and the sum of their waves' lifetimes, numbered as for [Trace].
	UnitGroups     []uint64 `json:"unit_groups"`
	UnitWaveCycles []uint64 `json:"unit_wave_cycles"`
	// L2Bytes and DRAMBytes have the bytes read and written in each channel.
	L2Bytes   []uint64 `json:"l2_bytes"`
	DRAMBytes []uint64 `json:"dram_bytes,omitzero"`
}
