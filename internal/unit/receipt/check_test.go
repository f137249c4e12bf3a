package receipt

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
)

func TestIsWhole(t *testing.T) {
	for line, want := range map[string]bool{
		"apply -auto-approve -var a=1": true,
		"plan -out=p":                  true,
		"apply -target=a":              false,
		"apply -replace=a":             false,
		"apply -refresh-only":          false,
		"apply -state-out=other":       false,
		"apply -v":                     false,
		"apply --version":              false,
		"apply -h":                     false,
		"plan -destroy":                false,
		"destroy":                      false,
	} {
		assert.Equal(t, want, isWhole(tfargs.Parse(strings.Fields(line))), line)
	}
}

func TestLockedVersionsLeaveOutChecksums(t *testing.T) {
	of := func(version, hash string) string {
		file := filepath.Join(t.TempDir(), "lock.hcl")
		text := "provider \"example.com/a/b\" {\n version = \"" + version + "\"\n hashes = [\"" + hash + "\"]\n}\n"
		require.NoError(t, os.WriteFile(file, []byte(text), 0o644))
		return string(lockedVersions(file))
	}
	assert.Equal(t, of("1.0.0", "h1:mac"), of("1.0.0", "h1:linux"))
	assert.NotEqual(t, of("1.0.0", "h1:mac"), of("1.0.1", "h1:mac"))
}
