package toolchain

import (
	"context"
	"fmt"
)

// The programs of NVIDIA's CUDA toolkit, which are looked for in PATH.
const (
	NVCC      = "nvcc"
	PTXAS     = "ptxas"
	CUObjdump = "cuobjdump"
	NVDisasm  = "nvdisasm"
)

// AssemblePTX makes a cubin for a target such as "sm_80".
func AssemblePTX(ctx context.Context, ptx []byte, target string) ([]byte, error) {
	return build(ctx, map[string][]byte{"kernel.ptx": ptx}, []string{PTXAS, "-arch=" + target, "kernel.ptx", "-o", output})
}

func isCUDATool(program string) bool {
	return program == NVCC || program == PTXAS || program == CUObjdump || program == NVDisasm
}

func missingCUDATool(program string) error {
	return fmt.Errorf("%s is %w; it comes with NVIDIA's CUDA toolkit, whose bin folder must be in PATH", program, ErrMissing)
}
