package profiler_test

import (
	"errors"
	"io"
	"strings"
	"testing"
)

func TestTraceHasNamesAndArrows(t *testing.T) {
	capture := sample()
	capture.Names = []string{"load"}
	var trace strings.Builder
	if err := capture.WriteTrace(&trace); err != nil {
		t.Fatal(err)
	}
	decode(t, trace.String())
	for part, want := range map[string]int{`"name": "load"`: 2, `"name": "task 3"`: 2, `"ph": "s"`: 1, "thread_name": 6} {
		if got := strings.Count(trace.String(), part); got != want {
			t.Errorf("%s appears %d times, not %d, in %s", part, got, want, &trace)
		}
	}
}

func TestTraceReportsBadRecordsAndFailedWrites(t *testing.T) {
	_, closed := io.Pipe()
	if err := errors.Join(closed.Close(), sample().WriteTrace(closed)); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
	capture := sample()
	capture.Records[1].Start = -1
	if err := capture.WriteTrace(io.Discard); err == nil || !strings.Contains(err.Error(), "record 1: Start -1") {
		t.Errorf("got %v", err)
	}
	capture.Records[1].Core = 6
	if err := capture.WriteTrace(io.Discard); err == nil || !strings.Contains(err.Error(), "record 1: Core 6") {
		t.Errorf("got %v", err)
	}
}
