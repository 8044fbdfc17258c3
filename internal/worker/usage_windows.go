package worker

import (
	"time"

	"syscall"
)

func userCPUTime() time.Duration {
	var created, exited, kernel, user syscall.Filetime
	// A process may always ask this about itself.
	self, _ := syscall.GetCurrentProcess()
	_ = syscall.GetProcessTimes(self, &created, &exited, &kernel, &user)
	const unit = 100 * time.Nanosecond
	return time.Duration(int64(user.HighDateTime)<<32|int64(user.LowDateTime)) * unit
}
