package seam_test

import (
	stdsync "sync"
	stdatomic "sync/atomic"
	"testing"

	"github.com/lockstep/lockstep/runtime/seam/atomic"
	"github.com/lockstep/lockstep/runtime/seam/sync"
)

// BenchmarkSeam is the seam's cost on real goroutines. Run it with -run '^$':
// a simulation anywhere in the process sends every operation the slow way.
// The two bodies are alike on purpose; generics would hide the inlining.
func BenchmarkSeam(b *testing.B) {
	b.Run("impl=seam", func(b *testing.B) {
		shared := new(struct {
			word  atomic.Int64
			mutex sync.Mutex
		})
		for range b.N {
			shared.word.Store(shared.word.Load() + 1)
			sum := shared.word.Add(1)
			shared.word.CompareAndSwap(sum, 0)
			shared.mutex.Lock()
			shared.mutex.Unlock() //nolint:staticcheck // the empty section is what is measured
		}
	})
	b.Run("impl=std", func(b *testing.B) {
		shared := new(struct {
			word  stdatomic.Int64
			mutex stdsync.Mutex
		})
		for range b.N {
			shared.word.Store(shared.word.Load() + 1)
			sum := shared.word.Add(1)
			shared.word.CompareAndSwap(sum, 0)
			shared.mutex.Lock()
			shared.mutex.Unlock() //nolint:staticcheck // the empty section is what is measured
		}
	})
}
