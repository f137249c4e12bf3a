package rundir

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFilesTellAnEmptyFileFromNone(t *testing.T) {
	states := []Files{{"a": nil}, {"a": {}}, {"a": []byte("one")}, {"a": []byte("two")}, {"a": nil}}
	dir := t.TempDir()
	for i, files := range states[1:] {
		assert.False(t, files.areIn(dir), i)
		require.NoError(t, files.putIn(dir))
		assert.True(t, files.areIn(dir), i)
		assert.False(t, states[i].areIn(dir), i)
	}
}
