package samples

import "github.com/lockstep/lockstep/gpu"

// The samples in this file compute each output from a window of the input.
// Inputs and weights are positive, so a relative tolerance bounds the rounding.

func fir(j *job, n int) error {
	const taps = 16
	in, weights := tabulate(n, noiseA.unit), tabulate(taps, noiseB.unit)
	out := zeros[float32](j, n)
	j.launchEach("fir", n, upload(j, in), upload(j, weights), out, n, taps)
	return check(j, "out", out, roundings(taps), func(i int) (sum float64) {
		for tap, weight := range weights[:min(taps, i+1)] {
			sum += float64(weight) * float64(in[i-tap])
		}
		return sum
	})
}

func stencil(j *job, n int) error {
	const width, height = 64, 16
	const centre, edge, corner float32 = 0.4, 0.1, 0.05
	in := tabulate((n+2)*(n+2), noiseA.unit)
	out := zeros[float32](j, n*n)
	j.launch("stencil", gpu.Dim{cover(n, width), cover(n, height)}, gpu.Dim{width, 1}, upload(j, in), out, n, centre, edge, corner)
	mask := []float32{corner, edge, corner, edge, centre, edge, corner, edge, corner}
	return check(j, "out", out, roundings(len(mask)), filtered(in, mask, n, 3))
}

func conv2d(j *job, n int) error {
	const maskSide, width, height = 5, 64, 4
	in, mask := tabulate((n+maskSide-1)*(n+maskSide-1), noiseA.unit), tabulate(maskSide*maskSide, noiseB.unit)
	out := zeros[float32](j, n*n)
	j.launch("conv2d", gpu.Dim{cover(n, width), cover(n, height)}, gpu.Dim{width, height}, upload(j, in), upload(j, mask), out, n)
	return check(j, "out", out, roundings(len(mask)), filtered(in, mask, n, maskSide))
}

// filtered gives the n x n image that a square mask makes of a larger one.
func filtered(in, mask []float32, n, maskSide int) func(i int) float64 {
	stride := n + maskSide - 1
	return byRows(n, func(y int, sums []float64) {
		for k, weight := range mask {
			for x, pixel := range in[(y+k/maskSide)*stride+k%maskSide:][:len(sums)] {
				sums[x] += float64(weight) * float64(pixel)
			}
		}
	})
}

// byRows gives the elements of a matrix in turn, from a function that adds one
// whole row into zeros.
func byRows(width int, compute func(y int, row []float64)) func(i int) float64 {
	row, end := make([]float64, width), 0
	return func(i int) float64 {
		if i == end {
			clear(row)
			compute(i/width, row)
			end += width
		}
		return row[i-(end-width)]
	}
}
