// Package tests runs the lockstep command as its users do. Each file in
// testdata/scripts is one test. The binaries in testdata/kernels and ../examples
// are committed, and go generate rebuilds them with LLVM 22 and CUDA 12.9.
package tests

//go:generate go run ../internal/hipbuild gfx942 ../examples/saxpy.hip ../examples/saxpy.hsaco
//go:generate go run ../internal/hipbuild gfx942 testdata/kernels/good.hip testdata/kernels/good.hsaco
//go:generate go run ../internal/hipbuild gfx942 testdata/kernels/bad.hip testdata/kernels/bad.hsaco
//go:generate go run ../internal/hipbuild gfx90a ../examples/saxpy.hip testdata/kernels/gfx90a.hsaco
//go:generate go run ../internal/hipbuild gfx942 ../examples/saxpy.hip testdata/kernels/saxpy.bundle --offload-arch=gfx90a --gpu-bundle-output --offload-compress
//go:generate go run ../internal/hipbuild sm_80 ../examples/saxpy.hip ../examples/saxpy.cubin
//go:generate go run ../internal/hipbuild sm_35 testdata/kernels/nvidia.cu testdata/kernels/sm_35.cubin
//go:generate go run ../internal/hipbuild sm_80 testdata/kernels/nvidia.cu testdata/kernels/sm_80.cubin
//go:generate go run ../internal/hipbuild sm_90 testdata/kernels/nvidia.cu testdata/kernels/sm_90.cubin
//go:generate clang-22 -x cl -cl-std=CL2.0 -O2 -nogpulib -fno-ident -cl-kernel-arg-info -target amdgcn-amd-amdhsa -mcpu=gfx942 testdata/kernels/local.cl -o testdata/kernels/local.hsaco
//go:generate clang-22 -target amdgcn-amd-amdhsa -mcpu=gfx942 testdata/kernels/bare.s -o testdata/kernels/bare.hsaco
