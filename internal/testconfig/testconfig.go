// Package testconfig makes configs for tests.
package testconfig

import (
	"strings"

	"github.com/lockstep/lockstep/configs"
)

// T is the part of testing.TB, and of a property test, that is needed here.
type T interface {
	Helper()
	Fatal(args ...any)
}

// MI300X is [Preset] for the default GPU.
func MI300X(t T, settings ...string) *configs.Config {
	t.Helper()
	return Preset(t, "mi300x", settings...)
}

// Preset returns a preset with settings, each a list of KEY=VALUE separated by spaces.
func Preset(t T, name string, settings ...string) *configs.Config {
	t.Helper()
	c, err := configs.Preset(name)
	if err != nil {
		t.Fatal(err)
	}
	for _, setting := range strings.Fields(strings.Join(settings, " ")) {
		key, value, _ := strings.Cut(setting, "=")
		if err := c.Set(key, value); err != nil {
			t.Fatal(err)
		}
	}
	return c
}
