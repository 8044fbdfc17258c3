// Package together has parallel tests that each hold alone.
package together

import (
	"sync/atomic"
	"testing"
)

var setting atomic.Int32

func TestChangesASetting(t *testing.T) {
	t.Parallel()
	setting.Store(1)
	setting.Store(0)
}

func TestReadsTheSetting(t *testing.T) {
	t.Parallel()
	if setting.Load() != 0 {
		t.Fatal("changed") // want violated: TestChangesASetting, TestReadsTheSetting
	}
}

func TestBystander(t *testing.T) { t.Parallel() }

// go test never runs this beside another.
func TestSerial(t *testing.T) {
	if setting.Load() != 0 {
		t.Fatal("changed")
	}
}
