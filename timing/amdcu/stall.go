package amdcu

// Stall is what a wave spends a cycle on. docs/counters.md defines each.
type Stall uint8

// The reasons. Every cycle of a wave's life has exactly one.
const (
	Issue Stall = iota
	Launch
	Fetch
	Branch
	VectorMemory
	ScalarMemory
	SharedMemory
	Barrier
	Sleep
	VectorPipe
	TranscendentalPipe
	DoublePipe
	MatrixPipe
	ScalarPipe
	MemoryQueue
	SharedQueue
	NumStalls
)

var stallNames = [NumStalls]string{
	"issue", "launch", "instruction_fetch", "branch", "vector_memory", "scalar_memory", "shared_memory", "barrier", "sleep",
	"vector_pipe", "transcendental_pipe", "double_pipe", "matrix_pipe", "scalar_pipe", "memory_queue", "shared_queue",
}

func (s Stall) String() string { return stallNames[s] }

// InstCounts is what one static instruction did on one die.
type InstCounts struct {
	Executions, Lanes uint64
	// Stalls is in wave cycles.
	Stalls [NumStalls]uint64
}

// Counts is the activity of one die's compute units. docs/counters.md defines each.
type Counts struct {
	Groups     uint64 `counter:"groups"`
	Waves      uint64 `counter:"waves"`
	WaveCycles uint64 `counter:"wave_cycles"`
	// Requests counts the packets sent down the vector path, and so on.
	VectorRequests uint64 `counter:"vector_requests"`
	ScalarRequests uint64 `counter:"scalar_requests"`
	FetchRequests  uint64 `counter:"fetch_requests"`
}

// SharedCounts is the activity of one die's scratchpads.
type SharedCounts struct {
	Bytes          uint64 `counter:"bytes"`
	BankCycles     uint64 `counter:"bank_cycles"`
	ConflictCycles uint64 `counter:"conflict_cycles"`
}
