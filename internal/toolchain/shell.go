package toolchain

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// nvcc runs its stages through a shell. It puts paths in double quotes, and the
// names of libraries in none, and escapes neither.
const (
	specialInQuotes = "$`\"\\\n"
	specialBare     = specialInQuotes + " \t';&|<>()*?[{"
)

// These options' values are not files. Makefiles quote them for nvcc's shell, as in -DNAME=\"x\".
var textOptions = []string{
	"-D", "--define-macro", "-Xcompiler", "--compiler-options", "-Xlinker", "--linker-options", "-Xptxas", "--ptxas-options",
	"-Xnvlink", "--nvlink-options", "-Xarchive", "--archive-options", "-gencode", "--generate-code", "-code", "--gpu-code",
}

// checkForShell refuses arguments of nvcc from which a shell would run a command, or make another file's name.
func checkForShell(args []string) error {
	for i := 0; i < len(args); i++ {
		option, value := splitOption(args[i])
		if option == args[i] && i+1 < len(args) {
			i++
			value = args[i]
		}
		var err error
		switch option {
		case "":
			err = checkPathForShell(value)
		case "-l", "--library":
			err = refuseAny(value, specialBare)
		default:
			if strings.Contains(value, "`") || strings.Contains(value, "$(") {
				err = fmt.Errorf("nvcc cannot take %s %q, since it passes that through a shell, which would run a command; give the command's output instead", option, value)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// splitOption finds a library, or one of the textOptions. Any other argument is all value.
func splitOption(arg string) (option, value string) {
	name, value, _ := strings.Cut(arg, "=")
	switch {
	case strings.HasPrefix(arg, "-D"), strings.HasPrefix(arg, "-l"):
		return arg[:2], arg[2:]
	case name == "--library", slices.Contains(textOptions, name):
		return name, value
	}
	return "", arg
}

// checkPathForShell also checks where a file really is, since nvcc passes that on too.
func checkPathForShell(path string) error {
	if err := refuseAny(filepath.ToSlash(path), specialInQuotes); err != nil || !exists(path) {
		return err
	}
	resolved, err := filepath.Abs(path)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if err != nil {
		return err
	}
	return refuseAny(filepath.ToSlash(resolved), specialInQuotes)
}

func refuseAny(name, special string) error {
	if i := strings.IndexAny(name, special); i >= 0 {
		return fmt.Errorf("nvcc cannot take %q, since it passes names through a shell; rename it to have no %q", name, name[i])
	}
	return nil
}
