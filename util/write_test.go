//go:build unix

package util

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWriteFileReplacesOnlyWhatDiffers(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "folder", "file")
	write := func(content string, mode fs.FileMode) fs.FileInfo {
		require.NoError(t, WriteFile(path, []byte(content), mode))
		written, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, content, string(written))
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Equal(t, mode, info.Mode())
		return info
	}
	first := write("one", 0o644)
	assert.True(t, os.SameFile(first, write("one", 0o644)))
	write("two", 0o644)
	write("two", 0o600)
}

func TestWriteFileDoesNotWriteThroughALink(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	require.NoError(t, os.WriteFile(target, []byte("kept"), 0o644))
	require.NoError(t, os.Symlink(target, link))

	require.NoError(t, WriteFile(link, []byte("new"), 0o644))
	kept, err := os.ReadFile(target)
	require.NoError(t, err)
	assert.Equal(t, "kept", string(kept))
}

func TestFailedWriteLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "folder")
	require.NoError(t, os.Mkdir(path, 0o755))

	assert.ErrorContains(t, WriteFile(path, []byte("secret"), 0o600), path)
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestReadersNeverSeeAPartOfAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	const size = 1 << 16
	var writers sync.WaitGroup
	for _, letter := range []string{"a", "b", "c"} {
		writers.Go(func() {
			for range 30 {
				assert.NoError(t, WriteFile(path, []byte(strings.Repeat(letter, size)), 0o644))
				if seen, err := os.ReadFile(path); assert.NoError(t, err) && assert.NotEmpty(t, seen) {
					assert.Equal(t, size, strings.Count(string(seen), string(seen[:1])))
				}
			}
		})
	}
	writers.Wait()
}
