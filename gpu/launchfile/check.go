package launchfile

import (
	"context"
	"fmt"

	"github.com/lockstep/lockstep/gpu"
)

// Check does what Run does before its first launch, and reports why Run would
// refuse the file on such a device.
func (f *File) Check(ctx context.Context, device *gpu.Device) error {
	if _, _, err := f.prepare(ctx, device); err != nil {
		return fmt.Errorf("%s: %w", f.path, err)
	}
	return nil
}

// SaveNothing makes Run leave out the saving of buffers.
func (f *File) SaveNothing() {
	for _, b := range f.buffers {
		b.save = ""
	}
}
