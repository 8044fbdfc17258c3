package withc

import (
	"sync"
	"testing"
)

func TestCStartsAfresh(t *testing.T) {
	var group sync.WaitGroup
	group.Go(func() { count() })
	if group.Wait(); count() != 2 {
		t.Fatal("an earlier run shows")
	}
}

func TestBlockingC(t *testing.T) { block() }
