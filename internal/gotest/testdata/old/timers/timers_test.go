package timers

import (
	"testing"
	"time"
)

func TestTimersKeepStaleValues(t *testing.T) {
	timer := time.NewTimer(time.Millisecond)
	for len(timer.C) == 0 {
		time.Sleep(time.Millisecond)
	}
	if timer.Stop() || cap(timer.C) != 1 {
		t.Fatal("the timer is one of Go 1.23")
	}
	<-timer.C
}
