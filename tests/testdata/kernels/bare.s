// A kernel with no metadata: bare(int value, int *out) stores value in *out.
.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
.text
.globl bare
.p2align 8
.type bare,@function
bare:
  s_load_dword s2, s[0:1], 0
  s_load_dwordx2 s[4:5], s[0:1], 8
  s_waitcnt lgkmcnt(0)
  v_mov_b32 v0, 0
  v_mov_b32 v1, s2
  global_store_dword v0, v1, s[4:5]
  s_endpgm

.rodata
.p2align 6
.amdhsa_kernel bare
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_kernarg_size 16
  .amdhsa_next_free_vgpr 4
  .amdhsa_next_free_sgpr 8
  .amdhsa_accum_offset 4
.end_amdhsa_kernel
