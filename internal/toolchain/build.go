package toolchain

import "context"

// Output is the file that the last command of a [Build] must write.
const Output = output

// Build runs commands in a fresh folder that holds files, and returns [Output].
func Build(ctx context.Context, files map[string][]byte, commands ...[]string) ([]byte, error) {
	return build(ctx, files, commands...)
}
