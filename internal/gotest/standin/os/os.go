// Package os stands in for os.Exit.
package os

import "github.com/lockstep/lockstep/internal/gotest/standin"

// Exit ends the run rather than the process.
func Exit(code int) { standin.Exit(code, "") }
