package shardedmap

import (
	"os"
	"testing"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/properties/linear"
)

// A model is the plainest thing that does what a Map should. It needs no lock.
type model map[uint]int

func (m model) Put(key uint, value int) { m[key] = value }
func (m model) Get(key uint) int        { return m[key] }
func (m model) Delete(key uint)         { delete(m, key) }
func (m model) Len() int                { return len(m) }

type store interface {
	Put(key uint, value int)
	Get(key uint) int
	Delete(key uint)
	Len() int
}

func check(t *testing.T, newStore func() store) {
	t.Helper()
	key, value := rapid.UintRange(0, 3), rapid.IntRange(1, 9)
	linear.Check(t, linear.Spec[store]{
		New:       newStore,
		Reference: func() store { return model{} },
		Operations: []linear.Operation[store]{
			linear.Do2("Put", store.Put, key, value),
			linear.Op1("Get", store.Get, key),
			linear.Do1("Delete", store.Delete, key),
			linear.Op("Len", store.Len),
		},
	})
}

func TestMap(t *testing.T) {
	check(t, func() store { return new(Map) })
}

type quickMap struct{ Map }

func (m *quickMap) Len() int { return m.QuickLen() }

func TestQuickLen(t *testing.T) {
	if os.Getenv("SHOW_FAILURE") == "" {
		t.Skip("it fails: set SHOW_FAILURE=1 to see how")
	}
	check(t, func() store { return new(quickMap) })
}
