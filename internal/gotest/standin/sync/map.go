package sync

import (
	"sync"
	"unsafe"

	"github.com/lockstep/lockstep/internal/gotest/standin"
	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/opcode"
)

// Map is sync.Map. Each method is one step, and Range one for each entry.
type Map struct{ real sync.Map }

func (m *Map) announce(kind opcode.Kind) hook.Thread {
	thread := standin.Self()
	thread.Step(kind, unsafe.Pointer(m), 0)
	return thread
}

// Load is sync.Map.Load.
func (m *Map) Load(key any) (value any, ok bool) {
	m.announce(opcode.Load)
	return m.real.Load(key)
}

// Store is sync.Map.Store.
func (m *Map) Store(key, value any) { m.Swap(key, value) }

// Delete is sync.Map.Delete.
func (m *Map) Delete(key any) { m.LoadAndDelete(key) }

// Clear is sync.Map.Clear.
func (m *Map) Clear() {
	defer hook.After(m.announce(opcode.Store))
	m.real.Clear()
}

// Swap is sync.Map.Swap.
func (m *Map) Swap(key, value any) (previous any, loaded bool) {
	defer hook.After(m.announce(opcode.Update))
	return m.real.Swap(standin.Key(key), value)
}

// LoadOrStore is sync.Map.LoadOrStore.
func (m *Map) LoadOrStore(key, value any) (actual any, loaded bool) {
	defer hook.After(m.announce(opcode.Update))
	return m.real.LoadOrStore(standin.Key(key), value)
}

// LoadAndDelete is sync.Map.LoadAndDelete.
func (m *Map) LoadAndDelete(key any) (value any, loaded bool) {
	defer hook.After(m.announce(opcode.Update))
	return m.real.LoadAndDelete(key)
}

// CompareAndSwap is sync.Map.CompareAndSwap.
func (m *Map) CompareAndSwap(key, old, next any) (swapped bool) {
	defer hook.After(m.announce(opcode.Update))
	return m.real.CompareAndSwap(key, old, next)
}

// CompareAndDelete is sync.Map.CompareAndDelete.
func (m *Map) CompareAndDelete(key, old any) (deleted bool) {
	defer hook.After(m.announce(opcode.Update))
	return m.real.CompareAndDelete(key, old)
}

// Range is sync.Map.Range.
func (m *Map) Range(f func(key, value any) bool) {
	m.announce(opcode.Load)
	var keys []any
	for key := range m.real.Range {
		keys = append(keys, key)
	}
	for _, index := range standin.Order(keys) {
		if value, ok := m.Load(keys[index]); ok && !f(keys[index], value) {
			return
		}
	}
}
