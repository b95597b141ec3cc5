package gpu

import (
	"fmt"
	"math"

	"github.com/lockstep/lockstep/isa"
)

var axes = [3]string{"x", "y", "z"}

// Dim is a size in x and, optionally, y and z.
type Dim []int

// Geometry is the shape of a launch.
type Geometry struct {
	// Grid counts blocks (workgroups), and Block the threads (work-items) of each.
	Grid, Block Dim
	// Shared is the dynamic shared memory (LDS) of each block, in bytes.
	Shared int
	// Cooperative lets the kernel synchronise its whole grid, all of which must
	// then be resident at once.
	Cooperative bool
}

// expand checks each size on its own, and adds the missing axes.
func (d Dim) expand(what string) (isa.Dim, error) {
	full := isa.Dim{1, 1, 1}
	if len(d) < 1 || len(d) > len(full) {
		return full, fmt.Errorf("%s has %d sizes; give one, two or three", what, len(d))
	}
	for axis, size := range d {
		if size < 1 || uint64(size) > math.MaxUint32 {
			return full, fmt.Errorf("%s has size %d in %s; sizes run from 1 to %d", what, size, axes[axis], uint32(math.MaxUint32))
		}
		full[axis] = uint32(size)
	}
	return full, nil
}
