package cache

import (
	"bytes"
	"encoding/gob"
	"maps"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// manifest lists files as Terragrunt does.
func manifest(t *testing.T, dir string, names ...string) string {
	type fileManifestEntry struct {
		Path  string
		IsDir bool
	}
	var data bytes.Buffer
	encoder := gob.NewEncoder(&data)
	for _, name := range names {
		require.NoError(t, encoder.Encode(fileManifestEntry{Path: filepath.Join(dir, name)}))
	}
	return data.String()
}

func TestTakingOverALocalSource(t *testing.T) {
	f := newFixture(t, t.TempDir(), "../module", files{"module/main.tf": "new", "app/p": plan(t, "x"), "victim": ""})
	run, want := f.Place.Run, protectedFiles(t)
	maps.Copy(want, files{"key.pem": "", "by-hook.tf": "", "sub/built": "", "p": plan(t, "x")})
	write(t, run, want)
	write(t, run, files{
		foreignVersionName: "", "main.tf": "old", "gone.tf": "", "sub/gone": "", "unit.tfvars": "",
		"generated.tf":              "# " + signature + "\n",
		sourceManifestName:          manifest(t, run, "main.tf", "gone.tf", "sub", "../../../../victim"),
		"sub/" + sourceManifestName: manifest(t, run, "sub/gone"),
		unitManifestName:            manifest(t, run, "unit.tfvars", "p", stateName),
	})
	want["main.tf"] = "new"
	assert.Equal(t, want, f.run())
	assert.FileExists(t, filepath.Join(f.dir, "victim"))
	assert.Empty(t, f.warnings)

	f.remove("app/p")
	assert.NotContains(t, f.run(), "p", "Terragrunt had copied it")
}

func TestTakingOverForASavedPlan(t *testing.T) {
	read := state("net", 1) + " "
	origin := files{"module/main.tf": "new", "module/app.js": "stub", "app/net.tfstate": read}
	f := newFixture(t, t.TempDir(), "../module", origin)
	f.MayApplyPlan = true
	write(t, f.Place.Run, files{
		foreignVersionName: "", "main.tf": "old", "app.js": "built", "net.tfstate": state("net", 1),
		sourceManifestName: manifest(t, f.Place.Run, "main.tf", "app.js"),
		unitManifestName:   manifest(t, f.Place.Run, "net.tfstate"),
	})
	assert.Equal(t, files{"main.tf": "new", "app.js": "built", "net.tfstate": read}, f.run())
	require.NoError(t, f.undo(earlierHooks))
	assert.Equal(t, "stub", f.run()["app.js"])
}

func TestTakingOverADownload(t *testing.T) {
	f, address := gitFixture(t, files{"module/main.tf": "", "module/policy.json": ""})
	f.run()
	f.remove(filepath.Join(f.Place.Root, syncRecordName))
	write(t, f.Place.Root, files{foreignVersionName: "", "key.pem": "", "unknown.tf": "x", "vendored/main.tf": ""})
	write(t, f.Place.Root, files{"hook.auto.tfvars": ""})
	f.remove("module/policy.json")
	f.commit(t, "v2")
	f.use(address + "?ref=v2")
	assert.Equal(t, files{"main.tf": "", "key.pem": "", "vendored/main.tf": "", "hook.auto.tfvars": ""}, f.run())
	assert.Equal(t, files{"unknown.tf": "x"}, read(t, filepath.Join(f.Place.Root, SetAsideDirName)))
	require.Len(t, f.warnings, 1)
	assert.Contains(t, f.warnings[0], "unknown.tf")
}

func TestTerragruntIsToldWhatWasCopied(t *testing.T) {
	contents := files{"module/main.tf": "", "module/both.tf": "", "app/both.tf": "", "app/" + stateName: state("a", 1)}
	f, _ := gitFixture(t, contents)
	f.run()
	write(t, f.UnitDir, files{"sub/own.tf": ""})
	f.run()
	assert.Equal(t, absolutePaths(f.Place.Run, []string{"sub/own.tf", NullInputsName, LargeInputsName}),
		readManifest(filepath.Join(f.Place.Run, unitManifestName)))

	f.use("../module")
	f.run()
	names := []string{"both.tf", "main.tf", "sub/own.tf", NullInputsName, LargeInputsName}
	assert.Equal(t, absolutePaths(f.Place.Run, names), readManifest(filepath.Join(f.Place.Root, sourceManifestName)))
}

func TestTakingOverDropsTheCopyOfAWithdrawnPlan(t *testing.T) {
	f := newFixture(t, t.TempDir(), "../module", files{"module/main.tf": "", "app/keep": ""})
	write(t, f.Place.Run, files{
		foreignVersionName: "", "copied": plan(t, "x"), "saved": plan(t, "y"),
		unitManifestName: manifest(t, f.Place.Run, "copied"),
	})
	found := f.run()
	assert.NotContains(t, found, "copied")
	assert.Contains(t, found, "saved")
}
