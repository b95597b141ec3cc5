// Command build compiles each kernels/NAME.hip to kernels/TARGET/NAME.hsaco.
// go generate runs it in the samples folder.
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/lockstep/lockstep/internal/toolchain"
)

// hasMatrixCores lists the targets that the samples are built for.
var hasMatrixCores = map[string]bool{"gfx900": false, "gfx906": false, "gfx90a": true, "gfx942": true}

func main() {
	binaries, err := compileAll(context.Background(), "kernels")
	if err != nil {
		log.Fatal(err)
	}
	for path, binary := range binaries {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, binary, 0o644)); err != nil {
			log.Fatal(err)
		}
	}
}

// compileAll returns the binaries of the sources in dir, by the paths they belong at.
func compileAll(ctx context.Context, dir string) (map[string][]byte, error) {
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
		name := strings.TrimSuffix(filepath.Base(path), ".hip")
		for target, matrix := range hasMatrixCores {
			if !matrix && bytes.Contains(source, []byte("lockstep::Tile")) {
				continue
			}
			binary, err := toolchain.Target(target).CompileHIP(ctx, string(source), "-Wall", "-Werror")
			if err != nil {
				return nil, fmt.Errorf("%s for %v: %w", path, target, err)
			}
			binaries[filepath.Join(dir, target, name+".hsaco")] = binary
		}
	}
	return binaries, nil
}
