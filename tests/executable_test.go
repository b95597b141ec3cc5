package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/toolchain"
)

func runIn(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", args, err, output)
	}
	return string(output)
}

func writeFiles(t *testing.T, files map[string]string) (dir string) {
	dir = t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// An executable has a code object for each of its source files.
func TestKernelsInAnExecutable(t *testing.T) {
	t.Parallel()
	clang := toolchain.Need(t, toolchain.Clang)
	toolchain.Need(t, toolchain.Linker)
	toolchain.Need(t, "clang-offload-bundler-22")
	const kernel = `struct dim3 { int x, y, z; };
		extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
		__attribute__((global)) void `
	dir := writeFiles(t, map[string]string{
		"a.hip": kernel + "first(int *x) { *x = 20; }",
		"b.hip": kernel + "second(int *x) { *x += 3; } int main() {}",
		"app.toml": `binary = "app"
			buffers.x = {type = "i32", count = 1, expect = 23}
			launch = [{kernel = "first", grid = 1, block = 1, args = ["x"]}, {kernel = "second", grid = 1, block = 1, args = ["x"]}]`,
	})
	runIn(t, dir, clang, "--target=x86_64-linux-gnu", "--offload-arch=gfx942", "-O2", "-nogpuinc", "-nogpulib", "-no-hip-rt",
		"-nostdlib", "-fuse-ld=lld", "-Wl,--unresolved-symbols=ignore-all,--entry=main", "a.hip", "b.hip", "-o", "app")

	if listing := runIn(t, dir, "lockstep", "disasm", "app"); !strings.Contains(listing, "// first(int*)") || !strings.Contains(listing, "// second(int*)") {
		t.Error(listing)
	}
	if summary := runIn(t, dir, "lockstep", "run", "app.toml"); !strings.Contains(summary, "Check passed") {
		t.Error(summary)
	}
}
