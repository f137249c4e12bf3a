package cache

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMirror(t *testing.T) {
	from, to := t.TempDir(), filepath.Join(t.TempDir(), "deep/unit")
	write(t, from, files{".dot": "", "old/x": "", "kept": "source", stateName: state("a", 1), ".terraform/x": "",
		DirName + "/x": ""})
	require.NoError(t, os.Mkdir(filepath.Join(from, "empty"), 0o755))
	require.NoError(t, os.Symlink("kept", filepath.Join(from, "link")))
	require.NoError(t, Mirror(t.Context(), silent{}, Block{Stack: "/stack.hcl"}, from, to))
	assert.Equal(t, files{".dot": "", "old/x": "", "kept": "source", "link": "source", stateName: state("a", 1)},
		read(t, to))
	assert.DirExists(t, filepath.Join(to, "empty"))
	assert.NoDirExists(t, filepath.Join(to, DirName))

	write(t, to, files{"kept": "edited", "mine": "", stateName: state("a", 2)})
	require.NoError(t, os.RemoveAll(filepath.Join(from, "old")))
	require.NoError(t, Mirror(t.Context(), silent{}, Block{Stack: "/stack.hcl"}, from, to))
	assert.Equal(t, files{".dot": "", "mine": "", "kept": "source", "link": "source", stateName: state("a", 2)},
		read(t, to))

	assert.ErrorContains(t, Mirror(t.Context(), silent{}, Block{Stack: "/stack.hcl"}, from, filepath.Join(from, "a/b")),
		"contains its destination")
	assert.ErrorContains(t, Mirror(t.Context(), silent{}, Block{}, filepath.Join(from, "absent"), to), "absent")
}

func TestMirrorLeavesGeneratedFilesToTheCaller(t *testing.T) {
	from, to := t.TempDir(), t.TempDir()
	generated := files{"values": "given", "autoinclude": "given"}
	write(t, from, files{"values": "default"})
	require.NoError(t, Mirror(t.Context(), silent{}, Block{Stack: "/stack.hcl"}, from, to, "values", "autoinclude"))
	write(t, to, generated)
	require.NoError(t, Mirror(t.Context(), silent{}, Block{Stack: "/stack.hcl"}, from, to, "values", "autoinclude"))
	assert.Equal(t, generated, read(t, to))

	require.NoError(t, Mirror(t.Context(), silent{}, Block{Stack: "/stack.hcl"}, from, to))
	assert.Equal(t, files{"values": "default"}, read(t, to))
}

func TestMirrorNamesAllThatItCannotRead(t *testing.T) {
	if os.Geteuid() <= 0 {
		t.Skip("modes do not keep this user from reading")
	}
	from := t.TempDir()
	for _, name := range []string{"first.tf", "second.tf"} {
		require.NoError(t, os.WriteFile(filepath.Join(from, name), []byte("#"), 0o200))
	}
	err := Mirror(t.Context(), silent{}, Block{Stack: "/stack.hcl"}, from, t.TempDir())
	assert.ErrorContains(t, err, "first.tf")
	assert.ErrorContains(t, err, "second.tf")
}

func TestMirrorTakesTurnsWithTerragrunt(t *testing.T) {
	from, to := t.TempDir(), t.TempDir()
	write(t, from, files{"main.tf": "", "sub/kept": ""})
	write(t, to, files{
		"main.tf": "", "gone.tf": "", "sub/gone": "", "own.txt": "",
		"terragrunt.values.hcl": valuesHeader, "terragrunt.autoinclude.hcl": "# by hand",
		stackManifestName:          manifest(t, to, "main.tf", "gone.tf", "sub"),
		"sub/" + stackManifestName: manifest(t, to, "sub/gone"),
	})
	require.NoError(t, Mirror(t.Context(), silent{}, Block{}, from, to))

	for _, name := range []string{"gone.tf", "sub/gone", "terragrunt.values.hcl"} {
		assert.NoFileExists(t, filepath.Join(to, name))
	}
	assert.FileExists(t, filepath.Join(to, "own.txt"))
	assert.FileExists(t, filepath.Join(to, "terragrunt.autoinclude.hcl"))
	want := []string{filepath.Join(to, "main.tf"), filepath.Join(to, "sub", "kept")}
	assert.Equal(t, want, readManifest(filepath.Join(to, stackManifestName)))
}
