package gpu_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/gpu"
)

var (
	functional = gpu.Options{Mode: gpu.Functional}
	oneThread  = threads(1)
)

func threads(n int) gpu.Geometry { return gpu.Geometry{Grid: gpu.Dim{1}, Block: gpu.Dim{n}} }

func load(options gpu.Options, name string) (*gpu.Device, *gpu.Module) {
	device := must(gpu.Open("mi300x", options))
	return device, must(device.LoadFile("../tests/testdata/kernels/" + name + ".hsaco"))
}

func launch(t testing.TB, module *gpu.Module, name string, geometry gpu.Geometry, args ...any) {
	t.Helper()
	if err := must(module.Kernel(name)).Launch(t.Context(), geometry, args...); err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v\nwant one with %s", err, text)
	}
}

func wantContents[T comparable](t *testing.T, buffer gpu.Buffer[T], want ...T) {
	t.Helper()
	if got := must(buffer.Download()); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestBuffers(t *testing.T) {
	device, module := load(functional, "good")
	x := must(gpu.Upload(device, "x", []int32{1, 2, 3, 4}))
	launch(t, module, "increment", threads(64), x.Slice(1, 3), 2)
	wantContents(t, x, 1, 3, 4, 4)
	if err := x.Slice(2, 4).Fill(9); err != nil {
		t.Fatal(err)
	}
	wantContents(t, x, 1, 3, 9, 9)
	wantContents(t, must(gpu.Alloc[int32](device, "empty", 0)))

	wantError(t, x.Slice(1, 3).Write(make([]int32, 3)), `"x" has 2 elements, not 3`)
	_, other := load(functional, "good")
	wantError(t, must(other.Kernel("increment")).Check(oneThread, x, 1), "another device")
	if err := x.Free(); err != nil {
		t.Fatal(err)
	}
	wantError(t, x.Free(), "has been freed")
	wantError(t, must(module.Kernel("increment")).Check(oneThread, x, 1), "has been freed")
	wantError(t, gpu.Buffer[int32]{}.Fill(1), "never allocated")

	_, err := gpu.Upload(device, "ints", []int{1})
	wantError(t, err, "such as int32")
	_, err = gpu.Alloc[struct{ p *int32 }](device, "pointers", 1)
	wantError(t, err, "gpu.Addr for pointers")
	_, err = gpu.Alloc[float64](device, "vast", 1<<40)
	wantError(t, err, "out of device memory")
	_, err = gpu.Alloc[float64](device, "wraps", 1<<61)
	wantError(t, err, "cannot have")
}

func TestGlobals(t *testing.T) {
	_, module := load(functional, "good")
	table := must(gpu.Global[int32](module, "table"))
	if err := table.Write([]int32{7}); err != nil {
		t.Fatal(err)
	}
	launch(t, module, "double_table", threads(4))
	wantContents(t, table, 14, 40, 60, 80)
	wantError(t, table.Free(), "cannot be freed")
	_, err := gpu.Global[int32](module, "tabel")
	wantError(t, err, `did you mean "table"?`)
	_, err = gpu.Global[[3]int32](module, "table")
	wantError(t, err, "not a whole number")
}

func TestKernelNames(t *testing.T) {
	_, module := load(functional, "good")
	want := must(module.Kernel("_ZN6shapes4fillIfEEvPT_S1_"))
	for _, name := range []string{"shapes::fill<float>", "fill<float>", "void shapes::fill<float>(float*, float)", "shapes::fill<float>(float *,float)"} {
		if got, err := module.Kernel(name); got != want {
			t.Errorf("%s: found another kernel, or %v", name, err)
		}
	}
	if want.Name() != "shapes::fill<float>" || must(module.Kernel("overloaded(int*)")).Name() != "overloaded" {
		t.Errorf("the plain name is %s", want.Name())
	}
	for name, text := range map[string]string{
		"fill":       "2 kernels are called \"fill\"; give one in full, such as:\n  void shapes::fill<float>(float*, float)",
		"overloaded": "overloaded(int*)",
		"incremnet":  `did you mean "increment"?`,
		"":           "choose from double_table, increment",
	} {
		_, err := module.Kernel(name)
		wantError(t, err, text)
	}
}

func TestNumbersTakeTheirParametersTypes(t *testing.T) {
	device, module := load(functional, "good")
	out := must(gpu.Alloc[float64](device, "out", 9))
	launch(t, module, "typed", oneThread, out, -128, 65535, -3e6, uint(1<<63), 1.5, 2, 0.1, true, -2.5)
	wantContents(t, out, -128, 65535, -3e6, 1<<63, 1.5, 2, 0.1, 1, -2.5)

	const halfTwo = uint16(0x4000)
	launch(t, module, "untyped", oneThread, out, -1, 0.5, -1<<40, 0.1, halfTwo)
	wantContents(t, out.Slice(0, 5), -1, 0.5, -1<<40, 0.1, 2)
}

func TestOtherArguments(t *testing.T) {
	device, module := load(functional, "good")
	type parcel struct {
		tag   int8
		out   gpu.Addr
		inner struct {
			a int16
			b float32
		}
		last int16
	}
	out := must(gpu.Alloc[float64](device, "out", 4))
	p := parcel{tag: -1, out: out.Addr(), last: 4}
	p.inner.a, p.inner.b = 2, 3
	launch(t, module, "unpack", oneThread, p)
	wantContents(t, out, -1, 2, 3, 4)

	x := must(gpu.Upload(device, "x", []int32{0, 2, 3}))
	launch(t, module, "is_null", oneThread, x, nil)
	launch(t, module, "reverse", gpu.Geometry{Grid: gpu.Dim{1}, Block: gpu.Dim{3}, Shared: 12}, x)
	wantContents(t, x, 3, 2, 1)

	device, module = load(functional, "local")
	y := must(gpu.Upload(device, "y", []float32{1, 2, 3, 4}))
	launch(t, module, "rotate", threads(4), y, 16, 10)
	wantContents(t, y, 12, 13, 14, 11)
	wantError(t, must(module.Kernel("rotate")).Check(oneThread, y, y, 0), "argument 2 (float* staged): it points to shared memory")

	device, module = load(functional, "bare")
	z := must(gpu.Alloc[int32](device, "z", 1))
	launch(t, module, "bare", oneThread, int32(-5), z)
	wantContents(t, z, -5)
	wantError(t, must(module.Kernel("bare")).Check(oneThread, 5, z), "no metadata")
}

func TestRefusedLaunchesLeaveTheDeviceUsable(t *testing.T) {
	device, module := load(functional, "good")
	x := must(gpu.Alloc[int32](device, "x", 64))
	for _, c := range []struct {
		kernel   string
		geometry gpu.Geometry
		args     []any
		want     string
	}{
		{"increment", oneThread, []any{x}, "got 1 arguments, but it takes 2: (int*, int)"},
		{"increment", oneThread, []any{1, 1}, "argument 1 (int*): it takes a buffer"},
		{"increment", oneThread, []any{x, x}, "argument 2 (int): it takes a value"},
		{"increment", oneThread, []any{x, int64(1)}, "it takes 4 bytes, and the value given has 8"},
		{"increment", oneThread, []any{x, 1 << 31}, "2147483648 does not fit i32"},
		{"increment", oneThread, []any{x, 1.5}, "1.5 does not fit i32"},
		{"increment", oneThread, []any{x, float32(1)}, "it takes i32, and was given the float32 1"},
		{"increment", oneThread, []any{x, "1"}, "a string cannot be copied"},
		{"fill<float>", oneThread, []any{x, int32(1)}, "it takes f32"},
		{"fill<float>", oneThread, []any{x, 1e39}, "too large for f32"},
		{"untyped", oneThread, []any{x, 1 << 32, 0.0, 0, 0.0, 0}, "does not fit u32"},
		{"untyped", oneThread, []any{x, 0, 0.0, 0, 0.0, 1.0}, "state the type"},
		{"unpack", oneThread, []any{1}, "give a struct"},
		{"nothing", gpu.Geometry{Block: gpu.Dim{1}}, nil, "the grid has 0 sizes"},
		{"nothing", gpu.Geometry{Grid: gpu.Dim{4, 0}, Block: gpu.Dim{1}}, nil, "size 0 in y"},
		{"nothing", gpu.Geometry{Grid: gpu.Dim{1<<32 + 1}, Block: gpu.Dim{1}}, nil, "size 4294967297 in x"},
		{"nothing", gpu.Geometry{Grid: gpu.Dim{1}, Block: gpu.Dim{64, 32}}, nil, "1024"},
		{"reverse", threads(256), []any{x}, "at most 128"},
		{"nothing", gpu.Geometry{Grid: gpu.Dim{1}, Block: gpu.Dim{1}, Shared: 1 << 32}, nil, "shared memory"},
		{"nothing", gpu.Geometry{Grid: gpu.Dim{1}, Block: gpu.Dim{1}, Shared: 65537}, nil, "shared memory"},
	} {
		err := must(module.Kernel(c.kernel)).Launch(t.Context(), c.geometry, c.args...)
		wantError(t, err, c.want)
		if _, ran := errors.AsType[*gpu.KernelError](err); ran {
			t.Errorf("%v is a KernelError", err)
		}
	}
	launch(t, module, "nothing", oneThread)
	if result := device.Result(); !result.Complete || len(result.Kernels) != 1 {
		t.Errorf("complete is %v after %d launches", result.Complete, len(result.Kernels))
	}
}

func TestCheckKnowsTheComputeUnit(t *testing.T) {
	config := must(configs.Preset("mi300x"))
	config.CU.Waves = 1
	device := must(gpu.New(config, functional))
	saxpy := must(must(device.LoadFile("../examples/saxpy.hsaco")).Kernel("saxpy"))
	wantError(t, saxpy.Check(threads(1024), 0, nil, nil, 0), "does not fit a compute unit")
}

func TestCancellingKeepsTheFiguresSoFar(t *testing.T) {
	for _, mode := range []gpu.Mode{gpu.Timing, gpu.Functional} {
		ctx, cancel := context.WithCancel(t.Context())
		var seen []gpu.Progress
		device, module := load(gpu.Options{Mode: mode, Progress: func(p gpu.Progress) {
			if seen = append(seen, p); p.Instructions > 0 {
				cancel()
			}
		}}, "bad")
		count := must(gpu.Alloc[uint64](device, "count", 1))
		endless := must(module.Kernel("endless"))
		if err := endless.Launch(ctx, oneThread, count); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		if diff := cmp.Diff(gpu.Progress{Kernel: "endless", Launch: 1, Groups: 1}, seen[0]); diff != "" {
			t.Error(diff)
		}
		if r := device.Result(); r.Complete || r.Kernels[0].Complete || r.Kernels[0].Instructions == 0 {
			t.Errorf("%s: got %+v", mode, r.Kernels)
		}
		wantError(t, endless.Launch(t.Context(), oneThread, count), "stopped at an earlier launch")
	}
}

func BenchmarkUploadAndRead(b *testing.B) {
	device, _ := load(functional, "good")
	data := make([]float32, 16<<20)
	for i := range data {
		data[i] = float32(i)
	}
	x := must(gpu.Upload(device, "x", data))
	b.SetBytes(int64(2 * 4 * len(data)))
	for b.Loop() {
		if err := errors.Join(x.Write(data), x.Read(data)); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkTinyLaunch(b *testing.B) {
	device, module := load(gpu.Options{}, "good")
	x := must(gpu.Alloc[int32](device, "x", 64))
	increment := must(module.Kernel("increment"))
	b.ReportAllocs()
	for b.Loop() {
		if err := increment.Launch(b.Context(), threads(64), x, 64); err != nil {
			b.Fatal(err)
		}
	}
}
