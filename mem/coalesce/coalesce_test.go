package coalesce_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/mem"
	"github.com/lockstep/lockstep/mem/coalesce"
	"github.com/lockstep/lockstep/mem/space"
)

// byteByByte coalesces in the plainest way.
func byteByByte(addrs *[space.Lanes]space.Addr, mask uint64, bytes, line space.Addr, kind mem.Kind) (packets []mem.Packet) {
	var lines []space.Addr
	uses := map[space.Addr]int{}
	for lane, addr := range addrs {
		for b := addr; b < addr+bytes && mask>>lane&1 != 0; b++ {
			if uses[b]++; !slices.Contains(lines, b&^(line-1)) {
				lines = append(lines, b&^(line-1))
			}
		}
	}
	for _, first := range lines {
		p := mem.Packet{Block: first &^ (mem.BlockBytes - 1), Whole: mem.GranuleOf(uint64(line)).First(mem.SectorOf(first))}
		total, distinct := 0, 0
		for b := first; b < first+line; b++ {
			if total += uses[b]; uses[b] > 0 {
				p.Sectors |= mem.SectorOf(b)
				distinct++
			} else {
				p.Whole &^= mem.SectorOf(b)
			}
		}
		if kind == mem.Atomic {
			p.Repeats = uint8((total - 1) / distinct)
		}
		packets = append(packets, p)
	}
	return packets
}

func TestAgainstByteByByte(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(from ...space.Addr) space.Addr { return from[random.IntN(len(from))] }
	var c coalesce.Coalescer
	for range 2000 {
		kind, line := mem.Kind(random.IntN(3)), pick(32, 64, 128, 256)
		bytes, align := pick(1, 2, 4, 8, 12, 16), pick(1, 4, 256)
		if kind == mem.Atomic {
			bytes = pick(4, 8)
			align = bytes
		}
		base, stride, jitter := 1<<45+space.Addr(random.IntN(512))*align, pick(0, bytes, bytes, 2*bytes, 136, 4096), pick(1, 1, 8, 1000)
		var a space.Access
		for lane := range a.Addr {
			a.Addr[lane] = base + space.Addr(lane)*stride + space.Addr(random.Uint64N(uint64(jitter)))*align
		}
		mask := []uint64{^uint64(0), random.Uint64() | 1, 0xffff0}[random.IntN(3)]
		want := byteByByte(&a.Addr, mask, bytes, line, kind)

		a.Classify(mask, uint32(bytes))
		var got []mem.Packet
		for i, segment := range c.Split(&a, kind, line) {
			var p mem.Packet
			if segment.Unpack(&p); kind == mem.Read && i < len(want) {
				p.Whole = want[i].Whole // It means nothing to a read.
			}
			got = append(got, p)
		}
		if !slices.Equal(want, got) {
			t.Fatalf("kind %d, %d bytes, stride %d, shape %d:\n%s", kind, bytes, stride, a.Shape, cmp.Diff(want, got))
		}
	}
}
