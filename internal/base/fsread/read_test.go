//go:build unix

package fsread

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMemoReadsAgainUnlessSureOfNoChange(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	past, future := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	var memo Memo[[]byte]
	read := func() ([]byte, error) { return File(path) }
	_, err := memo.Do(path, read)
	require.ErrorIs(t, err, fs.ErrNotExist)

	for _, step := range []struct {
		why, text string
		dated     time.Time
	}{
		{"first read", "a", past},
		{"same size and time", "b", past},
		{"another size", "cc", past},
		{"another time", "dd", future},
	} {
		require.NoError(t, os.WriteFile(path, []byte(step.text), 0o644))
		require.NoError(t, os.Chtimes(path, step.dated, step.dated))
		time.Sleep(Tick)
		got, err := memo.Do(path, read)
		require.NoError(t, err)
		assert.Equal(t, step.text, string(got), step.why)
	}
	require.NoError(t, os.Chtimes(path, past, past))
	time.Sleep(Tick)
	for _, label := range []string{"first", "second"} {
		got, err := memo.Do(path, func() ([]byte, error) { return []byte(label), nil })
		require.NoError(t, err)
		assert.Equal(t, "first", string(got), "an unchanged file is not read again")
	}
}
