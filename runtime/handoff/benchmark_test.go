package handoff

import (
	"fmt"
	"testing"
)

// BenchmarkHandoff moves one item per op between two goroutines that both block.
func BenchmarkHandoff(b *testing.B) {
	for _, capacity := range []int{1024, 8} {
		b.Run(fmt.Sprintf("cap=%d/impl=ring", capacity), func(b *testing.B) {
			ring := mustNew[int](b, capacity)
			go func() {
				for item := range b.N {
					if ring.Push(item) != nil {
						break
					}
				}
				ring.Close()
			}()
			sum := 0
			for item, err := ring.Pop(); err == nil; item, err = ring.Pop() {
				sum += item
			}
			checkSum(b, sum)
		})
		b.Run(fmt.Sprintf("cap=%d/impl=channel", capacity), func(b *testing.B) {
			channel := make(chan int, capacity)
			go func() {
				for item := range b.N {
					channel <- item
				}
				close(channel)
			}()
			sum := 0
			for item := range channel {
				sum += item
			}
			checkSum(b, sum)
		})
	}
}

// BenchmarkRoundTrip sends one item and waits for the answer, through two queues.
func BenchmarkRoundTrip(b *testing.B) {
	for _, capacity := range []int{1024, 8} {
		b.Run(fmt.Sprintf("cap=%d/impl=ring", capacity), func(b *testing.B) {
			there, back := mustNew[int](b, capacity), mustNew[int](b, capacity)
			defer there.Close()
			go func() {
				for item, err := there.Pop(); err == nil && back.Push(item) == nil; item, err = there.Pop() {
					continue
				}
			}()
			sum := 0
			for item := range b.N {
				_ = there.Push(item) // a failure would show in the sum
				answer, _ := back.Pop()
				sum += answer
			}
			checkSum(b, sum)
		})
		b.Run(fmt.Sprintf("cap=%d/impl=channel", capacity), func(b *testing.B) {
			there, back := make(chan int, capacity), make(chan int, capacity)
			defer close(there)
			go func() {
				for item := range there {
					back <- item
				}
			}()
			sum := 0
			for item := range b.N {
				there <- item
				sum += <-back
			}
			checkSum(b, sum)
		})
	}
}

func checkSum(b *testing.B, sum int) {
	b.Helper()
	if want := b.N * (b.N - 1) / 2; sum != want {
		b.Fatalf("the items add up to %d, want %d", sum, want)
	}
}
