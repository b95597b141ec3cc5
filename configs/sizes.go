package configs

import (
	"fmt"
	"slices"
	"strings"
)

// Sizes is a rising list of sizes, written "8KiB 16KiB 32KiB".
type Sizes struct {
	count int
	sizes [16]Bytes
}

// List returns the sizes.
func (s *Sizes) List() []Bytes { return s.sizes[:s.count] }

// UnmarshalText reads sizes with spaces or commas between them.
func (s *Sizes) UnmarshalText(text []byte) error {
	words := strings.Fields(strings.ReplaceAll(string(text), ",", " "))
	if len(words) > len(s.sizes) {
		return fmt.Errorf("%d sizes are too many: the limit is %d", len(words), len(s.sizes))
	}
	*s = Sizes{count: len(words)}
	for i, word := range words {
		if err := s.sizes[i].UnmarshalText([]byte(word)); err != nil {
			return fmt.Errorf("%w; write a list like \"8KiB 16KiB\"", err)
		}
	}
	slices.Sort(s.List())
	return nil
}

// MarshalText writes what UnmarshalText reads.
func (s Sizes) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

func (s Sizes) String() string { return strings.Trim(fmt.Sprint(s.List()), "[]") }
