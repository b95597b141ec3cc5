package matrix

import "github.com/lockstep/lockstep/isa/lanes"

// accumulate adds A×B to d, one term after another.
func (s *step) accumulate(d []lanes.Vec, w *workspace) {
	termWords := s.sources * s.a.terms
	for lane := 0; lane < lanes.Count; lane += s.m * s.blocks {
		for term := 0; term < termWords; term += s.a.words {
			s.addTerm(d, w.a[term:], w.b[term:], lane, w)
		}
	}
}

// addTerm adds to d the outer product of the column of A and the row of B that
// start at one lane of a and b.
func (s *step) addTerm(d, a, b []lanes.Vec, lane int, w *workspace) {
	words, multiplyAdd := s.a.words, *s.a.multiplyAdd
	perRegister := lanes.Count / s.n
	block := -1
	for i, rest := 0, s.runs; i < len(d); i, rest = i+words, rest[perRegister:] {
		runs := rest[:perRegister]
		for word := range words {
			if block != int(runs[0].b) { // registers of one block share their row of B
				repeatRows(&w.right[word], b[word][lane:], runs)
			}
			spread(&w.left[word], a[word][lane:], runs)
		}
		block = int(runs[0].b)
		multiplyAdd(&d[i], &w.left[0], &w.right[0], &d[i], lanes.All, 0)
	}
}

// repeatRows gives each run its row of B.
func repeatRows(d *lanes.Vec, b []uint32, runs []run) {
	n := lanes.Count / len(runs)
	for i, r := range runs {
		copy(d[i*n:][:n], b[r.b:])
	}
}

// spread gives all lanes of each run its element of A.
func spread(d *lanes.Vec, a []uint32, runs []run) {
	n := lanes.Count / len(runs)
	for i, r := range runs {
		x := a[r.a]
		if n == 4 {
			*(*[4]uint32)(d[i*4:]) = [4]uint32{x, x, x, x}
			continue
		}
		for at := i * n; at < (i+1)*n; at += quarter {
			*(*[quarter]uint32)(d[at:]) = [quarter]uint32{x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x}
		}
	}
}
