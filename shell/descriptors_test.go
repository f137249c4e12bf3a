//go:build unix

package shell_test

import (
	"bytes"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// allowOnly lowers the limit on open files, so that about this many more can be opened.
func allowOnly(t *testing.T, more int) {
	require.NoError(t, run(t, script("true"))) // The first start opens what stays open.
	open, err := os.ReadDir("/dev/fd")
	require.NoError(t, err)
	var was syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &was))
	lowered := syscall.Rlimit{Cur: uint64(max(3, len(open)+more)), Max: was.Max}
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &lowered))
	t.Cleanup(func() { require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &was)) })
}

func TestStartWaitsForDescriptorsAndKeepsItsInput(t *testing.T) {
	allowOnly(t, 40)
	var runs sync.WaitGroup
	for i := range 100 {
		runs.Go(func() {
			var stdout bytes.Buffer
			c := script("sleep 0.1; cat")
			c.Stdin, c.Stdout, c.Stderr = strings.NewReader(strconv.Itoa(i)), &stdout, io.Discard
			assert.NoError(t, run(t, c))
			assert.Equal(t, strconv.Itoa(i), stdout.String())
		})
	}
	runs.Wait()
}

func TestStartWithNothingToWaitForFails(t *testing.T) {
	allowOnly(t, -1000) // Open descriptors may have high numbers, which leaves low ones free.
	c := script("true")
	c.Stdout, c.Stderr = new(bytes.Buffer), io.Discard
	assert.ErrorContains(t, run(t, c), "ulimit -n")
}
