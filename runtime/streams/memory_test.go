package streams

import (
	"runtime"
	"testing"
	"weak"

	"github.com/lockstep/lockstep/runtime/graph"
)

func TestIdleStreamKeepsNoBuffer(t *testing.T) {
	instance, stream := instantiate(t, paths(2), idle), open(t)
	data := make([]uint64, 1024)
	kept := weak.Make(&data[0])
	must(t, instance.Launch(stream, []graph.Buffer{graph.Wrap(data[:1])}, []uint64{0}))
	must(t, stream.Synchronize())
	if runtime.GC(); kept.Value() != nil {
		t.Error("the buffer of a finished launch is still alive")
	}
	runtime.KeepAlive(instance)
}
