package lanes

import (
	"math/rand/v2"
	"testing"
)

func TestMultipliersMatchPortable(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		before := randomRegisters(random)
		tiles, terms := make([]Tile, random.IntN(3)), make([]uint32, random.IntN(5))
		for i := range tiles {
			for row, quarter := range random.Perm(TileRows) {
				tiles[i].D[row], tiles[i].A[row] = uint32(quarter*TileColumns), random.Uint32N(24)
			}
			tiles[i].B = random.Uint32N(24)
		}
		for i := range terms {
			terms[i] = random.Uint32N(24) + 2*Count*random.Uint32N(2)
		}
		for name, m := range multipliers {
			want := before
			m[portable](&want[0], &want[2], &want[4], tiles, terms)
			for p := avx2; p <= hostPath(); p++ {
				got := before
				if m[p](&got[0], &got[2], &got[4], tiles, terms); got != want {
					t.Fatalf("%s %s of tiles %v and terms %v gives\n%x, want\n%x", pathNames[p], name, tiles, terms, got[:2], want[:2])
				}
			}
		}
	}
}

func TestAgreeNoticesAWrongMultiplier(t *testing.T) {
	best := hostPath()
	if best == portable {
		t.Skip("this host has one path")
	}
	sound := multipliers["MultiplyF32"]
	defer func() { multipliers["MultiplyF32"] = sound }()
	wrong := sound
	wrong[best] = multipliers["MultiplyFoursF32"][best]
	multipliers["MultiplyF32"] = wrong
	if agree(portable, best) {
		t.Error("a product in fours passed for a whole one")
	}
}
