// Package sweep tests the guarantees of lockstep sweep on real processes, a real
// full disk and a real Slurm.
package sweep
