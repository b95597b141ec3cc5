package cubin_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lockstep/lockstep/isa/nvidia/cubin"
)

var le = binary.LittleEndian

func read(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func parse(t testing.TB, data []byte) *cubin.Object {
	t.Helper()
	o, err := cubin.Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func check[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(cubin.Object{})); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func function(t *testing.T, o *cubin.Object, name string) *cubin.Function {
	t.Helper()
	i := slices.IndexFunc(o.Functions, func(f *cubin.Function) bool { return f.Name == name })
	if i < 0 {
		t.Fatalf("no function is called %s", name)
	}
	return o.Functions[i]
}

// The values wanted follow from testdata/kernels.cu.
func TestKernels(t *testing.T) {
	for _, c := range []struct {
		sm             cubin.SM
		base           uint32
		reservedShared uint64
	}{{80, 0x160, 0}, {90, 0x210, 1024}} {
		o := parse(t, read(t, c.sm.String()+".cubin"))
		check(t, "target", o.Target, cubin.Target{SM: c.sm})
		pointer := []cubin.Param{at(0, 8)}
		for name, want := range map[string]cubin.Kernel{
			"_Z5saxpyfPKfPfi": {Params: []cubin.Param{at(0, 4), at(8, 8), at(16, 8), at(24, 4)}, ParamSize: 28},
			"mixed":           {Params: []cubin.Param{at(0, 1), at(8, 32), at(40, 2), at(48, 8)}, ParamSize: 56},
			"tiled":           {Params: pointer, ParamSize: 8, SharedSize: c.reservedShared + 128*4, MaxBlock: [3]uint32{128, 1, 1}},
			"stacked":         {Params: pointer, ParamSize: 8, StackSize: 32 * 4},
			"calls":           {Params: pointer, ParamSize: 8, StackSize: 8},
		} {
			want.ParamBase = c.base
			check(t, fmt.Sprint(c.sm, " ", name), function(t, o, name).Kernel, &want)
		}
		check(t, "parameters of empty", len(function(t, o, "empty").Kernel.Params), 0)
		check(t, "barriers", function(t, o, "tiled").Barriers, 4)
		check(t, "frame", function(t, o, "stacked").FrameSize, 32*4)
		if s := function(t, o, "calls").Subroutines; len(s) != 1 || s[0].Name != "$calls$_Z5twicei" {
			t.Errorf("%v: the subroutines are %v", c.sm, s)
		}
	}
}

func TestGlobals(t *testing.T) {
	for _, file := range []string{"sm_80.cubin", "sm_90.cubin"} {
		o := parse(t, read(t, file))
		globals := map[string]cubin.Symbol{}
		for _, g := range o.Globals {
			globals[g.Name] = g
			check(t, g.Name+" is managed", g.Managed, g.Name == "managed")
		}
		value := func(name string) []byte { g := globals[name]; return g.Section.Data[g.Offset:][:g.Size] }
		check(t, "primes", value("primes"), []byte{2, 0, 0, 0, 3, 0, 0, 0, 5, 0, 0, 0, 7, 0, 0, 0})
		check(t, "scale", math.Float64frombits(le.Uint64(value("scale"))), 0.5)
		check(t, "counter", le.Uint32(value("counter")), 42)
		if z := globals["zeros"]; z.Size != 4000 || z.Section.Data != nil || !slices.Contains(o.Memory, z.Section) {
			t.Errorf("%s: zeros is %+v", file, z)
		}
		if !slices.Contains(o.Banks, cubin.Bank{Number: 3, Section: globals["primes"].Section}) {
			t.Errorf("%s: primes is not in bank 3", file)
		}
		targets := map[uint64]string{}
		for _, r := range globals["pointer"].Section.Relocations {
			targets[r.Offset] = fmt.Sprintf("%v %s+%d", r.Kind, r.Symbol.Name, r.Addend)
		}
		check(t, "pointers", targets, map[uint64]string{
			globals["pointer"].Offset: "R_CUDA_G64 counter+0", globals["inside"].Offset: "R_CUDA_G64 zeros+40",
		})
		var external []string
		for _, bank := range o.Banks {
			for _, r := range bank.Relocations {
				if r.Symbol.Section == nil {
					external = append(external, fmt.Sprint(r.Symbol.Name, " in bank ", bank.Number))
				}
			}
		}
		check(t, "what the driver supplies", external, []string{"vprintf in bank 4"})
	}
}

func at(offset, size uint32) cubin.Param { return cubin.Param{Offset: offset, Size: size} }
