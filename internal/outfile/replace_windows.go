package outfile

import (
	"bytes"
	"io"
	"os"
)

// replace touches the file only once its content is ready; Windows promises no
// atomic replacement.
func replace(path string, content func(io.Writer) error) error {
	var whole bytes.Buffer
	if err := content(&whole); err != nil {
		return err
	}
	return os.WriteFile(path, whole.Bytes(), 0o666)
}
