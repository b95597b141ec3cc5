// Package model tests the timing model as a whole, with real kernels: against
// published measurements of the hardware, and against its own invariants.
package model

//go:generate go run ../../internal/hipbuild gfx942 testdata/micro.hip testdata/micro.hsaco
//go:generate go run ../../internal/hipbuild gfx942 testdata/racy.hip testdata/racy.hsaco
