package streams

import (
	"errors"
	"fmt"
)

var (
	// ErrConfig means that a setting is out of range, or that an Instance or
	// a Stream is missing or was not made by this package.
	ErrConfig = errors.New("streams: bad configuration")
	// ErrTooLarge means that a graph's outputs exceed InstanceConfig.HeapBytes.
	ErrTooLarge = errors.New("streams: the graph's outputs are too large")
	// ErrClosed means that a Stream was used after Close.
	ErrClosed = errors.New("streams: the stream is closed")
	// ErrConcurrent means that a call overlapped another on the same Stream or Instance, and was refused.
	ErrConcurrent = errors.New("streams: in use by another goroutine")
)

// None is the StreamConfig.Spins that asks for no spinning at all.
const None = -1

// StreamConfig tunes a [Stream]. Zero fields take their defaults.
type StreamConfig struct {
	// QueueCapacity is how many packets the launch stream and each of its side
	// streams can hold: 1 to 1,048,576, by default 1,024.
	QueueCapacity int
	// Spins is how many times a stream that must wait looks again before it
	// parks: up to 1,048,576, by default 4, or None.
	Spins int
}

// InstanceConfig tunes an [Instance]. Zero fields take their defaults.
type InstanceConfig struct {
	// Fences is how many launches may be unfinished before the next one waits:
	// 1 to 65,536, by default 16.
	Fences int
	// HeapBytes is the most that Instantiate may allocate for the nodes' fresh
	// outputs. The default is 256 MiB.
	HeapBytes int
}

// setting returns value, or its default if it is zero.
func setting(name string, value, byDefault, limit int) (int, error) {
	if value < 0 || value > limit {
		return 0, fmt.Errorf("%w: %s is %d, outside 0 to %d", ErrConfig, name, value, limit)
	}
	if value == 0 {
		return byDefault, nil
	}
	return value, nil
}

// A NodeError is the failure of a kernel.
type NodeError struct {
	Launch      uint64 // counts the launches of its Instance from 0
	Node, Block int
	Name        string
	Err         error // what the kernel returned, or a *graph.PanicError
}

func (e *NodeError) Error() string {
	return fmt.Sprintf("streams: launch %d, node %d %q, block %d: %v", e.Launch, e.Node, e.Name, e.Block, e.Err)
}

// Unwrap returns Err.
func (e *NodeError) Unwrap() error { return e.Err }
