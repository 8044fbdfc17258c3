package fuzzed

import (
	"bytes"
	"sync"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"
)

// FuzzNested is out of reach without the edges and the constants.
func FuzzNested(f *testing.F) {
	f.Add("", uint32(0))
	f.Fuzz(func(t *testing.T, text string, number uint32) {
		if len(text) >= 3 && text[0] == 'k' && text[1] == 'e' && text[2] == 'y' && number == 0xfeedbeef {
			t.Fatal("reached") // want violated: [fuzz] argument 1: string("key")
		}
	})
}

func FuzzInputAndSchedule(f *testing.F) {
	f.Fuzz(func(t *testing.T, data []byte) {
		var total atomic.Int32
		var group sync.WaitGroup
		for _, each := range data[:min(len(data), 4)] {
			group.Go(func() {
				if each == 'x' {
					total.Store(total.Load() + 1)
				}
			})
		}
		group.Wait()
		if int(total.Load()) != bytes.Count(data[:min(len(data), 4)], []byte("x")) {
			t.Fatal("lost") // want violated: [fuzz] argument 1: []byte("xx")
		}
	})
}

func FuzzFromFile(f *testing.F) {
	f.Add([]byte("harmless"))
	f.Fuzz(func(t *testing.T, data []byte) {
		sum := uint32(0)
		for _, each := range data {
			sum = sum*31 + uint32(each)
		}
		if sum*sum == 0x6b99bfe1 {
			t.Fatal("the file was read") // want violated: the file was read
		}
	})
}

func FuzzEveryType(f *testing.F) {
	f.Add(1, int8(2), uint64(3), 'r', byte('b'), 1.5, float32(2.5), true, "text", []byte{0xff})
	f.Fuzz(func(t *testing.T, i int, _ int8, _ uint64, _ rune, _ byte, x float64, _ float32, b bool, _ string, _ []byte) {
		if i < -5 && x < 0 && !b {
			panic("reached") // want violated: [fuzz] argument 1: int(-6)
		}
	})
}

func FuzzRapid(f *testing.F) {
	f.Fuzz(rapid.MakeFuzz(func(t *rapid.T) {
		if rapid.IntRange(0, 3).Draw(t, "n") == 3 {
			t.Fatal("reached") // want violated: reached
		}
	}))
}

func FuzzHolds(f *testing.F) {
	f.Add([]byte("seed"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if len(data) == 0 {
			t.Skip()
		}
		// Each run must have a copy of its own.
		first := data[0]
		data[0]++
		if data[0] == first {
			t.Fatal("unchanged")
		}
	})
}

func FuzzWithoutSeeds(f *testing.F) {
	f.Fuzz(func(t *testing.T, data []byte) {
		_ = data[0] // want violated: [fuzz] argument 1: []byte("")
	})
}

func FuzzZeroFails(f *testing.F) {
	f.Fuzz(func(t *testing.T, n int) {
		if n == 0 {
			t.Fatal("zero") // want violated: [fuzz] argument 1: int(0)
		}
	})
}
