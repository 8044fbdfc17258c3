//go:build !unix

package subject

import (
	"errors"
	"os/exec"
)

func shell(commandLine string) *exec.Cmd { return exec.Command("sh", "-c", commandLine) }

// startGroup refuses: without process groups, a subject's children could outlive the check.
func startGroup(*exec.Cmd) (kill func(), err error) {
	return nil, errors.New("subjects need a Unix system; on Windows, use WSL")
}
