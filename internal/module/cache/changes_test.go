package cache

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAChangeStaysUntilItsOriginChangesOrItsHookRunsAgain(t *testing.T) {
	origin := files{"main.tf": "", "bundle": "stub", "docs/a": "", "docs/b": "", "key": "none"}
	f := newFixture(t, t.TempDir(), "../module", nil)
	write(t, filepath.Join(f.dir, "module"), origin)
	f.run()
	f.edit(Hook("build"), func() {
		write(t, f.Place.Run, files{"bundle": "built"})
		f.remove(filepath.Join(f.Place.Run, "docs"))
	})
	f.edit(Terraform, func() { write(t, f.Place.Run, files{"key": "made"}) })
	write(t, f.dir, files{"module/main.tf": "2"})
	assert.Equal(t, files{"main.tf": "2", "bundle": "built", "key": "made"}, f.run())
	assert.NoDirExists(t, filepath.Join(f.Place.Run, "docs"))

	write(t, f.dir, files{"module/docs/a": "2"})
	require.NoError(t, f.undo(Hook("other")))
	assert.Equal(t, files{"main.tf": "2", "bundle": "built", "key": "made", "docs/a": "2"}, f.run())

	require.NoError(t, f.undo(Hook("build")))
	assert.Equal(t, files{"main.tf": "2", "bundle": "stub", "key": "made", "docs/a": "2", "docs/b": ""}, f.run())
}

func TestAnUnknownChangeStaysOnlyWhileACommandRuns(t *testing.T) {
	f := newFixture(t, t.TempDir(), "../module", files{"module/main.tf": "", "module/bundle": "stub"})
	f.run()
	write(t, f.Place.Run, files{"bundle": "half built"})
	f.InUse = func() bool { return true }
	assert.Equal(t, "half built", f.run()["bundle"])
	f.InUse = nil
	assert.Equal(t, "stub", f.run()["bundle"])
}

func TestInitHooksAreNeededAgainForNewFilesButNotForEditedInputs(t *testing.T) {
	f := newFixture(t, t.TempDir(), "../module", files{
		"module/main.tf": "", "app/terragrunt.hcl": "1", "app/prod.tfvars": "1",
	})
	f.HasInitHooks = true
	marker := filepath.Join(f.Place.Run, InitRequiredName)
	f.run()
	require.NoError(t, os.Remove(marker))
	write(t, f.UnitDir, files{"terragrunt.hcl": "2", "prod.tfvars": "2", "p": plan(t, "x"), lockFileName: ""})
	f.run()
	assert.NoFileExists(t, marker)
	for _, name := range []string{"setup.sh", "hotfix.tfvars"} {
		write(t, f.UnitDir, files{name: ""})
		f.run()
		require.NoError(t, os.Remove(marker), name)
	}
}

func TestCodeComesBackIfAHookDeletesItAll(t *testing.T) {
	f := newFixture(t, t.TempDir(), "../module", files{"module/a.tf": "", "module/b.tf": ""})
	want := f.run()
	f.edit(Hook("tidy"), func() { f.remove(filepath.Join(f.Place.Run, "a.tf")) })
	assert.Equal(t, files{"b.tf": ""}, f.run())
	f.edit(Hook("tidy"), func() { f.remove(filepath.Join(f.Place.Run, "b.tf")) })
	assert.Equal(t, want, f.run())
}
