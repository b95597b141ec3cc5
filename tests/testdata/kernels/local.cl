// OpenCL's metadata names the arguments and their types.
kernel void rotate(global float *x, local float *staged, float add) {
  uint i = __builtin_amdgcn_workitem_id_x();
  staged[i] = x[i];
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
  __builtin_amdgcn_s_barrier();
  x[i] = staged[(i + 1) % 4] + add;
}
