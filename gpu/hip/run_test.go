//go:build linux && amd64

package hip_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/gpu/hip"
	"github.com/lockstep/lockstep/gpu/runtime"
	"github.com/lockstep/lockstep/gpu/runtime/program"
	"github.com/lockstep/lockstep/internal/toolchain"
)

// A transcript is written by both the program and the simulator.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (s *transcript) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

type ran struct {
	device         *gpu.Device
	err            error
	stdout, stderr string
}

func (r ran) String() string { return fmt.Sprintf("error: %v\n%s%s", r.err, r.stdout, r.stderr) }

// A setup is a GPU: a preset, or else the one that fits.
type setup struct {
	preset   string
	mode     gpu.Mode
	settings []string
}

func (s setup) run(ctx context.Context, args ...string) (r ran) {
	open := func(binary []byte, output io.Writer) (*gpu.Device, error) {
		if s.preset == "" {
			s.preset = gpu.PresetFor(binary)
		}
		config, err := configs.Preset(s.preset)
		if err == nil {
			err = config.Override(s.settings...)
		}
		if err != nil {
			return nil, err
		}
		return gpu.New(config, gpu.Options{Mode: s.mode, Output: output})
	}
	var stdout, stderr transcript
	command := program.Command{API: hip.API(), Args: args, Options: runtime.Options{Open: open, Stdout: &stdout, Stderr: &stderr}}
	r.device, r.err = command.Run(ctx)
	r.stdout, r.stderr = stdout.text.String(), stderr.text.String()
	return r
}

func write(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o700)); err != nil {
		t.Fatal(err)
	}
}

func TestCallsThroughTheHeaders(t *testing.T) {
	t.Parallel()
	toolchain.NeedHIP(t)
	dir := t.TempDir()
	write(t, filepath.Join(dir, "small.hsaco"), toolchain.CompileHIP(t, `extern "C" __global__ void seven(int *x) { *x = 7; }`))
	flags := []string{"-O1", "-w", "--offload-arch=gfx942", "--offload-arch=gfx906", "testdata/api.hip", "-o", filepath.Join(dir, "api")}
	if err := toolchain.GFX942.CC(t.Context(), flags, hip.Library(5)); err != nil {
		t.Fatal(err)
	}
	check := func(s setup, part, want string) {
		t.Run(strings.TrimSpace(fmt.Sprint(part, " ", s.preset, " ", s.mode)), func(t *testing.T) {
			t.Parallel()
			if r := s.run(t.Context(), "sh", "-c", `cd "$0" && exec ./api `+part, dir); r.err != nil || r.stdout != want {
				t.Error(r)
			}
		})
	}
	for part := range strings.FieldsSeq("properties errors copies boxes sharing symbols ordering callbacks threads modules cooperation") {
		check(setup{}, part, "")
	}
	for _, s := range []setup{{mode: gpu.Functional}, {preset: "radeon7"}} {
		for part := range strings.FieldsSeq("copies symbols cooperation") {
			check(s, part, "")
		}
	}
	check(setup{settings: []string{"partition.compute=cpx"}}, "partitions", "")
	check(setup{}, "printing", "host 1\nkernel 2\nhost 3\nkernel 4\n")
}
