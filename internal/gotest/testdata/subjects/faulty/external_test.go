package faulty_test

import (
	"sync/atomic"
	"testing"
)

func TestDeclaredTwice(*testing.T) {}

func TestExternalAtomics(t *testing.T) {
	var word int32
	go atomic.StoreInt32(&word, 1)
	if first := atomic.LoadInt32(&word); first != atomic.LoadInt32(&word) {
		t.Fatal("it changed") // want violated: it changed
	}
}
