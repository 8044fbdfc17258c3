package correct

import (
	"iter"
	"maps"
	"math"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"
)

type (
	pipe  chan error
	truth bool
)

func drain[C ~chan E, E any](c C) (items []E) {
	for item := range c {
		items = append(items, item)
	}
	return items
}

func deliver[T any](c chan<- T, items ...T) {
	for _, item := range items {
		c <- item
	}
	close(c)
}

func TestBufferedChannels(t *testing.T) {
	c := make(pipe, 2)
	c <- errSentinel
	c <- nil
	equal(t, []int{len(c), cap(c), 4 / len(c), reflect.ValueOf(c).Len()}, []int{2, 2, 2, 2})
	select {
	case c <- nil:
		t.Fatal("sent on a full channel")
	default:
	}
	close(c)
	equal(t, drain(c), []error{errSentinel, nil})
	var item, ok = (<-c)
	equal(t, item == nil && !ok, true)
	panics(t, "send on closed channel", func() { c <- nil })
	panics(t, "close of closed channel", func() { close(c) })
	panics(t, "close of nil channel", func() { close(pipe(nil)) })
}

func TestChannelsKeepOrder(t *testing.T) {
	for capacity := range 3 {
		c := make(chan int, capacity)
		go deliver(c, 1, 2, 3, 4)
		equal(t, drain(c), []int{1, 2, 3, 4})
	}
}

func TestCloseWakesEveryone(t *testing.T) {
	in, out := make(chan int), make(chan int)
	var group sync.WaitGroup
	group.Go(func() { <-in })
	group.Go(func() { <-in })
	go close(in)
	group.Wait()
	select {
	case out <- 1:
		t.Fatal("a select met itself")
	case <-out:
		t.Fatal("a select met itself")
	case <-chan int(nil):
		t.Fatal("received from nil")
	case _, ok := <-in:
		equal(t, ok, false)
	}
}

func TestChannelsOrderMemory(t *testing.T) {
	shared, slots := 0, make(chan struct{}, 1)
	meeting := make(chan struct{})
	for range 2 {
		go func() {
			slots <- struct{}{}
			shared++
			<-slots
			<-meeting
		}()
	}
	meeting <- struct{}{}
	meeting <- struct{}{}
	equal(t, shared, 2)
}

func either(a, b <-chan int) int {
	select {
	case a := <-a:
		return a
	case b, _ := <-b:
		return b
	}
}

func TestSelectForms(t *testing.T) {
	var order []int
	c, results := make(chan int, 1), map[int]int{}
	evaluate := func(n int) chan int {
		order = append(order, n)
		return c
	}
loop:
	for {
		select {
		case evaluate(1) <- 7:
			continue loop
		case results[len(order)] = <-evaluate(2):
			if len(order) > 0 {
				break loop
			}
			break
		}
	}
	equal(t, order, []int{1, 2, 1, 2})
	equal(t, results, map[int]int{4: 7})
	nested := make(chan chan int, 1)
	nested <- c
	<-nested <- 3
	equal(t, either(nil, c), 3)
}

// The process first initializes with every choice the same, as a shrunk schedule may have it.
func init() {
	idle, done := make(chan bool), make(chan bool)
	close(idle)
	close(done)
	for range 1000 {
		select {
		case <-idle:
		case <-done:
			return
		}
	}
	panic("a select starved one of its cases")
}

func TestReflectedChannels(t *testing.T) {
	c := reflect.MakeChan(reflect.TypeFor[chan int](), 0)
	go c.Send(reflect.ValueOf(5))
	chosen, value, ok := reflect.Select([]reflect.SelectCase{{Dir: reflect.SelectRecv}, {Dir: reflect.SelectRecv, Chan: c}})
	equal(t, []any{chosen, value.Interface(), ok}, []any{1, 5, true})
	equal(t, c.TrySend(value), false)
	c.Close()
	_, ok = <-c.Interface().(chan int)
	equal(t, ok, false)
}

type recorder struct {
	label string
	out   chan any
}

func (r recorder) send(wide int64, flag truth, err error) { r.out <- []any{r.label, wide, flag, err} }

func TestGoEvaluatesItsOperandsAtOnce(t *testing.T) {
	r, shift := recorder{"before", make(chan any)}, 40
	go r.send(1<<shift, shift == 40, nil)
	r.label, shift = "after", 0
	equal(t, <-r.out, any([]any{"before", int64(1 << 40), truth(true), nil}))
	go func(a, b int) { r.out <- a + b }(pair(1))
	equal(t, <-r.out, 5)
	go deliver(r.out, []any{1, 2}...)
	equal(t, drain(r.out), []any{1, 2})
}

func TestRangingOverMaps(t *testing.T) {
	m, visits := map[any]int{1: 1, "two": 2, [1]bool{}: 3, nil: 4, new(int): 5}, 0
	for range m {
		visits++
		clear(m)
	}
	equal(t, visits, 1)
	var last struct{ key, value float64 }
	for last.key, last.value = range map[float64]float64{math.NaN(): 2} {
	}
	equal(t, last.value, 2)
	equal(t, slices.Sorted(maps.Values(map[int]int{1: 2, 3: 4})), []int{2, 4})
}

func TestPointerKeysRepeat(t *testing.T) {
	listeners := map[chan int]bool{}
	var group sync.WaitGroup
	for range 8 {
		c := make(chan int)
		listeners[c] = true
		group.Go(func() { equal(t, <-c, 1) })
	}
	for c := range listeners {
		c <- 1
	}
	group.Wait()
}

func TestPull(t *testing.T) {
	c := make(chan int)
	go deliver(c, 1, 2)
	next, stop := iter.Pull(func(yield func(int) bool) {
		for item := range c {
			if !yield(item) {
				return
			}
		}
	})
	item, ok := next()
	equal(t, item == 1 && ok, true)
	stop()
	_, ok = next()
	equal(t, ok, false)
}

func TestCrowds(t *testing.T) {
	const goroutines = 2000
	work, total := make(chan int), guarded{}
	var group sync.WaitGroup
	for range goroutines {
		group.Go(func() {
			item := <-work
			total.Lock()
			defer total.Unlock()
			total.count += item
		})
	}
	for range goroutines {
		work <- 1
	}
	group.Wait()
	equal(t, total.count, goroutines)
}

func label[K ~string](m map[K]int) { m["label"] = 1 }

func TestUntypedOperandsKeepTheirTypes(t *testing.T) {
	m, shift := map[string]int{}, 40
	label(m)
	equal(t, m["label"], 1)
	r := recorder{"", make(chan any)}
	go r.send(-(1 << shift), !(shift < 40), nil)
	equal(t, <-r.out, any([]any{"", int64(-1 << 40), truth(true), nil}))
}

func TestALabelMayEndASelect(t *testing.T) {
	select {
	case <-time.After(0):
		goto end
	end:
	}
}

func TestReflectedReceivers(t *testing.T) {
	c := make(chan int, 1)
	c <- 1
	value := reflect.ValueOf(c)
	type inner struct{ *reflect.Value }
	equal(t, []int{(&value).Len(), struct{ inner }{inner{&value}}.Len()}, []int{1, 1})
}
