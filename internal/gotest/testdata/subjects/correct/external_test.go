package correct_test

import (
	. "sync"
	"testing"
	. "time"
)

func TestDotImports(t *testing.T) {
	var group WaitGroup
	began := Now()
	group.Go(func() { Sleep(Millisecond) })
	group.Wait()
	if Since(began) <= Millisecond {
		t.Fatal("the sleep was short")
	}
}

func BenchmarkStillCompiles(b *testing.B) { b.Skip() }
