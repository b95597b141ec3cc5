// Command prediction measures predict mode against timing mode, over all samples
// at three sizes on three GPUs, and what it costs.
//
//	go run ./tests/prediction [--half development|held-out] [--keep DIR] [--verbose]
//
// The model was developed on the first, third and so on of the samples in
// alphabetical order. The others are held out, and reported apart.
package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/samples"
)

var halves = []string{"development", "held-out"}

// study says what to measure.
type study struct {
	gpus, settings, halves, only []string
	// keep is the folder for timing mode's results, or is empty.
	keep          string
	verbose, cost bool
}

func main() {
	var s study
	pflag.StringSliceVar(&s.gpus, "gpu", []string{"mi300x", "a100", "k20x"}, "the presets, by `NAME`")
	pflag.StringArrayVar(&s.settings, "set", nil, "change one config value, as `KEY=VALUE`; repeatable")
	pflag.StringSliceVar(&s.halves, "half", halves, "which `HALF` of the samples")
	pflag.StringSliceVar(&s.only, "only", nil, "only these `SAMPLES`")
	pflag.StringVar(&s.keep, "keep", "", "keep timing mode's results in `DIR`, and use them again while the config is the same")
	pflag.BoolVar(&s.verbose, "verbose", false, "print every run")
	pflag.BoolVar(&s.cost, "cost", true, "measure the cost too")
	pflag.Parse()
	if err := s.run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "prediction:", err)
		os.Exit(1)
	}
}

// sizesOf returns a smaller and a larger size beside the default, each by a
// few times in work.
func sizesOf(s samples.Sample) []int {
	if slices.Contains([]string{"rows and columns", "bodies", "tokens"}, s.SizeMeans) {
		return []int{s.DefaultSize / 2, s.DefaultSize, s.DefaultSize * 3 / 2}
	}
	return []int{s.DefaultSize / 4, s.DefaultSize, s.DefaultSize * 2}
}

func (s *study) run(ctx context.Context) error {
	all := samples.All()
	slices.SortFunc(all, func(a, b samples.Sample) int { return strings.Compare(a.Name, b.Name) })
	var runs []comparison
	for _, name := range s.gpus {
		config, err := configs.Load(name)
		if err == nil {
			err = config.Override(s.settings...)
		}
		if err != nil {
			return err
		}
		for i, sample := range all {
			if !slices.Contains(s.halves, halves[i%2]) || !slices.Contains(sample.Targets(), config.Target) || s.only != nil && !slices.Contains(s.only, sample.Name) {
				continue
			}
			for _, size := range sizesOf(sample) {
				c := comparison{half: halves[i%2], config: config, sample: sample, size: size}
				if err := c.measure(ctx, s); err != nil {
					return fmt.Errorf("%s: %w", c.name(), err)
				}
				if runs = append(runs, c); s.verbose {
					c.print()
				}
			}
		}
	}
	s.printAccuracy(runs)
	if s.cost {
		s.printCost(runs)
	}
	return nil
}
