package main

import (
	"fmt"
	"math"
	"slices"
)

var levels = []string{"l1", "l2", "mall"}

// cycleError is in percent of timing mode's cycles.
func (c *comparison) cycleError() float64 {
	return 100 * (float64(c.predicted.Cycles)/float64(c.timed.Cycles) - 1)
}

func (c *comparison) print() {
	fmt.Printf("%-26s %8d %8d %+6.1f%%", c.name(), c.timed.Cycles, c.predicted.Cycles, c.cycleError())
	for _, level := range levels {
		if timed := c.timed.hitRate(level); !math.IsNaN(timed) {
			fmt.Printf("  %s %4.1f/%4.1f", level, timed, c.predicted.hitRate(level))
		}
	}
	if c.slowdown > 0 {
		fmt.Printf("  %.1fx %.1fx %.2f ms", c.slowdown, c.runSlowdown, c.pointSeconds*1e3)
	}
	fmt.Println()
}

// cell has the mean and the greatest size of a figure, over the runs that have it.
func cell(runs []comparison, figure func(*comparison) float64) string {
	var sum, most, count float64
	for i := range runs {
		if x := math.Abs(figure(&runs[i])); !math.IsNaN(x) {
			sum, most, count = sum+x, max(most, x), count+1
		}
	}
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f (%.1f)", sum/count, most)
}

func chosen(runs []comparison, keep func(comparison) bool) []comparison {
	return slices.DeleteFunc(slices.Clone(runs), func(c comparison) bool { return !keep(c) })
}

func (s *study) printAccuracy(runs []comparison) {
	fmt.Println("\nMean (and greatest) error: cycles in percent, hit rates in points")
	fmt.Println("\n| Samples | GPU | Runs | Cycles | L1 | L2 | MALL |\n|---|---|---|---|---|---|---|")
	for _, half := range s.halves {
		for _, name := range append(slices.Clone(s.gpus), "all") {
			some := chosen(runs, func(c comparison) bool { return c.half == half && (name == "all" || c.config.Name == name) })
			fmt.Printf("| %s | %s | %d | %s |", half, name, len(some), cell(some, (*comparison).cycleError))
			for _, level := range levels {
				fmt.Printf(" %s |", cell(some, func(c *comparison) float64 { return c.predicted.hitRate(level) - c.timed.hitRate(level) }))
			}
			fmt.Println()
		}
	}
}

func (s *study) printCost(runs []comparison) {
	fmt.Println("\nMean (and greatest) cost at the default sizes, on one thread")
	fmt.Println("\n| GPU | Launches, times functional mode | Whole run, the same | A further design point, ms |\n|---|---|---|---|")
	for _, name := range s.gpus {
		some := chosen(runs, func(c comparison) bool { return c.config.Name == name && c.slowdown > 0 })
		fmt.Printf("| %s | %s | %s | %s |\n", name,
			cell(some, func(c *comparison) float64 { return c.slowdown }),
			cell(some, func(c *comparison) float64 { return c.runSlowdown }),
			cell(some, func(c *comparison) float64 { return c.pointSeconds * 1e3 }))
	}
}
