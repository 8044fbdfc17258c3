package hook

import (
	"context"
	"io"
	"runtime/pprof"
	"testing"
)

// TestBindingSharesTheLabelSlot fails if a Go release changes what the
// linknames in binding.go rely on.
func TestBindingSharesTheLabelSlot(t *testing.T) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		pprof.Do(context.Background(), pprof.Labels("user", "label"), func(context.Context) {
			if getLabel() == nil || bound() != nil {
				t.Error("a real label is missing, or is taken for a binding")
			}
		})
		binding := &Binding{}
		binding.Bind()
		if bound() != binding || binding.goroutine != goroutineIdentity() {
			t.Error("the binding is not found again")
		}
		// The profiler reads every goroutine's label.
		if err := pprof.Lookup("goroutine").WriteTo(io.Discard, 1); err != nil {
			t.Error(err)
		}
		inherited := make(chan bool)
		go func() { inherited <- bound() == binding && goroutineIdentity() != binding.goroutine }()
		if !<-inherited {
			t.Error("a plain goroutine cannot be told from the thread that started it")
		}
	}()
	<-done
}
