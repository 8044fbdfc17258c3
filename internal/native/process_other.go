//go:build !linux

package native

import (
	"errors"
	"os"
	"os/exec"
	"time"
)

func supported() error { return errors.New("lockstep explores C and C++ programs only on Linux") }

// Nothing gets past supported.

func (*process) openChannel() (*os.File, error) { return nil, supported() }
func runAtFixedAddresses(*exec.Cmd) error       { return supported() }
func (*process) wake()                          {}
func (*process) sleep(time.Duration) bool       { return false }
func (*process) askWhere()                      {}
func (*process) isAsleep() bool                 { return false }
func signalName(int) string                     { return "" }
