package main

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

//go:embed testdata/kernels.cu
var cudaSource []byte

// cudaWorkloads are the arguments of that program.
var cudaWorkloads = []string{"vecadd 262144", "sgemm 128", "stencil 384", "reduce 65536", "histogram 131072", "nbody 512"}

// The files of GPGPU-Sim's folder.
const (
	gpgpusimRuntime = "libcudart.so.12"
	gpgpusimConfig  = "gpgpusim.config"
)

// findGPGPUSim checks for its files before any time is spent.
func (b *bench) findGPGPUSim() (err error) {
	if b.gpgpusimDir == "" {
		return nil
	}
	for _, name := range []string{gpgpusimRuntime, gpgpusimConfig} {
		if _, err := os.Stat(filepath.Join(b.gpgpusimDir, name)); err != nil {
			return fmt.Errorf("--gpgpusim must name a folder with GPGPU-Sim's %s and an A100's %s: %w", gpgpusimRuntime, gpgpusimConfig, err)
		}
	}
	b.gpgpusimDir, err = filepath.Abs(b.gpgpusimDir)
	return err
}

// cuda runs one executable on both simulators. Lockstep executes its machine code
// and GPGPU-Sim its PTX, so only times are compared. Both include the host's part.
func (b *bench) cuda() error {
	source, program := filepath.Join(b.dir, "kernels.cu"), filepath.Join(b.dir, "kernels")
	if err := os.WriteFile(source, cudaSource, 0o600); err != nil {
		return err
	}
	if _, _, err := b.once(command{[]string{b.lockstep, "cc", "-arch=sm_80", "-O2", source, "-o", program}, 1}); err != nil {
		return err
	}
	fmt.Println("\nA CUDA program in timing mode, a100, one thread, in warp instructions (inst) and seconds")
	heading := []string{"inst", "CPU s", "inst/s", "peak MB"}
	if b.gpgpusimDir != "" {
		row("", "Lockstep", "", "", "", "GPGPU-Sim", "", "", "ratio of")
		heading = append(heading, "CPU s", "wall s", "peak MB", "CPU s")
	}
	row("", heading...)
	var ratios []float64
	for _, w := range cudaWorkloads {
		args := append([]string{program}, strings.Fields(w)...)
		own, err := b.measureWork(command{append([]string{b.lockstep, "run", "--gpu", "a100", "--threads", "1", "--"}, args...), 1})
		if err != nil {
			return err
		}
		cells := append(own.cells(), own.megabytes())
		if b.gpgpusimDir != "" {
			peer, err := b.runGPGPUSim(args)
			if err != nil {
				return err
			}
			ratio := peer.cpu.Seconds() / own.cpu.Seconds()
			ratios = append(ratios, ratio)
			cells = append(cells, fmt.Sprintf("%.1f", peer.cpu.Seconds()), fmt.Sprintf("%.1f", peer.wall.Seconds()), peer.megabytes(), times(ratio))
		}
		row(w, cells...)
	}
	if len(ratios) > 0 {
		row("geometric mean", "", "", "", "", "", "", "", times(geometricMean(ratios)))
	}
	return nil
}

// runGPGPUSim runs a program once. GPGPU-Sim reads its config from the working folder.
func (b *bench) runGPGPUSim(args []string) (cost, error) {
	config, err := os.ReadFile(filepath.Join(b.gpgpusimDir, gpgpusimConfig))
	if err == nil {
		err = os.WriteFile(filepath.Join(b.dir, gpgpusimConfig), config, 0o600)
	}
	if err != nil {
		return cost{}, err
	}
	// Its setup_environment sets the second to any text.
	environment := []string{"env", "LD_LIBRARY_PATH=" + b.gpgpusimDir, "CUOBJDUMP_SIM_FILE=none"}
	took, output, err := b.once(command{append(environment, args...), 1})
	if err == nil && (!strings.Contains(string(output), "gpu_sim_cycle") || !strings.Contains(string(output), "\npassed\n")) {
		err = fmt.Errorf("GPGPU-Sim did not time and pass %s:\n%s", strings.Join(args[1:], " "), output)
	}
	return took, err
}
