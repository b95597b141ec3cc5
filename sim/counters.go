package sim

import "reflect"

// Counters names the event counts of a model. Components count in plain structs
// of uint64 fields, each tagged `counter:"name"`, which one partition writes.
type Counters struct {
	fields map[string][]*uint64
}

// Count returns a new struct of counts, whose fields add to the counters
// prefix.name.
func Count[T any](c *Counters, prefix string) *T {
	// Different threads write neighbouring allocations.
	padded := new(struct {
		counts T
		_      cacheLine
	})
	if c.fields == nil {
		c.fields = map[string][]*uint64{}
	}
	for field, value := range reflect.ValueOf(&padded.counts).Elem().Fields() {
		name := prefix + "." + field.Tag.Get("counter")
		c.fields[name] = append(c.fields[name], value.Addr().Interface().(*uint64))
	}
	return &padded.counts
}

// Take returns every counter's total, and sets them all to zero.
func (c *Counters) Take() map[string]uint64 {
	totals := make(map[string]uint64, len(c.fields))
	for name, fields := range c.fields {
		sum := uint64(0)
		for _, field := range fields {
			sum += *field
			*field = 0
		}
		totals[name] = sum
	}
	return totals
}
