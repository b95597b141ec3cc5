package configs

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Bytes is a size, written "256B", "4MiB" or as a bare integer. KB, MB and the
// like are refused, since data sheets mean powers of 1024 by them and the
// standard means powers of 1000.
type Bytes uint64

// Hertz is a frequency, written "2.1GHz" or "2100MHz".
type Hertz float64

// Time is a duration, either in core cycles ("4cycles" or a bare integer) or in
// real time ("47.1ns", "1us"). Only the second keeps its length when the clock
// changes.
type Time struct {
	amount float64 // nanoseconds if real, otherwise cycles
	real   bool
}

// Rate is a bandwidth, either per core cycle ("64B/cycle") or per second
// ("1350GB/s"). Only the second stays the same when the clock changes.
type Rate struct {
	amount float64 // bytes
	real   bool    // per second, not per cycle
}

// Cycles returns the duration in cycles of clock.
func (t Time) Cycles(clock Hertz) float64 {
	if t.real {
		return t.amount * float64(clock) / 1e9
	}
	return t.amount
}

// BytesPerCycle returns the bandwidth in bytes for each cycle of clock.
func (r Rate) BytesPerCycle(clock Hertz) float64 {
	if r.real {
		return r.amount / float64(clock)
	}
	return r.amount
}

// A unit is worth 10^tens × 2^twos of its quantity's base unit. Powers of ten
// are applied to the decimal text, so that "2.1GHz" and "2100MHz" are equal.
type unit struct {
	name       string
	tens, twos int
}

var (
	binaryUnits  = []unit{{"B", 0, 0}, {"KiB", 0, 10}, {"MiB", 0, 20}, {"GiB", 0, 30}, {"TiB", 0, 40}}
	decimalUnits = []unit{{"B", 0, 0}, {"kB", 3, 0}, {"MB", 6, 0}, {"GB", 9, 0}, {"TB", 12, 0}}
	hertzUnits   = []unit{{"Hz", 0, 0}, {"kHz", 3, 0}, {"MHz", 6, 0}, {"GHz", 9, 0}}
	timeUnits    = []unit{{"ps", -3, 0}, {"ns", 0, 0}, {"us", 3, 0}, {"ms", 6, 0}, {"s", 9, 0}}
	cycleUnits   = []unit{{"cycles", 0, 0}, {"cycle", 0, 0}, {"", 0, 0}}
)

// split divides a quantity into its number and its unit.
func split(text string) (number, name string) {
	text = strings.TrimSpace(text)
	name = strings.TrimLeft(text, "0123456789._")
	return text[:len(text)-len(name)], strings.TrimSpace(name)
}

// measure reads a quantity in one of units, and returns it in the base unit.
func measure(text string, units []unit) (amount float64, ok bool) {
	number, name := split(text)
	for _, u := range units {
		// A lower-case b is a bit.
		if strings.EqualFold(u.name, name) && !strings.HasSuffix(name, "b") {
			amount, err := strconv.ParseFloat(number+"e"+strconv.Itoa(u.tens), 64)
			amount = math.Ldexp(amount, u.twos)
			return amount, err == nil && amount < 1<<63
		}
	}
	return 0, false
}

// spell writes amount in the largest of units in which it is at least 1 and
// reads back exactly.
func spell(amount float64, units []unit) string {
	var best string
	for _, u := range units {
		if u.tens == 0 && u.twos == 0 {
			best = strconv.FormatFloat(amount, 'f', -1, 64) + u.name
		}
	}
	for _, u := range units {
		scaled := math.Ldexp(amount, -u.twos) / math.Pow10(u.tens)
		text := strconv.FormatFloat(scaled, 'g', 6, 64) + u.name
		if back, ok := measure(text, units); ok && back == amount && scaled >= 1 {
			best = text
		}
	}
	return best
}

// refuseAmbiguous explains why a size in KB, M and the like is not accepted.
func refuseAmbiguous(text, per string) error {
	number, name := split(text)
	prefix := strings.TrimSuffix(strings.ToUpper(name), "B")
	if len(prefix) != 1 || !strings.ContainsAny(prefix, "KMGT") {
		return nil
	}
	decimal, ok := measure(number+prefix+"B", decimalUnits)
	if !ok {
		return nil
	}
	return fmt.Errorf("%q is ambiguous: write \"%s%siB%s\" for powers of 1024, as data sheets mean it, or \"%.0fB%s\"",
		text+per, number, prefix, per, decimal, per)
}

// UnmarshalText reads a size.
func (b *Bytes) UnmarshalText(text []byte) error {
	s := string(text)
	if err := refuseAmbiguous(s, ""); err != nil {
		return err
	}
	spelt := s
	if _, name := split(s); name == "" {
		spelt += "B"
	}
	amount, ok := measure(spelt, binaryUnits)
	if !ok || amount != math.Trunc(amount) {
		return fmt.Errorf("%q is not a size: write a whole number of bytes, in B, KiB, MiB, GiB or TiB", s)
	}
	*b = Bytes(amount)
	return nil
}

// UnmarshalText reads a frequency.
func (h *Hertz) UnmarshalText(text []byte) error {
	amount, ok := measure(string(text), hertzUnits)
	if !ok {
		return fmt.Errorf("%q is not a frequency: write it like \"2.1GHz\" or \"2100MHz\"", text)
	}
	*h = Hertz(amount)
	return nil
}

// UnmarshalText reads a duration.
func (t *Time) UnmarshalText(text []byte) error {
	// The micro sign and the Greek letter look alike, and both are in use.
	s := strings.ReplaceAll(strings.ReplaceAll(string(text), "\u00b5", "u"), "\u03bc", "u")
	if amount, ok := measure(s, cycleUnits); ok {
		*t = Time{amount: amount}
		return nil
	}
	amount, ok := measure(s, timeUnits)
	if !ok {
		return fmt.Errorf("%q is not a duration: write it like \"4cycles\", \"47.1ns\" or \"1us\"", text)
	}
	*t = Time{amount: amount, real: true}
	return nil
}

// UnmarshalText reads a bandwidth. Per second, GB is 10^9 bytes, as data sheets
// and the standard agree.
func (r *Rate) UnmarshalText(text []byte) error {
	size, per, _ := strings.Cut(string(text), "/")
	per = strings.ToLower(strings.TrimSpace(per))
	amount, ok := measure(size, binaryUnits)
	switch {
	case ok && (per == "cycle" || per == "s"):
	case per == "s":
		amount, ok = measure(size, decimalUnits)
	case per == "cycle":
		if err := refuseAmbiguous(size, "/cycle"); err != nil {
			return err
		}
	default:
		ok = false
	}
	if !ok {
		return fmt.Errorf("%q is not a bandwidth: write it in bytes, like \"64B/cycle\" or \"1350GB/s\"", text)
	}
	*r = Rate{amount: amount, real: per == "s"}
	return nil
}

func (b Bytes) String() string { return spell(float64(b), binaryUnits) }

func (h Hertz) String() string { return spell(float64(h), hertzUnits) }

func (t Time) String() string {
	if t.real {
		return spell(t.amount, timeUnits)
	}
	return strconv.FormatFloat(t.amount, 'f', -1, 64) + "cycles"
}

func (r Rate) String() string {
	if r.real {
		return spell(r.amount, decimalUnits) + "/s"
	}
	return spell(r.amount, binaryUnits) + "/cycle"
}

// MarshalText writes the size as UnmarshalText reads it.
func (b Bytes) MarshalText() ([]byte, error) { return []byte(b.String()), nil }

// MarshalText writes the frequency as UnmarshalText reads it.
func (h Hertz) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// MarshalText writes the duration as UnmarshalText reads it.
func (t Time) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// MarshalText writes the bandwidth as UnmarshalText reads it.
func (r Rate) MarshalText() ([]byte, error) { return []byte(r.String()), nil }
