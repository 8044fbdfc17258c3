package streams

import (
	"runtime/debug"

	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/handoff"
	"github.com/lockstep/lockstep/runtime/seam"
)

// A lane is one in-order stream: a queue, and the goroutine that works through
// it. Lane 0 of a Stream is the launch stream, and the rest are side streams.
type lane struct {
	stream    *Stream
	index     int
	queue     *handoff.Ring[packet]
	signalled *seam.Parker // the lane sleeps here at a barrier

	current  packet
	call     graph.Call
	inKernel bool
}

var laneNames = [maxLanes]string{"launch stream", "side stream 1", "side stream 2", "side stream 3"}

func (l *lane) start() { seam.Go(laneNames[l.index], l.serve) }

func (l *lane) serve() {
	defer l.surviveGoexit()
	for {
		var err error
		if l.current, err = l.queue.Pop(); err != nil {
			l.stream.threads.Done()
			return
		}
		l.process(&l.current)
	}
}

// surviveGoexit hands the lane to a new goroutine if a kernel ended this one,
// as t.Fatal does. Otherwise Synchronize would wait for ever.
func (l *lane) surviveGoexit() {
	if !l.inKernel {
		return
	}
	l.inKernel = false
	l.fail(&graph.PanicError{Value: "runtime.Goexit", Stack: debug.Stack()})
	l.current.done.complete()
	l.stream.wake(l.current.wake)
	l.start()
}

func (l *lane) process(p *packet) {
	switch p.kind {
	case barrierPacket:
		for i := 0; i < barrierWidth && p.waits[i] != nil; i++ {
			l.await(p.waits[i])
		}
	case resetPacket:
		p.launch.reset()
	case dispatchPacket:
		for _, node := range p.segment.Nodes {
			l.runNode(p.launch, node)
		}
		clear(l.call.Args[:cap(l.call.Args)]) // so as not to keep the caller's memory alive
		// Even after a failure, so that the queues drain and the pool stays sound.
		p.done.complete()
	case finishPacket:
		p.launch.finish()
	case markerPacket:
		l.stream.drained.Unpark()
	}
	l.stream.wake(p.wake)
}

// await returns once s passes. Whoever completes s gives the permit afterwards,
// so a completion between the test and Park is not missed.
func (l *lane) await(s *signal) {
	for spins := l.stream.spins; !s.passes(); spins-- {
		if spins > 0 {
			seam.Yield()
		} else {
			l.signalled.Park()
		}
	}
}

// runNode calls the node's kernel for each part of each block, in turn, unless
// the stream has failed.
func (l *lane) runNode(own *launch, index int) {
	node := own.instance.definition.Node(index)
	if node.Kernel == nil {
		return
	}
	call := &l.call
	own.arguments.Load(index, own.instance.outputs, call)
	call.Context, call.Task, call.Core = l.stream.context, own.number, l.index
	parts := call.Parts
	for block := range node.Blocks {
		for part := range parts {
			if l.stream.failure.Load() != nil {
				return
			}
			call.Block, call.Part = block, part
			l.inKernel = true
			err := node.Kernel.Run(call)
			l.inKernel = false
			if err != nil {
				l.fail(err)
			}
		}
	}
}

// fail blames the lane's latest call, unless another has failed first.
func (l *lane) fail(err error) {
	own, node := l.current.launch, l.call.Node
	name := own.instance.definition.Node(node).Name
	failure := &NodeError{Launch: own.number, Node: node, Block: l.call.Block, Name: name, Err: err}
	if l.stream.failure.CompareAndSwap(nil, failure) {
		l.stream.cancel()
	}
}
