package matrix

import (
	"encoding/binary"

	"github.com/lockstep/lockstep/isa/lanes"
)

// accumulate adds A×B to d, one term after another: each is the outer product of
// the column of A and the row of B that start at one lane of one register.
func (s *step) accumulate(d []lanes.Vec, w *workspace) {
	words, multiplyAdd := s.a.words, *s.a.multiplyAdd
	termWords := s.sources * s.a.terms
	for lane := 0; lane < lanes.Count; lane += s.m * s.blocks {
		for term := 0; term < termWords; term += words {
			// Gathering all factors first gives the host time to finish its stores.
			for word := range words {
				s.gather(w.left[word:], w.right[word:], &w.a[term+word], &w.b[term+word], lane)
			}
			for i := range s.factors {
				sum := &d[i*words]
				multiplyAdd(sum, &w.left[i*words], &w.right[int(s.factors[i].block)*words], sum, lanes.All, 0)
			}
		}
	}
}

// gather lays out one word of a term as D is laid out: a left factor for each
// register, and a right factor for each block.
func (s *step) gather(left, right []lanes.Vec, a, b *lanes.Vec, lane int) {
	words, wide := s.a.words, s.n >= quarter
	for i := range s.factors {
		f := &s.factors[i]
		if i == 0 || f.block != s.factors[i-1].block {
			f.takeB(&right[int(f.block)*words], b[lane:], wide)
		}
		if wide {
			starts := binary.LittleEndian.Uint32(f.a[:]) + uint32(lane)*0x01010101
			lanes.SpreadQuarters(&left[i*words], a, nil, nil, lanes.All, uint64(starts))
		} else {
			f.spreadFours(&left[i*words], a[lane:])
		}
	}
}

// spreadFours gives each run of four lanes its element of A.
func (f *factors) spreadFours(d *lanes.Vec, a []uint32) {
	for run, from := range f.a {
		x := a[from]
		d[4*run], d[4*run+1], d[4*run+2], d[4*run+3] = x, x, x, x
	}
}

// takeB gives each run its elements of B.
func (f *factors) takeB(d *lanes.Vec, b []uint32, wide bool) {
	if wide {
		for run := range lanes.Count / quarter {
			row := [quarter]uint32(b[f.b[run]:])
			*(*[quarter]uint32)(d[quarter*run:]) = row
		}
		return
	}
	for run, from := range f.b {
		*(*[4]uint32)(d[4*run:]) = [4]uint32(b[from:])
	}
}
