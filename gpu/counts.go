package gpu

import (
	"encoding/binary"
	"encoding/json"
	"iter"
	"maps"
	"slices"
)

// Counts is a fixed set of named counts, and an object in JSON. It takes a
// twentieth of a map's memory, which matters in a run of many launches.
type Counts struct {
	// names is sorted, and shared between launches. values has a varint for each.
	names  []string
	values string
}

// countsOf packs counts, and shares the names of like if they are the same.
func countsOf(counts map[string]uint64, like Counts) Counts {
	lacks := func(name string) bool { _, ok := counts[name]; return !ok }
	names := like.names
	if len(names) != len(counts) || slices.ContainsFunc(names, lacks) {
		names = slices.Sorted(maps.Keys(counts))
	}
	values := make([]byte, 0, 512)
	for _, name := range names {
		values = binary.AppendUvarint(values, counts[name])
	}
	return Counts{names, string(values)}
}

// Get returns a count, and whether it is modelled.
func (c Counts) Get(name string) (count uint64, ok bool) {
	for have, count := range c.All() {
		if have == name {
			return count, true
		}
	}
	return 0, false
}

// All yields the counts in order of name.
func (c Counts) All() iter.Seq2[string, uint64] {
	return func(yield func(string, uint64) bool) {
		values := []byte(c.values)
		for _, name := range c.names {
			count, size := binary.Uvarint(values)
			if values = values[size:]; !yield(name, count) {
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
