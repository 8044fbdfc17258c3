package campaign

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"strings"
)

// Commit names the source of this binary. `go run` and builds with a fault
// record none, so then it asks git about checkout, unless that is empty.
func Commit(checkout string) string {
	if info, ok := debug.ReadBuildInfo(); ok {
		settings := map[string]string{}
		for _, setting := range info.Settings {
			settings[setting.Key] = setting.Value
		}
		switch revision := settings["vcs.revision"]; {
		case revision != "" && settings["vcs.modified"] == "true":
			return revision + "-dirty"
		case revision != "":
			return revision
		case strings.HasPrefix(info.Main.Version, "v"):
			return info.Main.Version
		}
	}
	return CommitIn(checkout)
}

// CommitIn asks git about a folder, unless that is empty.
func CommitIn(checkout string) string {
	if checkout != "" {
		describe := exec.Command("git", "-C", checkout, "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*")
		if output, err := describe.Output(); err == nil {
			return strings.TrimSpace(string(output))
		}
	}
	return "unknown"
}

// buildOf tells apart binaries that differ in any way, as by edits that are not committed.
func buildOf(executables ...string) (string, error) {
	hash := sha256.New()
	for _, path := range executables {
		file, err := os.Open(path)
		if err != nil {
			return "", err
		}
		_, err = io.Copy(hash, file)
		if err := errors.Join(err, file.Close()); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil)), nil
}
