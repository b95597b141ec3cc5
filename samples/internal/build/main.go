// Command build compiles each kernels/NAME.hip to kernels/TARGET/NAME.hsaco.
// go generate runs it in the samples folder.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/lockstep/lockstep/internal/toolchain"
)

func main() {
	binaries, err := compileAll(context.Background(), "kernels")
	if err != nil {
		log.Fatal(err)
	}
	for path, binary := range binaries {
		if err := os.WriteFile(path, binary, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// compileAll returns the binaries of the sources in dir, by the paths they belong at.
func compileAll(ctx context.Context, dir string) (map[string][]byte, error) {
	const target = toolchain.GFX942
	sources, err := filepath.Glob(filepath.Join(dir, "*.hip"))
	if err != nil {
		return nil, err
	}
	binaries := map[string][]byte{}
	for _, path := range sources {
		source, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		binary, err := target.CompileHIP(ctx, string(source), "-Wall", "-Werror")
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		name := strings.TrimSuffix(filepath.Base(path), ".hip")
		binaries[filepath.Join(dir, string(target), name+".hsaco")] = binary
	}
	return binaries, nil
}
