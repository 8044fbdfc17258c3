package ringheap_test

import (
	"errors"
	"fmt"
	"testing"
	"unsafe"

	"github.com/lockstep/lockstep/runtime/ringheap"
)

func Example() {
	heap, err := ringheap.New(ringheap.Config{Bytes: 256, Window: 4})
	if err != nil {
		panic(err)
	}
	const tag = 7
	first, _ := heap.Allocate(150, tag)
	_, err = heap.TryAllocate(150, tag)
	fmt.Println(err)

	go func() { _ = heap.Release(first.ID) }()
	second, _ := heap.Allocate(150, tag)
	fmt.Printf("%+v\n", second)
	// Output:
	// heap or window is full
	// {ID:1 Offset:0 Size:192 Vouched:true}
}

func TestBadConfigurationsAreRefused(t *testing.T) {
	for _, config := range []ringheap.Config{
		{Bytes: 0, Window: 1}, {Bytes: -64, Window: 1}, {Bytes: 100, Window: 1}, {Bytes: ringheap.MaxBytes + 64, Window: 1},
		{Bytes: 64, Window: 0}, {Bytes: 64, Window: 3}, {Bytes: 64, Window: 2 * ringheap.MaxWindow},
		{Bytes: 64, Window: 1, Spins: -1}, {Bytes: 64, Window: 1, Memory: make([]byte, 63)},
	} {
		if _, err := ringheap.New(config); !errors.Is(err, ringheap.ErrConfig) {
			t.Errorf("%+v: got %v", config, err)
		}
	}
}

func TestSuppliedMemoryIsUsedFromItsFirstAlignedByte(t *testing.T) {
	for skew := range ringheap.Alignment {
		memory := make([]byte, 256)[skew : skew+128]
		heap, err := ringheap.New(ringheap.Config{Bytes: 64, Window: 1, Memory: memory})
		if err != nil {
			t.Fatal(err)
		}
		address := uintptr(unsafe.Pointer(&heap.Bytes(0, 64)[0]))
		if skipped := address - uintptr(unsafe.Pointer(&memory[0])); address%64 != 0 || skipped >= 64 {
			t.Errorf("skew %d: address %#x, %d bytes in", skew, address, skipped)
		}
	}
}

// cycle returns a step that keeps some blocks live, and so wraps and fills the window.
func cycle(tb testing.TB, size int, tag ringheap.Tag) func() {
	tb.Helper()
	const held = 8
	heap, err := ringheap.New(ringheap.Config{Bytes: 1 << 14, Window: 64})
	if err != nil {
		tb.Fatal(err)
	}
	return func() {
		block, err := heap.Allocate(size, tag)
		if err == nil && block.ID >= held {
			err = heap.Release(block.ID - held)
		}
		if err != nil {
			tb.Fatal(err)
		}
	}
}

func TestSteadyStateDoesNotAllocate(t *testing.T) {
	step := cycle(t, 300, 1)
	laps := func() {
		for range 1000 {
			step()
		}
	}
	if allocations := testing.AllocsPerRun(3, laps); allocations != 0 {
		t.Errorf("%v allocations in 1,000 requests", allocations)
	}
}

func BenchmarkAllocateRelease(b *testing.B) {
	for _, tag := range []ringheap.Tag{ringheap.NoTag, 1} {
		b.Run(fmt.Sprint("tag=", tag), func(b *testing.B) {
			step := cycle(b, 128, tag)
			for b.Loop() {
				step()
			}
		})
	}
}
