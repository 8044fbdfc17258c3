//go:build unix

package main

import (
	"os"
	"syscall"
	"testing"
	"time"
)

// If it does not survive, the test binary dies of the signal.
func TestABuildWithAFaultSurvivesOneInterruptHeardTwice(t *testing.T) {
	t.Setenv("LOCKSTEP_APPLIED_FAULT", `{"ID": "lost-wakeup"}`)
	ctx, stop := untilInterrupt()
	defer stop()
	for range 2 {
		if err := syscall.Kill(os.Getpid(), syscall.SIGINT); err != nil {
			t.Fatal(err)
		}
		<-ctx.Done()
		time.Sleep(20 * time.Millisecond)
	}
}
