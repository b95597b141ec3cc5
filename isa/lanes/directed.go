package lanes

// Directed holds the operations that round in one direction.
type Directed struct {
	// FMA32 and FMA64 are [Float.NegatingFMA]. That of float32 is canonical.
	FMA32, FMA64 Op
	// The others convert to float32.
	FromI32, FromU32, FromF64 Op
}

// Toward holds the operations of each [Rounding].
var Toward = [...]Directed{
	NearestEven: {CanonicalNegatingFMA, F64.NegatingFMA, F32.FromI32, F32.FromU32, F64ToF32},
	Up:          newDirected("Up", Up),
	Down:        newDirected("Down", Down),
	TowardZero:  newDirected("TowardZero", TowardZero),
}

func newDirected(name string, r Rounding) Directed {
	round := func(a float64) uint32 { return uint32(Single.Round(a, r)) }
	fma32 := roundedFMA[float32](r)
	return Directed{
		FMA32:   define("FMA32"+name, negating(func(a, b, c float32) float32 { return canonical(fma32(a, b, c)) })),
		FMA64:   define("FMA64"+name, negating(roundedFMA[float64](r))),
		FromI32: define("FromI32"+name, Map1(func(a int32) uint32 { return round(float64(a)) })),
		FromU32: define("FromU32"+name, Map1(func(a uint32) uint32 { return round(float64(a)) })),
		FromF64: define("FromF64"+name, Map1(round)),
	}
}

func roundedFMA[T float](r Rounding) func(a, b, c T) T {
	return func(a, b, c T) T { return fromBits[T](formatOf[T]().FMA(widen(a), widen(b), widen(c), 0, r)) }
}
