package samples

//go:generate go -C labs run ../../internal/kernelbuild

import (
	"embed"
	"slices"

	"github.com/lockstep/lockstep/gpu"
)

//go:embed labs/kernels
var labFiles embed.FS

// LabPrefix begins the name of each lab's workload.
const LabPrefix = "lab-"

// Each launches a pair of kernels that compute the same thing at different speeds.
var labs = []Sample{
	{LabPrefix + "coalescing", "Why the layout of an array matters", "particles", 1 << 16, 1 << 22, false, coalescing},
	{LabPrefix + "banks", "Bank conflicts in shared memory", "steps", 1024, 1 << 20, false, banks},
	{LabPrefix + "divergence", "What a branch costs when lanes disagree", "steps", 4096, 1 << 18, false, divergence},
	{LabPrefix + "occupancy", "Hiding latency with more waves", elements, 1 << 17, 1 << 24, false, occupancy},
	{LabPrefix + "caches", "The caches and the MALL, one load at a time", "lines", 64, 1 << 20, false, caches},
	{LabPrefix + "spills", "What happens when registers run out", "rounds", 256, 1 << 16, false, spills},
}

// Labs returns the workloads of the labs in docs/labs, in the order of the course.
// [Find] knows them, but they are not among [All].
func Labs() []Sample { return slices.Clone(labs) }

// LabSource returns the source of the kernels of one of [Labs].
func (s Sample) LabSource() ([]byte, error) {
	_, dir, name := s.home()
	return labFiles.ReadFile(dir + name + ".hip")
}

const (
	// fullUnit is the threads that fill the teaching GPU, and fullBlock the most in a block.
	fullUnit, fullBlock = 2048, 1024
	// lineWords is the 32-bit words in one of its cache lines.
	lineWords = 32
)

// shareOf returns the sum of every fullUnit-th of n inputs, from the first.
func shareOf(first, n int) (sum float64) {
	for i := first; i < n; i += fullUnit {
		sum += float64(noiseA.small(i))
	}
	return sum
}

// inPair runs each of two kernels by launch, which it gives a fresh output, and checks that.
func inPair[T number](j *job, kernels [2]string, outputs int, launch func(kernel string, out gpu.Buffer[T]), want func(i int) float64) error {
	for _, kernel := range kernels {
		out := zeros[T](j, outputs)
		launch(kernel, out)
		if err := check(j, "the output of "+kernel, out, exact, want); err != nil {
			return err
		}
	}
	return nil
}

func coalescing(j *job, n int) error {
	masses := map[string]gpu.Buffer[float32]{
		"packed": fill(j, n, noiseA.small),
		"strided": fill(j, n*lineWords, func(i int) float32 {
			if i%lineWords != 0 {
				return noiseB.unit(i)
			}
			return noiseA.small(i / lineWords)
		}),
	}
	return inPair(j, [2]string{"packed", "strided"}, fullUnit,
		func(kernel string, sums gpu.Buffer[float32]) { j.launchEach(kernel, fullUnit, masses[kernel], sums, n) },
		func(t int) float64 { return shareOf(t, n) })
}

func banks(j *job, n int) error {
	// A walk leaves column 0 for good, so that no wrong zero can pass for its end.
	following := func(column int) int32 { return int32(column%31 + 1) }
	next, end := fill(j, 32, following), int32(0)
	for range n {
		end = following(int(end))
	}
	return inPair(j, [2]string{"square", "padded"}, fullBlock,
		func(kernel string, ends gpu.Buffer[int32]) {
			j.launch(kernel, gpu.Dim{1}, gpu.Dim{fullBlock}, next, ends, n)
		},
		func(int) float64 { return float64(end) })
}

func divergence(j *job, n int) error {
	in := fill(j, fullBlock, noiseA.unit)
	return inPair(j, [2]string{"mixed", "sorted"}, fullBlock,
		func(kernel string, out gpu.Buffer[float32]) {
			j.launch(kernel, gpu.Dim{1}, gpu.Dim{fullBlock}, in, out, n)
		},
		func(i int) float64 {
			x := noiseA.unit(i)
			for range n {
				if i%2 == 0 {
					x += 0.5
				} else {
					x *= 1.0001
				}
			}
			return float64(x)
		})
}

// Each kernel has a copy of the input, or the second would find it in the MALL.
func occupancy(j *job, n int) error {
	return inPair(j, [2]string{"greedy", "modest"}, fullUnit,
		func(kernel string, sums gpu.Buffer[float32]) {
			j.launchEach(kernel, fullUnit, fill(j, n, noiseA.small), sums, n)
		},
		func(t int) float64 { return shareOf(t, n) + shareOf(t^1, n) })
}

func caches(j *job, n int) error {
	const steps = 4096
	ring := fill(j, n*lineWords, func(i int) uint32 { return uint32((i/lineWords + 1) % n) })
	return inPair(j, [2]string{"first", "second"}, 1,
		func(kernel string, total gpu.Buffer[uint32]) { j.launch(kernel, gpu.Dim{1}, gpu.Dim{1}, ring, total) },
		func(int) (sum float64) {
			for step := range steps {
				sum += float64((step + 1) % n)
			}
			return sum
		})
}

func spills(j *job, n int) error {
	const values = 160
	return inPair(j, [2]string{"roomy", "tight"}, blockSize,
		func(kernel string, out gpu.Buffer[uint32]) { j.launchEach(kernel, blockSize, out, n) },
		func(t int) float64 {
			x := uint32(t)
			for range n {
				v := [values]uint32{x, x + 1}
				for i := 2; i < values; i++ {
					v[i] = v[i-1] + v[i-2]
				}
				for _, value := range slices.Backward(v[:]) {
					x = (x ^ value) + uint32(t)
				}
			}
			return float64(x)
		})
}
