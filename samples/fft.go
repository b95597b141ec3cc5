package samples

import (
	"math"

	"gonum.org/v1/gonum/dsp/fourier"
)

// fft transforms n complex points, each two floats.
func fft(j *job, n int) error {
	in, out := fill(j, 2*n, noiseA.signed), zeros[float32](j, 2*n)
	// One point is its own transform, and takes no launch.
	for span := 1; span < n; span *= 2 {
		j.launchEach("fft", n/2, in, out, n/2, span)
		in, out = out, in
	}
	if !j.alive() {
		return j.err
	}

	want := fourier.CoefficientsRadix2(tabulate(n, func(i int) complex128 {
		return complex(float64(noiseA.signed(2*i)), float64(noiseA.signed(2*i+1)))
	}))
	// Outputs have a magnitude of about √n. Each pass adds the error of the
	// hardware's sine and cosine, which is larger than its rounding.
	const sineError = 0x1p-20
	allow := tolerance{absolute: math.Log2(float64(n)) * sineError * math.Sqrt(float64(n))}
	return check(j, "out", in, allow, func(i int) float64 {
		if i%2 == 0 {
			return real(want[i/2])
		}
		return imag(want[i/2])
	})
}
