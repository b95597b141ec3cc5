package samples

import (
	"slices"
	"strings"
	"testing"
)

func TestLabsPassOnEveryTarget(t *testing.T) {
	for _, preset := range []string{"teaching", "mi250x", "radeon7", "vega64", "a100", "h100", "k20x"} {
		for _, lab := range Labs() {
			for _, size := range []int{1, oddSize(lab, lab.DefaultSize/16)} {
				runInBothModes(t, preset, lab, size)
			}
		}
	}
}

func TestLabsAreFoundButAreNoSamples(t *testing.T) {
	for _, lab := range Labs() {
		found, err := Find(lab.Name)
		if listed := slices.ContainsFunc(All(), func(s Sample) bool { return s.Name == lab.Name }); err != nil || found.Name != lab.Name || listed {
			t.Errorf("%s: found %q (%v), and among the samples: %v", lab.Name, found.Name, err, listed)
		}
	}
	if _, err := Find("lab-bank"); err == nil || !strings.Contains(err.Error(), `no lab named "lab-bank"; did you mean "lab-banks"?`) {
		t.Errorf("got %v", err)
	}
}
