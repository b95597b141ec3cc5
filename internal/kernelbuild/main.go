// Command kernelbuild compiles each kernels/NAME.hip to kernels/TARGET/NAME.hsaco
// or NAME.cubin. go generate runs it in the packages that commit such binaries.
// Arguments, if there are any, name the only targets to build for. A source that
// begins "// kernelbuild: TARGET FLAGS" is built for that AMD target alone, with those flags.
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/toolchain"
)

// hasMatrixCores lists the targets that kernels are built for.
var hasMatrixCores = map[toolchain.Target]bool{
	"gfx900": false, "gfx906": false, "gfx90a": true, toolchain.GFX942: true,
	toolchain.SM35: false, toolchain.SM80: true, toolchain.SM90: true,
}

func main() {
	for target := range hasMatrixCores {
		if len(os.Args) > 1 && !slices.Contains(os.Args[1:], string(target)) {
			continue
		}
		binaries, err := compileAll(context.Background(), "kernels", target)
		for path, binary := range binaries {
			err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, binary, 0o644))
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}

// compileAll returns the binaries of the sources in dir, by the paths they belong at.
func compileAll(ctx context.Context, dir string, target toolchain.Target) (map[string][]byte, error) {
	sources, err := filepath.Glob(filepath.Join(dir, "*.hip"))
	if len(sources) == 0 {
		return nil, errors.Join(err, fmt.Errorf("%s holds no .hip file", dir))
	}
	binaries := map[string][]byte{}
	for _, path := range sources {
		source, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if !hasMatrixCores[target] && bytes.Contains(source, []byte("lockstep::Tile")) {
			continue
		}
		flags := []string{"-Wall", "-Werror"}
		firstLine, _, _ := strings.Cut(string(source), "\n")
		if words := strings.Fields(firstLine); len(words) > 2 && words[1] == "kernelbuild:" {
			if words[2] != string(target) {
				continue
			}
			flags = append(flags, words[3:]...)
		}
		binary := filepath.Join(dir, string(target), strings.TrimSuffix(filepath.Base(path), ".hip"))
		if target.IsNVIDIA() {
			binaries[binary+".cubin"], err = target.CompileCUDA(ctx, string(source))
		} else {
			binaries[binary+".hsaco"], err = target.CompileHIP(ctx, string(source), flags...)
		}
		if err != nil {
			return nil, fmt.Errorf("%s for %v: %w", path, target, err)
		}
	}
	return binaries, nil
}
