package campaign

import (
	"crypto/sha256"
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
	if checkout != "" {
		describe := exec.Command("git", "-C", checkout, "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*")
		if output, err := describe.Output(); err == nil {
			return strings.TrimSpace(string(output))
		}
	}
	return "unknown"
}

// buildOf tells apart binaries that differ in any way, as by edits that are not committed.
func buildOf(executable string) (string, error) {
	file, err := os.Open(executable)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%.8x", hash.Sum(nil)), err
}
