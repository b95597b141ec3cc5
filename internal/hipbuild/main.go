// Command hipbuild compiles one HIP file for go generate, without ROCm. For an
// sm_ target it takes the file for CUDA:
//
//	hipbuild TARGET SOURCE OUTPUT [FLAGS]
package main

import (
	"context"
	"log"
	"os"

	"github.com/lockstep/lockstep/internal/toolchain"
)

func main() {
	if len(os.Args) < 4 {
		log.Fatal("usage: hipbuild TARGET SOURCE OUTPUT [FLAGS]")
	}
	source, err := os.ReadFile(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	target := toolchain.Target(os.Args[1])
	compile := target.CompileHIP
	if target.IsNVIDIA() {
		compile = target.CompileCUDA
	}
	binary, err := compile(context.Background(), string(source), os.Args[4:]...)
	if err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(os.Args[3], binary, 0o644); err != nil {
		log.Fatal(err)
	}
}
