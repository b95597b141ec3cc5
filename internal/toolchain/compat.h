// What the HIP 5.2 headers, which Debian 12 packages, need in order to work with
// a current clang and current device libraries. It is included before every file.
#pragma once
#ifdef __HIP__
#pragma clang system_header

// The compiler used to define this. Every GPU that Lockstep models has 64 lanes.
#ifndef __AMDGCN_WAVEFRONT_SIZE
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif

#include <hip/hip_version.h>
#if HIP_VERSION_MAJOR == 5 && HIP_VERSION_MINOR <= 2
#include <hip/amd_detail/device_library_decls.h>

// The device libraries used to define this. The builtin takes only constants.
#define LOCKSTEP_FENCE(name)                                                               \
  switch (order) {                                                                         \
  case __memory_order_relaxed: return;                                                     \
  case __memory_order_acquire: return __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, name);      \
  case __memory_order_release: return __builtin_amdgcn_fence(__ATOMIC_RELEASE, name);      \
  default: return __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, name);                          \
  }
extern "C" __device__ inline __attribute__((always_inline)) void
__atomic_work_item_fence(__cl_mem_fence_flags, __memory_order order, __memory_scope scope) {
  if (scope == __memory_scope_work_group) LOCKSTEP_FENCE("workgroup")
  if (scope == __memory_scope_device) LOCKSTEP_FENCE("agent")
  LOCKSTEP_FENCE("")
}
#undef LOCKSTEP_FENCE

// hip_fp16.h calls these, but declares them only for old compilers.
__device__ inline _Float16 __llvm_amdgcn_rcp_f16(_Float16 x) { return __builtin_amdgcn_rcph(x); }
#define __llvm_amdgcn_rcp_2f16(pair) __half2{hrcp(__low2half(pair)), hrcp(__high2half(pair))}

// The headers' atomicInc and atomicDec name intrinsics that LLVM has dropped.
// enable_if makes these the better overloads.
__device__ inline unsigned atomicInc(unsigned *p, unsigned limit) __attribute__((enable_if(true, ""))) {
  return __builtin_amdgcn_atomic_inc32(p, limit, __ATOMIC_RELAXED, "agent");
}
__device__ inline unsigned atomicDec(unsigned *p, unsigned limit) __attribute__((enable_if(true, ""))) {
  return __builtin_amdgcn_atomic_dec32(p, limit, __ATOMIC_RELAXED, "agent");
}

#endif // HIP 5.2
#endif // __HIP__
