package campaign

import (
	"time"

	"golang.org/x/sys/windows"
)

func userCPUTime() time.Duration {
	var created, exited, kernel, user windows.Filetime
	// A process may always ask this about itself.
	_ = windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user)
	const unit = 100 * time.Nanosecond
	return time.Duration(int64(user.HighDateTime)<<32|int64(user.LowDateTime)) * unit
}
