package handoff_test

import (
	"fmt"
	"log"

	"github.com/lockstep/lockstep/runtime/handoff"
)

// Three items pass through a ring of two. The producer waits for room, and the
// consumer drains what is left after Close.
func Example() {
	ring, err := handoff.New[string](2)
	if err != nil {
		log.Fatal(err)
	}
	go func() {
		defer ring.Close()
		if _, err := ring.PushBatch([]string{"one", "two", "three"}); err != nil {
			log.Print(err)
		}
	}()
	for {
		word, err := ring.Pop()
		if err != nil {
			fmt.Println(err)
			return
		}
		fmt.Println(word)
	}
	// Output:
	// one
	// two
	// three
	// handoff: the ring is closed
}
