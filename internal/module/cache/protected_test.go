package cache

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func protectedFiles(t *testing.T) files {
	return files{
		stateName: state("a", 2), stateName + ".backup": "{", "terraform.tfstate.d/blue/terraform.tfstate": state("b", 1),
		"by-flag.json": state("c", 1), "own/state": "damaged", "own/state.backup": "damaged",
		"my plan": plan(t, "x"), "my plan" + ".terragrunt.json": "{}", "sealed": encryptedPlan,
		".terraform/environment":       "blue",
		".terraform/terraform.tfstate": `{"version": 3, "backend": {"type": "local", "config": {"path": "own/state"}}}`,
	}
}

func TestSweepsLeaveProtectedFiles(t *testing.T) {
	const provider, inputs = ".terraform/providers/p", ".terragrunt-null-vars.auto.tfvars.json"
	f := newFixture(t, t.TempDir(), "../module", files{"module/main.tf": ""})
	want := protectedFiles(t)
	write(t, f.Place.Run, want)
	write(t, f.Place.Run, files{provider: "", inputs: ""})
	maps.Copy(want, files{"main.tf": "", provider: ""})
	assert.Equal(t, want, f.run(), "a cache without our records")

	write(t, f.Place.Run, files{"by-hook": "", "alone.terragrunt.json": "",
		".terraform/modules/m/example.tfstate": ""})
	delete(want, provider)
	f.Update = true
	assert.Equal(t, want, f.run(), "--source-update")
	assert.FileExists(t, filepath.Join(f.Place.Run, inputs))
}

func TestStateYieldsOnlyToItsSuccessor(t *testing.T) {
	for _, name := range []string{stateName, "configured", "by-flag.json"} {
		f := newFixture(t, t.TempDir(), "../module", files{"module/main.tf": "", "app/" + name: state("a", 1)})
		f.StatePaths = []string{"configured"}
		assert.Equal(t, state("a", 1), f.run()[name])

		write(t, f.Place.Run, files{name: state("a", 3)})
		for _, loser := range []string{state("a", 1), state("a", 2), state("a", 3) + " ", "", state("b", 9), "{"} {
			write(t, f.UnitDir, files{name: loser})
			assert.Equal(t, state("a", 3), f.run()[name], loser)
		}
		require.Len(t, f.warnings, 4)
		assert.Contains(t, f.warnings[0], "is no later version")
		assert.Contains(t, f.warnings[2], "lineages differ")

		write(t, f.UnitDir, files{name: state("a", 4)})
		f.run()
		f.remove("app/" + name)
		assert.Equal(t, state("a", 4), f.run()[name])
	}
}

func TestAFolderWithStateDoesNotYieldToAFile(t *testing.T) {
	f := newFixture(t, t.TempDir(), "../module", files{"module/d/main.tf": ""})
	f.run()
	write(t, f.Place.Run, files{"d/" + stateName: state("a", 1)})
	write(t, f.UnitDir, files{"d": ""})
	assert.ErrorContains(t, f.try(), "holds local state")
	assert.FileExists(t, filepath.Join(f.Place.Run, "d", stateName))
}

func TestAPlanTravelsWithItsRecord(t *testing.T) {
	const record = "p" + ".terragrunt.json"
	f := newFixture(t, t.TempDir(), "../module", files{"module/main.tf": ""})
	save := func(dir, text string) { write(t, dir, files{"p": plan(t, text)}) }
	save(f.UnitDir, "first")
	write(t, f.UnitDir, files{record: "first"})
	assert.Equal(t, files{"main.tf": "", "p": plan(t, "first"), record: "first"}, f.run())

	save(f.Place.Run, "second")
	f.remove(filepath.Join(f.Place.Run, record))
	assert.Equal(t, files{"main.tf": "", "p": plan(t, "second")}, f.run())

	f.Exclude = []string{"*.json"}
	save(f.UnitDir, "third")
	write(t, f.UnitDir, files{record: "third"})
	assert.Equal(t, files{"main.tf": "", "p": plan(t, "third"), record: "third"}, f.run())

	save(f.UnitDir, "fourth")
	f.remove("app/" + record)
	assert.Equal(t, files{"main.tf": "", "p": plan(t, "fourth")}, f.run())
}

func TestAPlanOrStateThatIsBeingWrittenStays(t *testing.T) {
	f := newFixture(t, t.TempDir(), "../module", files{"module/main.tf": "", "app/p": plan(t, "old"),
		"app/" + stateName: state("a", 1)})
	f.run()
	halfway := files{"main.tf": "", "p": "PK", stateName: "", "." + stateName + stateLockSuffix: "{}"}
	write(t, f.Place.Run, halfway)
	assert.Equal(t, halfway, f.run())
}

func TestAPlanInTheRepositoryDoesNotReplaceTheUsers(t *testing.T) {
	f, _ := gitFixture(t, files{"module/p": plan(t, "committed")})
	f.run()
	write(t, f.Place.Run, files{"p": plan(t, "reviewed")})
	f.Update = true
	assert.Equal(t, files{"p": plan(t, "reviewed")}, f.run())
}

func TestACopiedPlanFollowsItsOrigin(t *testing.T) {
	const record = "out/p" + ".terragrunt.json"
	f := newFixture(t, t.TempDir(), "../module", files{"module/main.tf": "", "app/out/p": plan(t, "1"),
		"app/" + record: "1"})
	f.run()
	write(t, f.UnitDir, files{"out/p": encryptedPlan})
	require.NoError(t, os.Chtimes(filepath.Join(f.UnitDir, "out/p"), time.Time{}, time.Unix(1, 0)))
	assert.Equal(t, encryptedPlan, f.run()["out/p"])

	_, _, err := CleanCache(t.Context(), f.DownloadDir)
	require.NoError(t, err)
	f.Update = true
	f.run()
	f.Update = false
	f.remove("app/out")
	assert.Equal(t, files{"main.tf": ""}, f.run())
}

func TestTwoPlansOfOneName(t *testing.T) {
	f := newFixture(t, t.TempDir(), "../module", files{"module/main.tf": ""})
	check := func(name string) error { return CheckPlan(f.Place, f.UnitDir, filepath.Join(f.Place.Run, name)) }
	f.run()
	write(t, f.Place.Run, files{"p": plan(t, "cache"), ".hidden": plan(t, "cache")})
	write(t, f.UnitDir, files{"p": plan(t, "unit"), ".hidden": plan(t, "unit")})
	for range 2 {
		assert.Equal(t, plan(t, "cache"), f.run()["p"])
		assert.ErrorContains(t, check("p"), filepath.Join(f.UnitDir, "p")+" and "+filepath.Join(f.Place.Run, "p"))
	}
	assert.ErrorContains(t, check(".hidden"), "two different plans")

	write(t, f.Place.Run, files{"p": plan(t, "planned again")})
	assert.Equal(t, plan(t, "planned again"), f.run()["p"])
	assert.NoError(t, check("p"))

	write(t, f.UnitDir, files{"p": plan(t, "planned again")})
	f.run()
	f.remove("app/p")
	assert.Equal(t, plan(t, "planned again"), f.run()["p"], "Terraform wrote it")
	assert.NoError(t, check("p"))
}

func TestAStateThatIsOnlyReadFollowsItsOrigin(t *testing.T) {
	for _, name := range []string{"module/net.tfstate", "app/shared/" + stateName, "app/net.json"} {
		f := newFixture(t, t.TempDir(), "../module", files{"module/main.tf": "", name: state("a", 5)})
		_, inCache, _ := strings.Cut(name, "/")
		f.run()
		for _, text := range []string{state("a", 2), state("b", 1)} {
			write(t, f.dir, files{name: text})
			assert.Equal(t, text, f.run()[inCache])
		}
		f.remove(name)
		assert.Equal(t, files{"main.tf": ""}, f.run())
	}
}

func TestAStateOutlivesItsBackupInTheUnit(t *testing.T) {
	f := newFixture(t, t.TempDir(), "../module", files{"module/main.tf": ""})
	f.run()
	write(t, f.Place.Run, files{"by-flag.tfstate": state("a", 1)})
	write(t, f.UnitDir, files{"by-flag.tfstate": state("a", 1)})
	f.run()
	f.run()
	f.remove("app/by-flag.tfstate")
	assert.Equal(t, state("a", 1), f.run()["by-flag.tfstate"])
}

func TestCleanKeepsTheSelectionInAnyDataFolder(t *testing.T) {
	dir, want := t.TempDir(), files{"data/" + selectionName: "blue", "build/tf/" + selectionName: "green"}
	write(t, dir, want)
	write(t, dir, files{"scripts/" + selectionName: "export A=1\n", "data/providers/p": ""})
	_, _, err := Clean(dir)
	require.NoError(t, err)
	assert.Equal(t, want, read(t, dir))
}

func TestClean(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, files{"outside/x": "stays", "cache/b/main.tf": "123", "cache/a/main.tf": "45"})
	cache, want := filepath.Join(dir, "cache"), protectedFiles(t)
	require.NoError(t, os.Link(filepath.Join(cache, "b/main.tf"), filepath.Join(cache, "b/same.tf")))
	require.NoError(t, os.Symlink("../outside", filepath.Join(cache, "link")))
	size, err := Size(cache, filepath.Join(dir, "absent"))
	require.NoError(t, err)
	assert.EqualValues(t, 5, size)

	write(t, filepath.Join(cache, "a"), want)
	require.NoError(t, os.Mkdir(filepath.Join(cache, "a", workspacesDirName, "empty"), 0o755))
	freed, kept, err := Clean(cache)
	require.NoError(t, err)
	assert.EqualValues(t, 5, freed)
	assert.Len(t, kept, len(want))
	assert.Equal(t, want, read(t, filepath.Join(cache, "a")))
	assert.DirExists(t, filepath.Join(cache, "a", workspacesDirName, "empty"))
	assert.NoDirExists(t, filepath.Join(cache, "b"))
	assert.FileExists(t, filepath.Join(dir, "outside/x"))

	remote := filepath.Join(dir, "remote")
	write(t, remote, files{".terraform/" + stateName: `{"backend": {"type": "s3", "config": {"path": "x"}}}`})
	for range 2 {
		_, _, err = Clean(remote)
		require.NoError(t, err)
		assert.NoDirExists(t, remote)
	}
}

func TestFindingStates(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, protectedFiles(t))
	write(t, dir, files{
		"full.tfstate":   `{"resources": [{"mode": "managed", "instances": [{"attributes": {}}]}]}`,
		"data.tfstate":   `{"resources": [{"mode": "data", "instances": [{}]}]}`,
		"sealed.tfstate": `{"serial": 1, "lineage": "a", "encrypted_data": "AAAA", "encryption_version": "v0"}`,
		"empty.tfstate":  "",
	})
	states, err := LocalStates(dir)
	require.NoError(t, err)
	assert.Len(t, states, 7)
	states, err = StatesWithResources(dir)
	require.NoError(t, err)
	assert.Equal(t, absolutePaths(dir, []string{"full.tfstate", "own/state", "sealed.tfstate"}), states)
}

func TestChooseSourceless(t *testing.T) {
	const blue = "terraform.tfstate.d/blue/terraform.tfstate"
	for name, test := range map[string]struct {
		unit, cache             files
		leaves, legacy, inCache bool
		problem                 string
	}{
		"new":                        {inCache: true},
		"legacy":                     {legacy: true},
		"initialised in place":       {unit: files{".terraform/x": ""}},
		"cache exists":               {unit: files{".terraform/x": ""}, cache: files{"x": ""}, legacy: true, inCache: true},
		"leaves its folder":          {cache: files{"x": ""}, leaves: true},
		"workspace in the cache":     {cache: files{".terraform/" + selectionName: "blue"}, leaves: true, inCache: true},
		"workspace in the unit":      {unit: files{".terraform/" + selectionName: "blue"}, cache: files{"x": ""}},
		"state in the unit":          {unit: files{blue: state("a", 1)}, cache: files{stateName: ""}},
		"state at a configured path": {unit: files{"configured": state("a", 1)}},
		"state in the cache":         {cache: files{stateName: state("a", 1)}, leaves: true, legacy: true, inCache: true},
		"tie":                        {unit: files{stateName: state("a", 2)}, cache: files{stateName: state("a", 2)}},
		"cache is ahead": {unit: files{stateName: state("a", 2)}, cache: files{stateName: state("a", 10)},
			inCache: true},
		"each has a workspace": {unit: files{stateName: state("a", 2)}, cache: files{blue: state("b", 1)},
			inCache: true},
		"two lineages": {unit: files{blue: state("a", 2)}, cache: files{blue: state("b", 1)},
			problem: "lineages differ"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, t.TempDir(), ".", nil)
			write(t, f.UnitDir, test.unit)
			write(t, f.Place.Run, test.cache)
			inCache, err := ChooseSourceless(SourcelessRequest{
				UnitDir: f.UnitDir, Place: f.Place, StatePaths: []string{"configured"}, Legacy: test.legacy,
				LeavesFolder: func() bool { return test.leaves },
			})
			if test.problem != "" {
				assert.ErrorContains(t, err, test.problem)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, test.inCache, inCache)
		})
	}
}
