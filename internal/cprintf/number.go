package cprintf

import (
	"math"
	"strconv"
	"strings"
)

func (c *conversion) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case c.has('+'):
		return "+"
	case c.has(' '):
		return " "
	}
	return ""
}

// cased raises text to upper case if the verb is.
func (c *conversion) cased(text string) string {
	if c.verb < 'a' {
		return strings.ToUpper(text)
	}
	return text
}

// unusedBits is how many of an integer argument's 64 bits its type lacks.
func (c *conversion) unusedBits() int {
	switch {
	case c.verb == 'p':
		return 0
	case c.size == "hh":
		return 56
	case c.size == "h":
		return 48
	case c.size == "" || c.size == "hl":
		return 32
	}
	return 0
}

func (c *conversion) integer(bits uint64) string {
	unused := c.unusedBits()
	value, base, prefix := bits<<unused>>unused, 10, ""
	switch c.verb {
	case 'd', 'i':
		signed := int64(bits) << unused >> unused
		if prefix = c.sign(signed < 0); signed < 0 {
			value = uint64(-signed)
		}
	case 'o':
		base = 8
	case 'x', 'X':
		if base = 16; c.has('#') && value != 0 {
			prefix = "0x"
		}
	case 'p':
		if value == 0 {
			return c.pad("", "(nil)", false)
		}
		base, prefix = 16, c.sign(false)+"0x"
	}
	digits := strconv.FormatUint(value, base)
	if value == 0 && c.precision == 0 {
		digits = ""
	}
	digits = strings.Repeat("0", max(c.precision-len(digits), 0)) + digits
	if c.verb == 'o' && c.has('#') && !strings.HasPrefix(digits, "0") {
		digits = "0" + digits
	}
	return c.cased(c.pad(prefix, digits, c.precision < 0))
}

// floatIn reads a half, a float or a double.
func floatIn(arg []byte) float64 {
	bits := word(arg)
	switch len(arg) {
	case 2:
		// Put in a double's fields, a half differs only in its exponent's bias.
		widened := bits>>15<<63 | bits&0x7fff<<42
		if bits&0x7c00 == 0x7c00 {
			return math.Float64frombits(widened | 0x7ff<<52)
		}
		return math.Float64frombits(widened) * 0x1p1008
	case 4:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

func (c *conversion) float(x float64) string {
	prefix := c.sign(math.Signbit(x))
	switch x = math.Abs(x); {
	case math.IsNaN(x):
		return c.cased(c.pad(prefix, "nan", false))
	case math.IsInf(x, 0):
		return c.cased(c.pad(prefix, "inf", false))
	}
	precision := c.precision
	if precision < 0 {
		precision = 6
	}
	var mantissa, exponent string
	switch c.verb {
	case 'f', 'F':
		mantissa = strconv.FormatFloat(x, 'f', precision, 64)
	case 'e', 'E':
		mantissa, exponent = scientific(x, precision)
	case 'g', 'G':
		mantissa, exponent = c.general(x, max(precision, 1))
	default:
		mantissa, exponent = hexadecimal(x, c.precision)
		prefix += "0x"
	}
	if c.has('#') && !strings.Contains(mantissa, ".") {
		mantissa += "."
	}
	return c.cased(c.pad(prefix, mantissa+exponent, true))
}

func scientific(x float64, precision int) (mantissa, exponent string) {
	mantissa, exponent, _ = strings.Cut(strconv.FormatFloat(x, 'e', precision, 64), "e")
	return mantissa, "e" + exponent
}

func (c *conversion) general(x float64, digits int) (mantissa, exponent string) {
	mantissa, exponent = scientific(x, digits-1)
	if power, _ := strconv.Atoi(exponent[1:]); power >= -4 && power < digits {
		mantissa, exponent = strconv.FormatFloat(x, 'f', digits-1-power, 64), ""
	}
	if !c.has('#') {
		mantissa = trimFraction(mantissa)
	}
	return mantissa, exponent
}

func trimFraction(mantissa string) string {
	if !strings.Contains(mantissa, ".") {
		return mantissa
	}
	return strings.TrimSuffix(strings.TrimRight(mantissa, "0"), ".")
}

// hexadecimal differs from Go's form in that it never renormalises: a subnormal
// begins with 0, and a number that rounds up may begin with 2.
func hexadecimal(x float64, precision int) (mantissa, exponent string) {
	const fractionDigits = 13
	_, power := math.Frexp(x)
	if power = max(power-1, -1022); x == 0 {
		power = 0
	}
	kept := fractionDigits
	if precision >= 0 {
		kept = min(precision, kept)
	}
	digits := strconv.FormatUint(uint64(math.RoundToEven(math.Ldexp(x, 4*kept-power))), 16)
	digits = strings.Repeat("0", kept+1-len(digits)) + digits
	mantissa = strings.TrimSuffix(digits[:1]+"."+digits[1:]+strings.Repeat("0", max(precision-kept, 0)), ".")
	if precision < 0 {
		mantissa = trimFraction(mantissa)
	}
	if power < 0 {
		return mantissa, "p" + strconv.Itoa(power)
	}
	return mantissa, "p+" + strconv.Itoa(power)
}
