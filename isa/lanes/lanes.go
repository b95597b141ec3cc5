// Package lanes is arithmetic on the 64 lanes of a wave, under an execution
// mask. It knows no vendor.
package lanes

// Count is the number of lanes in a register.
const Count = 64

// Vec is one register: 32 bits for each lane.
type Vec [Count]uint32

// All is the mask that enables every lane. Bit i of a mask belongs to lane i.
const All = ^uint64(0)
