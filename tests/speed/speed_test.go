package main

import (
	"math"
	"strings"
	"testing"
)

func TestAverages(t *testing.T) {
	if got := geometricMean([]float64{2, 8, 32}); math.Abs(got-8) > 1e-12 {
		t.Errorf("geometric mean %v, want 8", got)
	}
	if odd, even := median([]int{9, 1, 5}), median([]int{4, 2}); odd != 5 || even != 4 {
		t.Errorf("medians %d and %d, want 5 and 4", odd, even)
	}
}

func TestMissingPeerIsFoundFirst(t *testing.T) {
	err := run(&bench{peerDir: t.TempDir()}, []string{"timing"})
	if err == nil || !strings.Contains(err.Error(), "vectoradd") {
		t.Errorf("got %v", err)
	}
	err = run(&bench{gpgpusimDir: t.TempDir()}, []string{"cuda"})
	if err == nil || !strings.Contains(err.Error(), gpgpusimRuntime) {
		t.Errorf("got %v", err)
	}
}
