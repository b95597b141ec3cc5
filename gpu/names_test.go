package gpu

import (
	"slices"
	"strings"
	"testing"
)

var mangled = map[string][]string{
	"plain":                             nil,
	"_Z5saxpyfPKfPfi":                   {"float", "float const*", "float*", "int"},
	"_Z1kISt4pairIifEEvT_PFviiEm":       {"std::pair<int, float>", "void (*)(int, int)", "unsigned long"},
	"_ZN12_GLOBAL__N_14stepILi4EEEvPdd": {"double*", "double"},
}

func TestParameterTypes(t *testing.T) {
	for symbol, want := range mangled {
		if got := parameterTypes(symbol); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", signature(symbol), got, want)
		}
	}
}

func FuzzNames(f *testing.F) {
	for symbol := range mangled {
		f.Add(symbol)
	}
	f.Fuzz(func(t *testing.T, symbol string) {
		for _, spell := range spellings {
			if _, err := findSymbol("kernel", spell(symbol), []string{symbol}); err != nil {
				t.Error(err)
			}
		}
		for _, name := range parameterTypes(symbol) {
			if !strings.Contains(signature(symbol), name) {
				t.Errorf("%q is not in %q", name, signature(symbol))
			}
		}
	})
}
