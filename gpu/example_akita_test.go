package gpu_test

import (
	"context"
	"fmt"
	"log"

	"github.com/sarchlab/akita/v3/mem/dram"
	akita "github.com/sarchlab/akita/v3/sim"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/mem/akitaport"
)

// Put Akita's own DRAM controller behind every memory channel.
func ExampleOptions_akita() {
	cycles := func(clock akita.Freq) gpu.Cycles {
		controller := akitaport.Component{
			Capacity: 1 << 30,
			Build: func(engine akita.Engine, channel int) akita.Port {
				return dram.MakeBuilder().WithEngine(engine).WithFreq(clock).Build(fmt.Sprintf("DRAM[%d]", channel)).GetPortByName("Top")
			},
		}
		device := must(gpu.Open("mi300x", gpu.Options{DRAM: controller.Backend}))
		saxpy := must(must(device.LoadFile("../examples/saxpy.hsaco")).Kernel("saxpy"))
		x := must(gpu.Upload(device, "x", []float32{1, 2, 3}))
		if err := saxpy.Launch(context.Background(), gpu.Geometry{Grid: gpu.Dim{1}, Block: gpu.Dim{64}}, 2.0, x, x, 3); err != nil {
			log.Fatal(err)
		}
		fmt.Println(must(x.Download()))
		return device.Result().Kernels[0].Cycles
	}
	fmt.Println("half the DRAM clock is slower:", cycles(800*akita.MHz) > cycles(1600*akita.MHz))
	// Output:
	// [3 6 9]
	// [3 6 9]
	// half the DRAM clock is slower: true
}
