package util

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMemoRunsOnceAKey(t *testing.T) {
	var memo Memo[int, int]
	var calls atomic.Int32
	var callers sync.WaitGroup
	for i := range 64 {
		callers.Go(func() {
			value, err := memo.Do(i%4, func() (int, error) {
				calls.Add(1)
				return i % 4, nil
			})
			assert.NoError(t, err)
			assert.Equal(t, i%4, value)
		})
	}
	callers.Wait()
	assert.EqualValues(t, 4, calls.Load())
}

func TestMemoKeepsAFailureUntilItIsForgotten(t *testing.T) {
	var memo Memo[string, int]
	failure := errors.New("failure")
	succeed := func() (int, error) { return 1, nil }

	_, err := memo.Do("key", func() (int, error) { return 0, failure })
	assert.Same(t, failure, err)
	_, err = memo.Do("key", succeed)
	assert.Same(t, failure, err)

	memo.Forget("key")
	value, err := memo.Do("key", func() (int, error) { return memo.Do("another key", succeed) })
	assert.NoError(t, err)
	assert.Equal(t, 1, value)
}
