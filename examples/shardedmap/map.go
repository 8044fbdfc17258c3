// Package shardedmap is ordinary concurrent code, with no import of lockstep. Its tests check it beside a model.
//
//	lockstep test ./examples/shardedmap                  # under controlled schedules
//	go test ./examples/shardedmap                        # as a stress test
//	SHOW_FAILURE=1 lockstep test ./examples/shardedmap   # with a check that fails
package shardedmap

import "sync"

// A Map spreads its keys over shards, so that goroutines seldom want the same lock. Its zero value is empty.
type Map struct{ shards [2]shard }

type shard struct {
	sync.RWMutex
	values map[uint]int
}

func (m *Map) shardOf(key uint) *shard { return &m.shards[key%uint(len(m.shards))] }

// Put sets a key's value.
func (m *Map) Put(key uint, value int) {
	s := m.shardOf(key)
	s.Lock()
	defer s.Unlock()
	if s.values == nil {
		s.values = map[uint]int{}
	}
	s.values[key] = value
}

// Get returns 0 for a key that is absent.
func (m *Map) Get(key uint) int {
	s := m.shardOf(key)
	s.RLock()
	defer s.RUnlock()
	return s.values[key]
}

// Delete removes a key.
func (m *Map) Delete(key uint) {
	s := m.shardOf(key)
	s.Lock()
	defer s.Unlock()
	delete(s.values, key)
}

// Len holds every shard's lock until it has counted them all.
func (m *Map) Len() int {
	count := 0
	for i := range m.shards {
		s := &m.shards[i]
		s.RLock()
		defer s.RUnlock()
		count += len(s.values)
	}
	return count
}

// QuickLen holds one lock at a time. So it can return a size that the map never had.
func (m *Map) QuickLen() int {
	count := 0
	for i := range m.shards {
		s := &m.shards[i]
		s.RLock()
		count += len(s.values)
		s.RUnlock()
	}
	return count
}
