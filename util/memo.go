// Package util holds small helpers that know nothing of Terragrunt.
package util

import "sync"

// Memo runs a function once for each key and remembers its result, a failure included.
// The zero value is ready, and it is safe for concurrent use.
type Memo[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]func() (V, error)
}

// Do returns the result for key, calling compute if there is none. Concurrent callers share one call,
// so compute must not ask for its own key.
func (m *Memo[K, V]) Do(key K, compute func() (V, error)) (V, error) {
	m.mu.Lock()
	entry, ok := m.entries[key]
	if !ok {
		if m.entries == nil {
			m.entries = map[K]func() (V, error){}
		}
		entry = sync.OnceValues(compute)
		m.entries[key] = entry
	}
	m.mu.Unlock()
	return entry()
}

// Forget drops the result for key. Callers that are already waiting for it still get it.
func (m *Memo[K, V]) Forget(key K) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.entries, key)
}
