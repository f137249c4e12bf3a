package datadir

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terragrunt/terragrunt/internal/unit/initrecord"
)

func folder(t *testing.T, workspace string) string {
	dir := t.TempDir()
	if workspace != "" {
		require.NoError(t, os.WriteFile(filepath.Join(dir, selectionFile), []byte(workspace+"\r\n"), 0o644))
	}
	return dir
}

func TestOnlyANewFolderInheritsASelection(t *testing.T) {
	formers := []string{folder(t, "blue"), folder(t, ""), folder(t, "default")}
	assert.Equal(t, []string{"blue", "default"}, InheritableSelections(folder(t, ""), formers))
	assert.Empty(t, InheritableSelections(folder(t, "green"), formers))

	initialised := folder(t, "")
	require.NoError(t, initrecord.Record{UnitDir: "/unit"}.Write(initialised))
	assert.Empty(t, InheritableSelections(initialised, formers))
}

func TestMoveKeepsTheBackendUnlessTheStateHasMoved(t *testing.T) {
	for _, stateHasMoved := range []bool{false, true} {
		from, to := folder(t, "blue"), folder(t, "")
		require.NoError(t, os.WriteFile(filepath.Join(from, backendFile), []byte("{}"), 0o644))
		require.NoError(t, Move(from, to, "/new", stateHasMoved))
		assert.Equal(t, "blue", Selected(to))
		assert.Equal(t, !stateHasMoved, HasBackend(to))
		assert.False(t, HasSelection(from) || HasBackend(from))
	}
}
