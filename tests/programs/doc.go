// Package programs tests what needs a HIP or CUDA compiler: source files, whole
// programs, and the host's services to kernels.
package programs
