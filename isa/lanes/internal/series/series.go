// Package series holds the Taylor coefficients that the portable functions of
// package lanes and their generated forms must share. Highest powers come first.
// Each series is good to about 2^-36 in its range, far below a float32's last bit.
package series

import "math"

const (
	ln2  = math.Ln2
	ln2p = ln2 * ln2 * ln2
	turn = 2 * math.Pi
	sq   = turn * turn
)

// Exp2 gives 2^x, for |x| ≤ 1/2.
var Exp2 = []float64{
	ln2p * ln2p * ln2p / 362880, ln2p * ln2p * ln2 * ln2 / 40320, ln2p * ln2p * ln2 / 5040,
	ln2p * ln2p / 720, ln2p * ln2 * ln2 / 120, ln2p * ln2 / 24, ln2p / 6, ln2 * ln2 / 2, ln2, 1,
}

// Log2 gives log2(x)/s in powers of s², where s is (x-1)/(x+1) and √½ ≤ x < √2.
var Log2 = []float64{2 / ln2 / 13, 2 / ln2 / 11, 2 / ln2 / 9, 2 / ln2 / 7, 2 / ln2 / 5, 2 / ln2 / 3, 2 / ln2}

// Sin gives sin(2πx)/x in powers of x², for |x| ≤ 1/4.
var Sin = []float64{
	-turn * sq * sq * sq * sq * sq * sq * sq / 1307674368000, turn * sq * sq * sq * sq * sq * sq / 6227020800,
	-turn * sq * sq * sq * sq * sq / 39916800, turn * sq * sq * sq * sq / 362880,
	-turn * sq * sq * sq / 5040, turn * sq * sq / 120, -turn * sq / 6, turn,
}
