package properties

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"
	"pgregory.net/rapid"
)

// addAll loses an update only if two amounts above 4 meet.
func addAll(amounts []int) (sum, want int64) {
	var total atomic.Int64
	var group sync.WaitGroup
	for _, amount := range amounts {
		want += int64(amount)
		group.Go(func() {
			if amount > 4 {
				total.Store(total.Load() + int64(amount))
			}
		})
	}
	group.Wait()
	for _, amount := range amounts {
		if amount <= 4 {
			total.Add(int64(amount))
		}
	}
	return total.Load(), want
}

var amounts = rapid.SliceOfN(rapid.IntRange(0, 100), 0, 6)

func TestInputAndSchedule(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if sum, want := addAll(amounts.Draw(t, "amounts")); sum != want {
			t.Fatal("lost") // want violated: [rapid] draw amounts: []int{5, 5}
		}
	})
}

func TestMakeCheck(t *testing.T) {
	t.Run("first", rapid.MakeCheck(func(t *rapid.T) { rapid.Int().Draw(t, "unused") }))
	t.Run("second", rapid.MakeCheck(func(t *rapid.T) {
		if rapid.Int().Draw(t, "n") < -1000 {
			t.Errorf("too low") // want violated: [rapid] draw n: -1001
		}
	}))
}

func TestTwoChecks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { rapid.Bool().Draw(t, "unused") })
	rapid.Check(t, func(t *rapid.T) {
		if strings.Contains(rapid.String().Draw(t, "text"), "?") {
			t.Fail() // want violated: [rapid] draw text: "?"
		}
	})
}

type stack struct{ items []int }

func (s *stack) Push(t *rapid.T) { s.items = append(s.items, rapid.IntRange(0, 9).Draw(t, "item")) }

func (s *stack) Pop(t *rapid.T) {
	if len(s.items) == 0 {
		t.Skip("it is empty")
	}
	s.items = s.items[:len(s.items)-1]
}

func (s *stack) Check(t *rapid.T) {
	if len(s.items) > 2 && s.items[2] > 6 {
		t.Fatal("bad stack") // want TestStateMachine violated: [rapid] draw item: 7
	}
}

func TestStateMachine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { t.Repeat(rapid.StateMachineActions(new(stack))) })
}

func TestPanic(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		_ = make([]int, 3)[rapid.IntRange(0, 50).Draw(t, "index")] // want violated: [rapid] draw index: 3
	})
}

func TestDeadlock(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		room := make(chan int, 3)
		for i := range rapid.IntRange(0, 50).Draw(t, "items") {
			room <- i // want violated: [rapid] draw items: 4
		}
	})
}

func TestFailureInAGoroutine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.Uint8().Draw(t, "n")
		var group sync.WaitGroup
		group.Go(func() {
			if n > 9 {
				t.Error("too high") // want violated: [rapid] draw n: 0xa
			}
		})
		group.Wait()
	})
}

func TestEveryGenerator(t *testing.T) {
	type record struct {
		Name  string
		Sizes map[int8]float32
		Next  *bool
	}
	rapid.Check(t, func(t *rapid.T) {
		ctx, cleaned := t.Context(), make(chan struct{})
		context.AfterFunc(ctx, func() { close(cleaned) })
		t.Cleanup(func() { <-cleaned })
		rapid.Make[record]().Draw(t, "record")
		word := rapid.StringMatching(`[a-c]{2}\d+`).Draw(t, "word")
		odd := rapid.Int().Filter(func(n int) bool { return n%2 != 0 }).Draw(t, "odd")
		order := rapid.Permutation([]int{1, 2, 3}).Draw(t, "order")
		distinct := rapid.SliceOfNDistinct(rapid.Byte(), 2, 4, rapid.ID).Draw(t, "distinct")
		if len(word) < 3 || odd%2 == 0 || order[0]+order[1]+order[2] != 6 || distinct[0] == distinct[1] {
			t.Fatal("a generator has broken its promise")
		}
	})
}

func TestSomeInputsSkipped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if rapid.Bool().Draw(t, "skip") {
			t.Skip()
		}
	})
}

func TestSkipInABubble(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			if rapid.Bool().Draw(t, "skip") {
				t.Skip()
			}
		})
	})
}

func TestFailureInABubble(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			if rapid.Bool().Draw(t, "fail") {
				t.Fatal("in the bubble") // want violated: in the bubble
			}
		})
	})
}

func TestNoActionIsValid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { // want violated: can't find a valid
		t.Repeat(map[string]func(*rapid.T){"only": func(t *rapid.T) { t.Skip() }})
	})
}

func TestGopter(t *testing.T) {
	properties := gopter.NewProperties(nil)
	properties.Property("nothing is lost", prop.ForAll(func(a, b int) bool {
		sum, want := addAll([]int{a, b})
		return sum == want
	}, gen.IntRange(0, 100), gen.IntRange(0, 100)))
	properties.TestingRun(t) // want violated: printed: ! nothing is lost
}

func TestGopterHolds(t *testing.T) {
	properties := gopter.NewProperties(nil)
	properties.Property("nothing is lost", prop.ForAll(func(a int) bool {
		sum, want := addAll([]int{a, 1})
		return sum == want
	}, gen.IntRange(0, 100)))
	properties.TestingRun(t)
}

// TestGopterOnRareValues has one schedule for each seed, and gopter takes its seed from the clock.
func TestGopterOnRareValues(t *testing.T) {
	properties := gopter.NewProperties(nil)
	properties.Property("is not 777", prop.ForAll(func(n int) bool { return n != 777 }, gen.IntRange(0, 3000)))
	properties.TestingRun(t) // want violated: printed: ARG_0: 777
}
