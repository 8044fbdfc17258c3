package standin

import (
	"reflect"
	"unsafe"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/opcode"
)

// A channel is the state of one of the program's channels. The real one gives
// it a type, a capacity and an identity, and stays empty and open. As in Go's
// runtime, waiters queue in order and values pass to them directly.
type channel struct {
	name      string
	capacity  int
	buffer    []message
	senders   []*Case
	receivers []*Case
	closed    bool
	timer     *Timer
	bubble    *bubble // in which it was made
	choices   int     // see selection.shift

	// For the race detector: the close, the number of sends so far, and the
	// receives that made room for sends yet to come.
	closer unsafe.Pointer
	sent   int
	room   []unsafe.Pointer
}

// A message is a value, and the address that its sender released.
type message struct {
	value any
	edge  unsafe.Pointer
}

// A channelError is the runtime's panic on the misuse of a channel.
type channelError string

func (e channelError) Error() string { return string(e) }

// RuntimeError makes it a runtime.Error.
func (channelError) RuntimeError() {}

func addressOf(c any) unsafe.Pointer { return reflect.ValueOf(c).UnsafePointer() }

// Make puts a channel that was just made under control.
func Make[C any](c C) C {
	adopt(c, "channel", reflect.ValueOf(c).Cap())
	return c
}

// MakeSignal makes a channel that is only ever closed. Explanations call it by noun.
func MakeSignal(noun string) chan struct{} {
	c := make(chan struct{})
	adopt(c, noun, 0)
	return c
}

func adopt(c any, noun string, capacity int) *channel {
	thread, state := Self(), &channel{name: noun, capacity: capacity, bubble: currentBubble()}
	if current.tracing {
		state.name = "the " + noun + place(" of ")
	}
	thread.Do(func() { current.channels[addressOf(c)] = state })
	return state
}

// A Sender is a channel about to be sent on. It is apart from its methods so
// that the value has only to be assignable to the element type.
type Sender[T any] struct{ address unsafe.Pointer }

// To returns c as a Sender.
func To[T any](c chan<- T) Sender[T] { return Sender[T]{addressOf(c)} }

// Send is the send statement.
func (s Sender[T]) Send(value T) { Select(false, s.Sending(value)) }

// Sending is a send as a case of Select.
func (s Sender[T]) Sending(value T) *Case { return &Case{address: s.address, send: true, value: value} }

// A Receipt is a receive as a case of Select.
type Receipt[T any] struct{ Case }

// Receiving returns the case that receives from c.
func Receiving[T any](c <-chan T) *Receipt[T] { return &Receipt[T]{Case{address: addressOf(c)}} }

// Value returns what was received, once Select has chosen this case.
func (r *Receipt[T]) Value() T {
	value, _ := r.Result()
	return value
}

// Result is Value, and whether a send delivered it.
//
//go:norace
func (r *Receipt[T]) Result() (T, bool) {
	value, _ := r.value.(T)
	return value, !r.closed
}

// Receive is the receive operator.
func Receive[T any](c <-chan T) T {
	value, _ := ReceiveOK(c)
	return value
}

// ReceiveOK is the receive operator in its comma-ok form.
func ReceiveOK[T any](c <-chan T) (T, bool) {
	receipt := Receiving(c)
	Select(false, &receipt.Case)
	return receipt.Result()
}

// Length is len, for a channel.
func Length(c any) int {
	thread, address := Self(), addressOf(c)
	if address == nil {
		return 0
	}
	state := controlled(address)
	thread.Step(opcode.Load, address, 0)
	return Observe(func() int {
		if state.timer != nil && !current.BufferedTimers {
			return 0
		}
		state.tick(thread.Now())
		return len(state.buffer)
	})
}

func controlled(address unsafe.Pointer) *channel {
	state := Observe(func() *channel { return current.channels[address] })
	if state == nil {
		Escape(foreignChannel)
	}
	return state
}

const foreignChannel = "uses a channel of the standard library's"

// Close is the built-in close.
func Close(c any) {
	thread, address := Self(), addressOf(c)
	if address == nil {
		panic(channelError("close of nil channel"))
	}
	state, wasClosed := controlled(address), new(bool)
	hook.Release(unsafe.Pointer(wasClosed))
	thread.Await(hook.Wait{
		Kind: opcode.Close, Address: address, Timeout: opcode.Forever,
		Effect:   func() { *wasClosed = !state.close(unsafe.Pointer(wasClosed)) },
		Describe: func() string { return "closes " + state.name },
	})
	if Peek(wasClosed) {
		panic(channelError("close of closed channel"))
	}
	hook.After(thread)
}

// CloseSignal closes c as part of another step, on the explorer's goroutine.
// The closing thread has released edge.
func CloseSignal(c chan struct{}, edge unsafe.Pointer) { current.channels[addressOf(c)].close(edge) }

// close reports whether the channel was open.
func (c *channel) close(edge unsafe.Pointer) bool {
	if c.closed {
		return false
	}
	c.closed, c.closer = true, edge
	for _, queue := range []*[]*Case{&c.receivers, &c.senders} {
		for len(*queue) > 0 {
			waiter := (*queue)[0]
			waiter.findClosed()
		}
	}
	return true
}

func (c *channel) canSend() bool {
	return c.closed || len(c.receivers) > 0 || len(c.buffer) < c.capacity
}

func (c *channel) canReceive() bool { return c.closed || len(c.senders) > 0 || len(c.buffer) > 0 }

func (c *channel) send(sender *Case) {
	switch {
	case c.closed:
		sender.findClosed()
	case c.capacity == 0:
		meet(sender, c.receivers[0])
	default:
		c.push(sender)
		if len(c.receivers) > 0 {
			c.pop(c.receivers[0])
		}
	}
}

func (c *channel) receive(receiver *Case) {
	switch {
	case len(c.buffer) > 0:
		c.pop(receiver)
		if len(c.senders) > 0 {
			c.push(c.senders[0])
		}
	case c.closed:
		receiver.findClosed()
	default:
		meet(c.senders[0], receiver)
	}
}

func meet(sender, receiver *Case) {
	receiver.value = sender.value
	receiver.complete(sender.edge())
	sender.complete(receiver.edge())
}

func (c *channel) push(sender *Case) {
	c.buffer = append(c.buffer, message{sender.value, sender.edge()})
	// The memory model orders the kth receive before the completion of send k+capacity.
	var after unsafe.Pointer
	if c.sent++; hook.RaceEnabled && c.sent > c.capacity {
		after, c.room = c.room[0], c.room[1:]
	}
	sender.complete(after)
}

func (c *channel) pop(receiver *Case) {
	first := c.buffer[0]
	c.buffer[0], c.buffer = message{}, c.buffer[1:]
	if hook.RaceEnabled && c.timer == nil {
		c.room = append(c.room, receiver.edge())
	}
	receiver.value = first.value
	receiver.complete(first.edge)
}
