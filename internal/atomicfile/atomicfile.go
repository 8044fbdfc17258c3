// Package atomicfile writes files that readers see whole or not at all.
package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the file at path with data, creating its folder if need be. A
// process that is killed meanwhile may leave a hidden file ending in ".tmp".
func Write(path string, data []byte) error {
	return Stream(path, writing(data))
}

// Stream is Write for content that is too large to hold. If fill fails, the file stays as it was.
func Stream(path string, fill func(io.Writer) error) error {
	if err := write(path, fill); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

func writing(data []byte) func(io.Writer) error {
	return func(out io.Writer) error {
		_, err := out.Write(data)
		return err
	}
}

// CheckFolder says why Write would fail in folder, so that a search need not find
// that out with a failure in hand. It leaves nothing behind, not even the folder.
func CheckFolder(folder string) error {
	probe, err := stage(filepath.Join(nearestExisting(folder), "probe"), writing([]byte("lockstep")))
	if probe != "" {
		_ = os.Remove(probe) // it is hidden, and harmless
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write in the folder %s: %w", folder, failed.Err)
	}
	return err
}

func nearestExisting(folder string) string {
	_, err := os.Lstat(folder)
	if parent := filepath.Dir(folder); errors.Is(err, fs.ErrNotExist) && parent != folder {
		return nearestExisting(parent)
	}
	return folder
}

func write(path string, fill func(io.Writer) error) error {
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	// A rename would replace a device, a pipe or a folder's entry instead of writing to it.
	if existing, err := os.Stat(path); err == nil && !existing.Mode().IsRegular() {
		return errors.New("it exists and is not a regular file")
	}
	temporary, err := stage(path, fill)
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil && temporary != "" {
		_ = os.Remove(temporary) // the first error is the one that matters
	}
	return err
}

// stage fills a temporary file beside path, and returns its name.
func stage(path string, fill func(io.Writer) error) (string, error) {
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*.tmp")
	if err != nil {
		return "", err
	}
	err = fill(file)
	return file.Name(), errors.Join(err, file.Chmod(0o644), file.Sync(), file.Close())
}
