package report

import (
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/gpu"
)

// A precision is a kind of arithmetic that has a peak rate of its own.
type precision string

const (
	fp16   precision = "FP16"
	fp32   precision = "FP32"
	fp64   precision = "FP64"
	matrix precision = "Matrix"
)

// operations returns the additions and multiplications that an instruction does:
// in each active lane or, for a matrix instruction, in the whole wave.
func operations(in *gpu.Instruction) (precision, float64) {
	name := mnemonic(in)
	switch {
	case in.Unit == "matrix" && strings.HasPrefix(name, "v_"):
		return matrix, amdMatrixOperations(name, in.Text)
	case in.Unit == "matrix":
		return matrix, nvidiaMatrixOperations(name)
	case strings.HasPrefix(name, "v_"):
		return amdOperations(name)
	}
	switch name, _, _ = strings.Cut(name, "."); strings.TrimSuffix(strings.TrimSuffix(name, "32I"), "_") {
	case "FADD", "FMUL":
		return fp32, 1
	case "FFMA":
		return fp32, 2
	case "DADD", "DMUL":
		return fp64, 1
	case "DFMA":
		return fp64, 2
	case "HADD2", "HMUL2":
		return fp16, 2
	case "HFMA2":
		// The compiler sets registers to constants with 0 × 0 + c.
		if !strings.Contains(in.Text, "RZ, RZ") {
			return fp16, 4
		}
	}
	return "", 0
}

// amdOperations reads a name such as v_pk_fma_f32.
func amdOperations(name string) (precision, float64) {
	name, packed := strings.CutPrefix(strings.TrimPrefix(name, "v_"), "pk_")
	var count float64
	switch verb, _, _ := strings.Cut(name, "_"); verb {
	case "add", "sub", "subrev", "mul":
		count = 1
	case "fma", "fmac", "fmaak", "fmamk", "mad", "mac", "madak", "madmk":
		count = 2
	case "dot2", "dot2c":
		count = 4
	}
	if packed {
		count *= 2
	}
	switch {
	case strings.Contains(name, "_f16"):
		return fp16, count
	case strings.Contains(name, "_f32"):
		return fp32, count
	case strings.Contains(name, "_f64"):
		return fp64, count
	}
	return "", 0
}

// leadingNumber reads the digits at the start of text, and gives 0 if there are none.
func leadingNumber(text string) float64 {
	n, _ := strconv.ParseUint(text[:len(text)-len(strings.TrimLeft(text, "0123456789"))], 10, 16)
	return float64(n)
}

// amdMatrixOperations takes K from a name such as v_mfma_f32_16x16x4f32. Not every
// name says how many blocks there are, but the registers of the result do.
func amdMatrixOperations(name, text string) float64 {
	const lanes = 64
	sizes := strings.SplitN(name, "x", 3)
	_, registers, _ := strings.Cut(text, "[")
	_, last, _ := strings.Cut(registers, ":")
	results := max(leadingNumber(last)-leadingNumber(registers)+1, 0) * lanes
	if strings.HasPrefix(name, "v_mfma_f64") {
		results /= 2
	}
	return 2 * results * leadingNumber(sizes[len(sizes)-1])
}

// nvidiaMatrixOperations reads a shape such as 16816, 884 or 64x8x16.
func nvidiaMatrixOperations(name string) float64 {
	const groupWarps = 4
	for shape := range strings.SplitSeq(name, ".") {
		if sizes := strings.Split(shape, "x"); len(sizes) == 3 {
			count := 2 * leadingNumber(sizes[0]) * leadingNumber(sizes[1]) * leadingNumber(sizes[2])
			if strings.Contains(name, "GMMA") {
				count /= groupWarps
			}
			return count
		} else if k, ok := strings.CutPrefix(shape, "168"); ok {
			return 2 * 16 * 8 * leadingNumber(k)
		} else if k, ok := strings.CutPrefix(shape, "88"); ok {
			return 2 * 8 * 8 * leadingNumber(k)
		}
	}
	return 0
}
