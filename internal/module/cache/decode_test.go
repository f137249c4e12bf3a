package cache

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestUsedDecoderReadsWhatANewOneDoes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "record")
	for i := range 20 {
		name := fmt.Sprint("file", i)
		saved := record{Version: name, Copies: map[string]copied{name: {Of: "sum", Found: i%2 == 0}}}
		if i%3 == 0 {
			saved.Module = tree{name: {Link: "target"}}
		}
		require.NoError(t, saved.save(path))
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		require.True(t, bytes.HasPrefix(data, recordTypes()))

		var got, want, cut record
		require.NoError(t, gob.NewDecoder(bytes.NewReader(data)).Decode(&want))
		require.NoError(t, decodeRecord(data, &got))
		assert.Equal(t, want, got)
		if i%5 == 4 {
			assert.Error(t, decodeRecord(data[:len(data)-i], &cut))
		}
	}
}
