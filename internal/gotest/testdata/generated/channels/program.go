// Package channels generates small programs with channels, select and cancellation. It runs them on
// goroutines, and also finds all that they can do, by brute force on a model of Go's rules.
package channels

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"
)

type kind int

const (
	send kind = iota
	receive
	choose
	closes
	length
	cancel
	askErr
	add
	load
)

// done is the index, among the channels, of the context's.
const done = 2

// A selectCase sends on a channel or receives from it.
type selectCase struct {
	channel int
	sends   bool
}

type operation struct {
	kind kind
	// cases has one for an operation that is no select.
	cases      []selectCase
	hasDefault bool
}

// A Program has a script for each goroutine.
type Program struct {
	capacities [2]int
	scripts    [][]operation
}

// Generate gives the program of a seed.
func Generate(seed uint64) Program {
	random := rand.New(rand.NewPCG(seed, 0))
	program := Program{capacities: [2]int{random.IntN(2), random.IntN(3)}}
	kinds := []kind{send, send, receive, receive, choose, choose, choose, choose, closes, length, cancel, askErr, add, load}
	goroutines := 2 + random.IntN(3)
	for range goroutines {
		var script []operation
		for range 5 - goroutines + random.IntN(2) {
			next := operation{kind: kinds[random.IntN(len(kinds))]}
			next.cases = []selectCase{{random.IntN(2), next.kind == send}}
			if next.kind == choose {
				next.cases, next.hasDefault = nil, random.IntN(3) == 0
				for _, channel := range random.Perm(3)[:1+random.IntN(3)] {
					next.cases = append(next.cases, selectCase{channel, channel != done && random.IntN(2) == 0})
				}
			}
			script = append(script, next)
		}
		program.scripts = append(program.scripts, script)
	}
	return program
}

// Goroutines counts the scripts.
func (p Program) Goroutines() int { return len(p.scripts) }

// Run returns what each goroutine has seen, once none can go on.
func (p Program) Run() string {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	channels := [2]chan int{make(chan int, p.capacities[0]), make(chan int, p.capacities[1])}
	logs := make([]string, len(p.scripts))
	var counter atomic.Int32
	do := func(goroutine int, next operation) (seen string) {
		defer func() {
			if recover() != nil {
				seen = "panic"
			}
		}()
		switch channel := next.cases[0].channel; next.kind {
		case send:
			channels[channel] <- goroutine + 1
			return sent(channel)
		case receive:
			return received(channel, <-channels[channel])
		case choose:
			return runSelect(next, channels, ctx.Done(), goroutine+1)
		case closes:
			close(channels[channel])
		case length:
			return fmt.Sprint(len(channels[channel]))
		case cancel:
			stop()
		case askErr:
			return fmt.Sprint(ctx.Err() != nil)
		case add:
			return fmt.Sprint(counter.Add(1))
		case load:
			return fmt.Sprint(counter.Load())
		}
		return "ok"
	}
	for goroutine, script := range p.scripts {
		go func() {
			for _, next := range script {
				seen := do(goroutine, next)
				logs[goroutine] += seen + ";"
			}
		}()
	}
	time.Sleep(time.Second)
	return fmt.Sprintf("%q", logs)
}

func sent(channel int) string { return fmt.Sprint("sent on ", channel) }

func received(channel, value int) string { return fmt.Sprint(value, " from ", channel) }

func runSelect(next operation, channels [2]chan int, cancelled <-chan struct{}, value int) string {
	var in, out [2]chan int
	var stop <-chan struct{}
	for _, each := range next.cases {
		switch {
		case each.channel == done:
			stop = cancelled
		case each.sends:
			out[each.channel] = channels[each.channel]
		default:
			in[each.channel] = channels[each.channel]
		}
	}
	if next.hasDefault {
		select {
		case out[0] <- value:
			return sent(0)
		case out[1] <- value:
			return sent(1)
		case got := <-in[0]:
			return received(0, got)
		case got := <-in[1]:
			return received(1, got)
		case <-stop:
			return received(done, 0)
		default:
			return "default"
		}
	}
	select {
	case out[0] <- value:
		return sent(0)
	case out[1] <- value:
		return sent(1)
	case got := <-in[0]:
		return received(0, got)
	case got := <-in[1]:
		return received(1, got)
	case <-stop:
		return received(done, 0)
	}
}
