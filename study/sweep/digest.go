package sweep

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// A digest stands for some content.
type digest string

// absent is the digest of a file that does not exist.
const absent digest = "absent"

// digestBytes leaves a collision out of reach, and names short.
const digestBytes = 16

// digestOf returns the digest of some values, which must have a JSON form.
func digestOf(values ...any) digest {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(values); err != nil {
		panic(err)
	}
	return digest(hex.EncodeToString(hash.Sum(nil)[:digestBytes]))
}

// digests remembers files' digests for one process, and reads a file again if it seems changed.
type digests map[string]digested

type digested struct {
	info   fs.FileInfo
	digest digest
}

// file returns the digest of a file's bytes, or of a folder's names.
func (known digests) file(path string) (digest, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return absent, nil
	} else if err != nil {
		return "", err
	}
	old, ok := known[path]
	if ok && os.SameFile(info, old.info) && info.Size() == old.info.Size() && info.ModTime().Equal(old.info.ModTime()) {
		return old.digest, nil
	}
	var sum digest
	switch {
	case info.IsDir():
		sum, err = digestNames(path)
	case info.Mode().IsRegular():
		sum, err = digestContent(path)
	default:
		err = fmt.Errorf("%s is not a regular file, so it cannot be read once for every point", path)
	}
	if err == nil {
		known[path] = digested{info, sum}
	}
	return sum, err
}

func digestNames(dir string) (digest, error) {
	entries, err := os.ReadDir(dir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return digestOf(names), err
}

func digestContent(path string) (digest, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return digest(hex.EncodeToString(hash.Sum(nil)[:digestBytes])), errors.Join(err, file.Close())
}

// match reports whether files are still as they were.
func (known digests) match(files map[string]digest) bool {
	for path, then := range files {
		if now, err := known.file(path); err != nil || now != then {
			return false
		}
	}
	return true
}
