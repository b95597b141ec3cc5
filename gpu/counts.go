package gpu

import (
	"encoding/json"
	"iter"
	"maps"
	"slices"
)

// Counts is a fixed set of named counts, and an object in JSON. It takes a fifth
// of a map's memory, which matters in a run of many launches.
type Counts struct {
	// names is sorted, and shared between launches.
	names  []string
	values []uint64
}

// countsOf packs counts, and shares the names of like if they are the same.
func countsOf(counts map[string]uint64, like Counts) Counts {
	lacks := func(name string) bool { _, ok := counts[name]; return !ok }
	c := Counts{names: like.names, values: make([]uint64, len(counts))}
	if len(c.names) != len(counts) || slices.ContainsFunc(c.names, lacks) {
		c.names = slices.Sorted(maps.Keys(counts))
	}
	for i, name := range c.names {
		c.values[i] = counts[name]
	}
	return c
}

// Get returns a count, and whether it is modelled.
func (c Counts) Get(name string) (count uint64, ok bool) {
	if i, ok := slices.BinarySearch(c.names, name); ok {
		return c.values[i], true
	}
	return 0, false
}

// All yields the counts in order of name.
func (c Counts) All() iter.Seq2[string, uint64] {
	return func(yield func(string, uint64) bool) {
		for i, name := range c.names {
			if !yield(name, c.values[i]) {
				return
			}
		}
	}
}

// IsZero reports whether there are no names.
func (c Counts) IsZero() bool { return len(c.names) == 0 }

// MarshalJSON writes an object.
func (c Counts) MarshalJSON() ([]byte, error) { return json.Marshal(maps.Collect(c.All())) }

// UnmarshalJSON reads what MarshalJSON wrote.
func (c *Counts) UnmarshalJSON(text []byte) error {
	var counts map[string]uint64
	err := json.Unmarshal(text, &counts)
	*c = countsOf(counts, Counts{})
	return err
}

func addCounts(sum map[string]uint64, counts iter.Seq2[string, uint64]) {
	for name, count := range counts {
		sum[name] += count
	}
}
