package cubin

// The tests' binaries are committed, and come from CUDA 12.9.

//go:generate nvcc -cubin -arch=sm_80 testdata/kernels.cu -o testdata/sm_80.cubin
//go:generate nvcc -cubin -arch=sm_90 testdata/kernels.cu -o testdata/sm_90.cubin
//go:generate nvcc -fatbin -gencode arch=compute_80,code=[sm_80,compute_80] -gencode arch=compute_90,code=sm_90 -no-compress testdata/kernels.cu -o testdata/plain.fatbin
//go:generate nvcc -fatbin -gencode arch=compute_80,code=[sm_80,compute_80] -gencode arch=compute_90,code=sm_90 -Xfatbin -compress-all testdata/kernels.cu -o testdata/lz4.fatbin
//go:generate nvcc -fatbin -gencode arch=compute_80,code=[sm_80,compute_80] -gencode arch=compute_90,code=sm_90 --compress-mode=size testdata/kernels.cu -o testdata/zstd.fatbin
//go:generate nvcc -fatbin -gencode arch=compute_80,code=compute_80 testdata/kernels.cu -o testdata/ptx.fatbin
//go:generate nvcc -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90 --compress-mode=size -cudart shared -Xlinker -s testdata/kernels.cu testdata/main.cu -o testdata/program
