package streams

import (
	"testing"

	"github.com/lockstep/lockstep/runtime/graph"
)

// BenchmarkLaunch times unsynchronized launches of empty kernels, to completion.
func BenchmarkLaunch(b *testing.B) {
	for _, shape := range []struct {
		name     string
		branches int
	}{{"paths2", 2}, {"paths4", 4}, {"paths64", 64}} {
		b.Run("graph="+shape.name+"/impl=pool", func(b *testing.B) {
			instance := instantiate(b, paths(shape.branches), idle)
			timeLaunches(b, instance.Launch)
		})
		b.Run("graph="+shape.name+"/impl=create", func(b *testing.B) {
			timeLaunches(b, newCreator(instantiate(b, paths(shape.branches), idle)).launch)
		})
	}
}

func timeLaunches(b *testing.B, launch func(*Stream, []graph.Buffer, []uint64) error) {
	stream, buffers, scalars := open(b), []graph.Buffer{graph.Wrap(word)}, []uint64{0}
	b.ReportAllocs()
	b.ResetTimer()
	for range b.N { // not b.Loop, which would stop the clock before the last wait
		must(b, launch(stream, buffers, scalars))
	}
	must(b, stream.Synchronize())
}

// A creator is the baseline. It uses the same plan, packets and queues, but
// creates and arms a signal for each segment at each launch, and resets none.
// It keeps the fence, since launches still share their outputs.
type creator struct {
	*Instance
	waits [][]int // by step: the steps whose signals its barrier waits for
	made  []*signal
}

func newCreator(instance *Instance) *creator {
	c := &creator{Instance: instance, waits: make([][]int, len(instance.steps)), made: make([]*signal, len(instance.steps))}
	producer := map[*signal]int{}
	for i, step := range instance.steps {
		producer[step.done] = i
		for _, awaited := range step.waits {
			if awaited != nil {
				c.waits[i] = append(c.waits[i], producer[awaited])
			}
		}
	}
	instance.pool = nil
	return c
}

func (c *creator) launch(stream *Stream, buffers []graph.Buffer, scalars []uint64) error {
	if err := c.admit(stream, buffers, scalars); err != nil {
		return err
	}
	own := c.begin(stream, buffers, scalars)
	for i := range c.steps {
		patched := c.steps[i].patch(own)
		if patched.kind == dispatchPacket {
			c.made[i] = new(signal)
			c.made[i].arm()
			patched.done = c.made[i]
		}
		for slot, producer := range c.waits[i] {
			patched.waits[slot] = c.made[producer]
		}
		stream.enqueue(c.steps[i].lane, patched)
	}
	stream.flush()
	return nil
}
