package mem

import (
	"math/bits"

	"github.com/lockstep/lockstep/mem/space"
	"github.com/lockstep/lockstep/sim"
)

// Shuffle permutes the numbers of the interleaved pieces of the address space,
// given how many channels there are. Piece n then belongs to channel
// n mod channels. A shuffle must be one to one, and move no piece far.
type Shuffle func(piece, channels uint64) uint64

// AddressMaps holds the shuffles that the map keys of a config can name.
var AddressMaps = sim.Registry[Shuffle]{
	"linear": func(piece, _ uint64) uint64 { return piece },
	"xor":    shuffleXOR,
	"mi300":  shuffleMI300,
}

// AddressMap spreads addresses over channels. The zero value has one channel.
type AddressMap struct {
	shuffle  Shuffle
	channels uint64
	shift    uint8
}

// NewAddressMap deals pieces of interleave bytes, a power of two, to channels.
func NewAddressMap(shuffle Shuffle, channels int, interleave uint64) AddressMap {
	return AddressMap{shuffle, uint64(channels), uint8(bits.TrailingZeros64(interleave))}
}

// Channels returns the number of channels.
func (m *AddressMap) Channels() int { return int(max(m.channels, 1)) }

// Channel returns the channel that holds addr.
func (m *AddressMap) Channel(addr space.Addr) uint16 {
	if m.channels <= 1 {
		return 0
	}
	_, channel := DivMod(m.shuffle(uint64(addr)>>m.shift, m.channels), m.channels)
	return uint16(channel)
}

// Local returns addr without the part that chose its channel, so that each
// channel sees a dense range from which to pick sets, banks and rows.
func (m *AddressMap) Local(addr space.Addr) uint64 {
	if m.channels <= 1 {
		return uint64(addr)
	}
	round, _ := DivMod(uint64(addr)>>m.shift, m.channels)
	return round<<m.shift | uint64(addr)&(1<<m.shift-1)
}

// DivMod divides, without the host's slow divider if n is a power of two.
func DivMod(x, n uint64) (quotient, remainder uint64) {
	if n&(n-1) == 0 {
		return x >> (bits.TrailingZeros64(n) & 63), x & (n - 1)
	}
	return x / n, x % n
}

// FoldXOR returns x with all its higher groups of bits XORed into the lowest,
// a group being as wide as it takes to count n things. Strides that are powers
// of two then spread over all n.
func FoldXOR(x, n uint64) uint64 {
	width := uint(bits.Len64(n - 1))
	if width == 0 {
		return x
	}
	fold := x
	for shift := width; shift < 48; shift *= 2 {
		fold ^= fold >> (shift & 63)
	}
	low := uint64(1)<<(width&63) - 1
	return x&^low | fold&low
}

func shuffleXOR(piece, channels uint64) uint64 { return FoldXOR(piece, channels) }

// shuffleMI300 is the hash of MI300's data fabric. With pieces of 256 bytes,
// address bits 11:8 choose one of a stack's 16 channels, 13:12 the I/O die and
// 14 the stack, each XORed with higher bits. The result is ordered die, stack,
// channel, so that neighbouring channel numbers share a die.
func shuffleMI300(piece, channels uint64) uint64 {
	// Each selector takes every seventh bit from some point on.
	everySeventh := func(x uint64) uint64 { return x ^ x>>7 ^ x>>14 ^ x>>21 ^ x>>28 }
	channel := (piece ^ piece>>4&7 ^ everySeventh(piece>>7)) & 15
	if channels <= 32 {
		// Within one I/O die, the stack takes the place of the die.
		return piece&^31 | (piece>>4^everySeventh(piece>>11))&1<<4 | channel
	}
	stack := (piece>>6 ^ everySeventh(piece>>11)) & 1
	die := (piece>>4 ^ everySeventh(piece>>12)) & 3
	return piece&^127 | die<<5 | stack<<4 | channel
}
