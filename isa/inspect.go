package isa

// Inspector is a [Wave] whose state a debugger can read between bursts.
type Inspector interface {
	// Values returns a copy of the registers, by their names in disassembly.
	Values() []Value
	// Paths returns the lanes that execute the next instruction and, where each
	// thread has its own course, then those that have been set aside.
	Paths() []Path
	// PrivateMemory returns a copy of a lane's private memory, and its first address.
	PrivateMemory(lane int) (first uint32, data []byte)
}

// Value is the content of a register.
type Value struct {
	Name string
	// Lanes has a word for each lane of a vector register. Any other has Bits.
	Lanes []uint32
	Bits  uint64
	// Mask is set if Bits has one for each lane.
	Mask bool
}

// Path is some lanes of a wave, and the instruction at which they go on.
type Path struct {
	Lanes uint64
	Inst  uint32
}
