package program

import (
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// neverReached explains why a program made no call. The program's own status is
// only quoted, since it is not that of a simulated run.
func neverReached(name, path string, sawCode bool, exit *ExitError) error {
	why := "it has GPU code, but ended without calling the runtime"
	if !sawCode {
		why = diagnose(path)
	}
	if exit != nil {
		why += "\n" + exit.Error()
	}
	return errors.New(name + " never reached the simulator: " + why)
}

func diagnose(path string) string {
	const noneStarted = "started no HIP program that kept its environment and descriptors"
	f, err := elf.Open(path)
	if err != nil {
		return "it " + noneStarted
	}
	defer func() { _ = f.Close() }()
	libraries, _ := f.ImportedLibraries() // a damaged file has none
	needs := func(prefix string) int {
		return slices.IndexFunc(libraries, func(name string) bool { return strings.HasPrefix(name, prefix) })
	}
	switch hip := needs("libamdhip64"); {
	case f.Section(".nv_fatbin") != nil || needs("libcuda") >= 0:
		return "it is a CUDA program, whose NVIDIA code cannot be executed yet; only HIP programs can be run"
	case needs("libOpenCL") >= 0 || needs("libhsa-runtime") >= 0 && hip < 0:
		return "it uses OpenCL or HSA, and only HIP programs can be run"
	case len(libraries) == 0:
		return "it is statically linked, so its GPU runtime, if it has one, cannot be replaced; link it against libamdhip64.so"
	case hip >= 0 && !strings.HasSuffix(libraries[hip], ".5") && !strings.HasSuffix(libraries[hip], ".6"):
		return fmt.Sprintf("it needs %s, and Lockstep stands in for versions 5 and 6; build it with ROCm 5 or 6", libraries[hip])
	case f.Section(".hip_fatbin") != nil:
		return "it has GPU code, but did not start; it may lack another library, or be set-user-ID"
	case hip >= 0:
		return "it has no GPU code, and made no HIP call"
	}
	return "it has no GPU code, does not use libamdhip64, and " + noneStarted
}
