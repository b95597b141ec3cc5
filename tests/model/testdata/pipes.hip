// Each kernel makes turns times 32 of one instruction, to show the rate of its pipe.

#define KERNEL(name, instruction)                                              \
  extern "C" __global__ __launch_bounds__(1024) void name(int turns) {         \
    __shared__ int lds[4096];                                                  \
    asm volatile("v_lshlrev_b32 v20, 2, %0" ::"v"(threadIdx.x), "v"(lds)       \
                 : "v20", "v39");                                              \
    for (int i = 0; i < turns; i++) asm volatile(".rept 32\n" instruction "\n.endr" ::: "v20", "v39"); \
  }

KERNEL(fma32, "v_fma_f32 v22, v23, v24, v25")
KERNEL(fma32_packed, "v_pk_fma_f32 v[22:23], v[24:25], v[26:27], v[28:29]")
KERNEL(fma64, "v_fma_f64 v[22:23], v[24:25], v[26:27], v[28:29]")
KERNEL(exp32, "v_exp_f32 v22, v23")
KERNEL(matrix16, "v_mfma_f32_16x16x16_f16 v[32:35], v[24:25], v[26:27], v[32:35]")
KERNEL(matrix32, "v_mfma_f32_16x16x4_f32 v[32:35], v24, v26, v[32:35]")
KERNEL(lds_read, "ds_read_b32 v22, v20")
KERNEL(lds_wait, "ds_read_b32 v22, v20\ns_waitcnt lgkmcnt(0)")
