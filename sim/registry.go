package sim

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Registry holds the policies of one kind that a config can choose by name.
// Add to one in an init function.
type Registry[T any] map[string]T

// Find returns the policy that the config key names.
func (r Registry[T]) Find(key, name string) (T, error) {
	policy, ok := r[name]
	if !ok {
		return policy, fmt.Errorf("%s is %q; choose one of %s", key, name, strings.Join(slices.Sorted(maps.Keys(r)), ", "))
	}
	return policy, nil
}
