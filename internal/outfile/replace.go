//go:build !windows

package outfile

import (
	"io"
	"path/filepath"

	"github.com/google/renameio/v2"
)

func replace(path string, content func(io.Writer) error) error {
	file, err := renameio.NewPendingFile(path,
		renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if err := content(file); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
