// Package atomicfile writes files that readers see whole or not at all.
package atomicfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Write replaces the file at path with data, creating its folder if need be. A
// process that is killed meanwhile may leave a hidden file ending in ".tmp";
// on most Linux file systems even that one is whole.
func Write(path string, data []byte) error {
	if err := write(path, data); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

func write(path string, data []byte) error {
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	// A rename would replace a device, a pipe or a folder's entry instead of writing to it.
	if existing, err := os.Stat(path); err == nil && !existing.Mode().IsRegular() {
		return errors.New("it exists and is not a regular file")
	}
	temporary, err := stage(path, data)
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil && temporary != "" {
		_ = os.Remove(temporary) // the first error is the one that matters
	}
	return err
}

// stage writes data to a temporary file beside path, and returns its name.
func stage(path string, data []byte) (string, error) {
	if name, ok := stageUnnamed(path, data); ok {
		return name, nil
	}
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*.tmp")
	if err != nil {
		return "", err
	}
	return file.Name(), errors.Join(fill(file, data), file.Close())
}

func fill(file *os.File, data []byte) error {
	_, err := file.Write(data)
	return errors.Join(err, file.Chmod(0o644), file.Sync())
}
