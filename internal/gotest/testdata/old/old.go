//go:build !plan9
// +build !plan9

// Package old is written for a Go without generics, whose loops share their variables.
package old

import (
	"os"
	"sync/atomic"
)

var (
	_, _     = os.Stat(".") // a dependency may look around as it initializes
	requests = make(chan chan int64)
	served   int64
)

func init() {
	go func() {
		for reply := range requests {
			reply <- atomic.AddInt64(&served, 1)
		}
	}()
}

// Ticket returns 1, 2, 3 and so on, from a goroutine that init started.
func Ticket() int64 {
	reply := make(chan int64)
	requests <- reply
	return <-reply
}

// Variables counts the distinct variables of three loops of two iterations.
func Variables() int {
	seen := map[*int]bool{}
	for i := 0; i < 2; i++ {
		seen[&i] = true
	}
	for key := range map[int]bool{1: true, 2: true} {
		seen[&key] = true
	}
	c := make(chan int, 2)
	c <- 1
	c <- 2
	close(c)
	for item := range c {
		seen[&item] = true
	}
	return len(seen)
}
