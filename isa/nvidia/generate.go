package nvidia

//go:generate go run ../../cmd/lockstep cc -arch=sm_35 -cubin testdata/basics.cu -o testdata/basics_sm_35.cubin
//go:generate nvcc -arch=sm_80 -cubin testdata/basics.cu -o testdata/basics_sm_80.cubin
//go:generate nvcc -arch=sm_90 -cubin testdata/basics.cu -o testdata/basics_sm_90.cubin
