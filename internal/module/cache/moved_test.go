package cache

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// applied returns a unit whose cache has a state with a resource.
func applied(t *testing.T, raw string) *fixture {
	f := newFixture(t, t.TempDir(), raw, files{
		"one/main.tf": "", "one/sub/main.tf": "", "two/main.tf": "", "app/terragrunt.hcl": "",
		"one/example/main.tf": "", "one/example/" + stateName: stateWithResource("example", 1),
	})
	f.run()
	write(t, f.Place.Run, files{stateName: stateWithResource("a", 2), ".terraform/x": ""})
	return f
}

func TestAStateIsLeftBehind(t *testing.T) {
	rename := func(f *fixture) {
		require.NoError(t, os.Rename(f.UnitDir, f.UnitDir+"2"))
		f.at(f.UnitDir+"2", "../one")
	}
	for name, test := range map[string]struct {
		change   func(f *fixture)
		isOthers bool
	}{
		"another source":    {change: func(f *fixture) { f.use("../two") }},
		"another subfolder": {change: func(f *fixture) { f.use("../one//sub") }},
		"another folder":    {change: rename},
		"a new unit at the old path": {change: func(f *fixture) {
			rename(f)
			write(t, f.dir, files{"app/terragrunt.hcl": ""})
		}},
		"a copy": {isOthers: true, change: func(f *fixture) {
			require.NoError(t, os.CopyFS(f.UnitDir+"2", os.DirFS(f.UnitDir)))
			f.at(f.UnitDir+"2", "../one")
		}},
	} {
		for _, isOld := range []bool{false, true} {
			f := applied(t, "../one")
			file := filepath.Join(f.Place.Run, stateName)
			if isOld {
				f.remove(filepath.Join(f.Place.Root, ownerRecordName))
				f.remove(filepath.Join(f.Place.Root, sourceManifestName))
			}
			require.Empty(t, f.leftBehind(), name)
			inCache, err := filepath.Rel(f.UnitDir, file)
			require.NoError(t, err)
			test.change(f)
			f.run()
			left := f.leftBehind()
			require.Len(t, left, 1, name)
			assert.Equal(t, filepath.Join(f.UnitDir, inCache), left[0].File, name)
			assert.Equal(t, test.isOthers, left[0].IsOthers, name)
		}
	}
}

func TestWhichStatesAccountForOneThatIsLeftBehind(t *testing.T) {
	for own, isLeft := range map[string]bool{
		state("a", 3): false, stateWithResource("a", 2): false, stateWithResource("b", 1): false,
		stateWithResource("a", 1): true, state("b", 9): true,
	} {
		f := applied(t, "../one")
		f.use("../two")
		write(t, f.Place.Run, files{stateName: own})
		assert.Equal(t, isLeft, len(f.leftBehind()) > 0, own)
	}

	f := applied(t, "../one")
	write(t, f.Place.Run, files{stateName: state("a", 3)})
	f.use("../two")
	assert.Empty(t, f.leftBehind(), "its resources were destroyed")
}

func TestUnitsThatShareADownloadFolderAreNoFormers(t *testing.T) {
	f := applied(t, "../one")
	outer := f.UnitDir
	f.at(filepath.Join(outer, "inner"), "../../one")
	f.DownloadDir = filepath.Join(outer, DirName)
	f.use("../../two")
	write(t, f.UnitDir, files{"terragrunt.hcl": ""})
	f.run()
	write(t, f.Place.Run, files{stateName: stateWithResource("inner", 1)})
	f.remove("app/inner")
	f.at(outer, "../one")
	assert.Empty(t, f.unit().Formers())
}

func TestAHomesStateIsSharedUntilThereIsAnOwn(t *testing.T) {
	const blue = workspacesDirName + "/blue/" + stateName
	f := applied(t, "../one")
	home := f.Place.Run
	write(t, home, files{blue: state("b", 1), ".terraform/" + selectionName: "blue"})
	f.use("../two")
	f.Homes = []string{filepath.Join(f.dir, "absent"), home}
	for _, f.Update = range []bool{false, false, true} {
		f.run()
		for _, name := range []string{stateName, blue, ".terraform/" + selectionName} {
			assert.Equal(t, realPath(filepath.Join(home, name)), realPath(filepath.Join(f.Place.Run, name)))
		}
		assert.Empty(t, f.leftBehind())
	}

	f.remove(home)
	assert.Equal(t, files{"main.tf": "", "terragrunt.hcl": ""}, f.run())
	assert.False(t, fsread.IsLink(filepath.Join(f.Place.Run, stateName)))

	write(t, f.Place.Run, files{stateName: state("own", 1)})
	write(t, home, files{stateName: state("a", 1), blue: state("b", 1)})
	assert.Equal(t, state("own", 1), f.run()[stateName])
	assert.NoFileExists(t, filepath.Join(f.Place.Run, blue))
}

func TestTheCacheFolderOfWindowsIsFoundUnderEitherName(t *testing.T) {
	dir, names := t.TempDir(), []string{"slashes", "backslashes"}
	assert.Equal(t, filepath.Join(dir, "slashes/s"), rootAmong(dir, names, "s"))
	write(t, dir, files{"backslashes/s/main.tf": ""})
	assert.Equal(t, filepath.Join(dir, "backslashes/s"), rootAmong(dir, names, "s"))
	write(t, dir, files{"slashes/s/main.tf": ""})
	assert.Equal(t, filepath.Join(dir, "slashes/s"), rootAmong(dir, names, "s"))
}

func TestTheUnitsStateFileYieldsToAHomeUnlessItIsNewer(t *testing.T) {
	for serial, isShared := range map[int]bool{1: true, 2: true, 3: false} {
		f := applied(t, "../one")
		f.Homes = []string{f.Place.Run}
		write(t, f.UnitDir, files{stateName: stateWithResource("a", serial)})
		f.use("../two")
		for range 2 {
			f.run()
			assert.Equal(t, isShared, fsread.IsLink(filepath.Join(f.Place.Run, stateName)), serial)
		}
	}
}
