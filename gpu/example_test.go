package gpu_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/gpu"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// Run a kernel, and read its output and its figures.
func Example() {
	device := must(gpu.Open("mi300x", gpu.Options{}))
	saxpy := must(must(device.LoadFile("../examples/saxpy.hsaco")).Kernel("saxpy"))
	x := must(gpu.Upload(device, "x", []float32{1, 2, 3}))
	y := must(gpu.Upload(device, "y", []float32{10, 20, 30}))

	geometry := gpu.Geometry{Grid: gpu.Dim{1}, Block: gpu.Dim{64}}
	if err := saxpy.Launch(context.Background(), geometry, 2.0, x, y, x.Len()); err != nil {
		log.Fatal(err)
	}

	launch := device.Result().Kernels[0]
	fmt.Println(must(y.Download()))
	misses, _ := launch.Counters.Get("l1.read_misses")
	fmt.Println(launch.Name, "missed the L1", misses, "times")
	// Output:
	// [12 24 36]
	// saxpy missed the L1 2 times
}

// Ask what slower memory would cost.
func ExampleNew() {
	cycles := func(latency string) gpu.Cycles {
		config := must(configs.Preset("mi300x"))
		if err := config.Set("dram.latency", latency); err != nil {
			log.Fatal(err)
		}
		device := must(gpu.New(config, gpu.Options{}))
		saxpy := must(must(device.LoadFile("../examples/saxpy.hsaco")).Kernel("saxpy"))
		x := must(gpu.Alloc[float32](device, "x", 1024))
		if err := saxpy.Launch(context.Background(), gpu.Geometry{Grid: gpu.Dim{4}, Block: gpu.Dim{256}}, 2.0, x, x, 1024); err != nil {
			log.Fatal(err)
		}
		return device.Result().Kernels[0].Cycles
	}
	fmt.Println(cycles("300ns") > cycles("100ns"))
	// Output: true
}

// Find the lane that ran past the end of a buffer.
func ExampleKernelError() {
	device := must(gpu.Open("mi300x", gpu.Options{Mode: gpu.Functional}))
	saxpy := must(must(device.LoadFile("../examples/saxpy.hsaco")).Kernel("saxpy"))
	x := must(gpu.Alloc[float32](device, "x", 40))

	err := saxpy.Launch(context.Background(), gpu.Geometry{Grid: gpu.Dim{1}, Block: gpu.Dim{64}}, 2.0, x, x, 64)
	if fault, ok := errors.AsType[*gpu.Fault](err); ok {
		fmt.Println("lane", fault.Lane, "complete:", device.Result().Complete)
	}
	// Output: lane 40 complete: false
}
