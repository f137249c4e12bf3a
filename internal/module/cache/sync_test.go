package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/module/source"
)

// The names are those that Terragrunt 1.0.6 chose.
func TestLocate(t *testing.T) {
	s, err := source.Parse("../m x//a?ref=v1", "/tmp/srcprobe/u")
	require.NoError(t, err)
	place := Locate("/cache", "/tmp/srcprobe/e é@+,x/", s)
	assert.Equal(t, "/cache/rbrFoQZHxnHgPKH5x3zNuTI9hkw/ec3G5DtR6C_VEyM-bCXXnKN09-k", place.Root)
	assert.Equal(t, place.Root+"/a", place.Run)

	s, err = source.Parse("/tmp/srcprobe/e é@+,x", "/tmp/srcprobe/e é@+,x")
	require.NoError(t, err)
	assert.Equal(t, "7yAgYMi6L_S4mKghfPH-zu7nors", filepath.Base(Locate("", "/tmp/srcprobe/e é@+,x", s).Root))
}

func TestWhatIsCopied(t *testing.T) {
	f := newFixture(t, t.TempDir(), "../module//m", files{
		"module/m/main.tf": "module", "module/m/testing.tf": "", "module/m/own.txt": "module", "module/README.md": "",
		"module/test/x": "", "module/.tflint.hcl": "", "module/.github/ci.yml": "", "module/.config/deep/.a": "",
		"module/.some/wanted": "", "module/.some/other": "", "module/m/" + lockFileName: "", "outside/real": "linked",
		"app/own.txt": "unit", "app/.env": "", "app/.tflint.hcl": "", "app/.both": "", "app/sub/.terragrunt-cache/x": "",
	})
	f.DownloadDir = filepath.Join(f.UnitDir, "downloads")
	f.use("../module//m")
	f.Include, f.Exclude = []string{"./.config/", ".some/w*", ".both", "sub"}, []string{"**/*.md", "test", ".both"}
	require.NoError(t, os.Symlink("../outside", filepath.Join(f.UnitDir, "link")))
	require.NoError(t, os.Symlink("..", filepath.Join(f.dir, "module/m/loop")))
	require.NoError(t, os.Chmod(filepath.Join(f.dir, "module/m/main.tf"), 0o555))
	want := files{
		"m/main.tf": "module", "m/testing.tf": "", "m/own.txt": "unit", ".config/deep/.a": "", ".some/wanted": "",
		"m/" + lockFileName: "", "m/.tflint.hcl": "", "m/link/real": "linked",
	}
	assert.Equal(t, want, f.run())
	assert.Len(t, f.warnings, 1)
	assert.Equal(t, want, f.run())
	info, err := os.Stat(filepath.Join(f.Place.Run, "main.tf"))
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o555), info.Mode())

	f.remove("outside")
	delete(want, "m/link/real")
	assert.Equal(t, want, f.run())
	assert.True(t, fsread.IsLink(filepath.Join(f.Place.Run, "link")), "what reads a broken link must still fail")
}

func TestAHiddenSubfolderIsRefused(t *testing.T) {
	f := newFixture(t, t.TempDir(), "../module//.m", files{"module/.m/main.tf": ""})
	assert.ErrorContains(t, f.try(), "hidden")
}

func TestAWarmRunWritesNothing(t *testing.T) {
	f := newFixture(t, t.TempDir(), "../module", files{"module/main.tf": "", "module/gen.tf": "module", "module/own": "1",
		"app/own": "2"})
	f.blocks = []File{block("gen.tf", "first"), block("gen.tf", "second"), block("new.tf", "")}
	stamps := func() map[string]stamp {
		found := map[string]stamp{}
		for name := range f.run() {
			info, err := os.Stat(filepath.Join(f.Place.Root, name))
			require.NoError(t, err)
			found[name] = stampOf(info)
		}
		return found
	}
	assert.Equal(t, stamps(), stamps())
	assert.Equal(t, 1, f.fetches)
}

func TestOnlyANewVersionAsksForInit(t *testing.T) {
	f := newFixture(t, t.TempDir(), "../app", files{"app/main.tf": "1"})
	f.Sourceless = true
	marker := filepath.Join(f.Place.Run, InitRequiredName)
	f.run()
	require.NoError(t, os.Remove(marker))

	write(t, f.UnitDir, files{"main.tf": "1", lockFileName: "pinned", "saved": plan(t, "x")})
	assert.Len(t, f.run(), 3)
	assert.NoFileExists(t, marker)
	assert.Equal(t, 1, f.fetches)

	write(t, f.UnitDir, files{"terragrunt.hcl": "inputs = {}"})
	f.run()
	assert.NoFileExists(t, marker)

	write(t, f.UnitDir, files{"main.tf": "2"})
	f.run()
	assert.FileExists(t, marker)
	assert.Equal(t, 3, f.fetches)
}

func gitFixture(t *testing.T, contents files) (f *fixture, address string) {
	dir := t.TempDir()
	address = "git::file://" + dir + "/module"
	f = newFixture(t, dir, address+"?ref=v1", contents)
	f.commit(t, "v1")
	return f, address
}

func TestANewRefReplacesTheCodeAndKeepsTheRest(t *testing.T) {
	f, address := gitFixture(t, files{"module/main.tf": "1", "module/old/x.tf": "", "module/.hidden": ""})
	f.run()
	write(t, f.Place.Run, files{stateName: state("a", 1), "by-hook": ""})
	f.remove("module/old")
	write(t, f.dir, files{"module/main.tf": "2"})
	f.commit(t, "v2")
	f.use(address + "?ref=v2")
	assert.Equal(t, files{"main.tf": "2", ".hidden": "", stateName: state("a", 1), "by-hook": ""}, f.run())
	assert.NoDirExists(t, filepath.Join(f.Place.Root, "old"))
	assert.FileExists(t, filepath.Join(f.Place.Root, ".git/HEAD"))
}

func TestADownloadsFilesComeBackWithoutTheNetwork(t *testing.T) {
	module := files{"a.tf": "a", "b.tf": "b", "c.tf": "c", "d.tf": "d"}
	f, _ := gitFixture(t, files{"module/a.tf": "a", "module/b.tf": "b", "module/c.tf": "c", "module/d.tf": "d",
		"app/a.tf": "unit"})
	f.run()
	write(t, f.Place.Run, files{"d.tf": "edited"})
	assert.Equal(t, "d", f.run()["d.tf"])
	assert.Equal(t, 2, f.fetches)

	f.remove("module")
	write(t, f.UnitDir, files{"b.tf": "unit"})
	write(t, f.Place.Run, files{"d.tf": "edited"})
	f.blocks = []File{block("c.tf", "generated")}
	assert.Equal(t, files{"a.tf": "unit", "b.tf": "unit", "c.tf": "generated", "d.tf": "d"}, f.run())

	f.remove("app/a.tf")
	f.remove("app/b.tf")
	f.blocks = nil
	assert.Equal(t, module, f.run())
}

func TestTheUnitIsLaidOverADownloadsLinks(t *testing.T) {
	f, address := gitFixture(t, files{"module/real/main.tf": "", "outside/x": "untouched", "app/out/x": "unit"})
	require.NoError(t, os.Symlink("real", filepath.Join(f.dir, "module/alias")))
	require.NoError(t, os.Symlink("nowhere", filepath.Join(f.dir, "module/dangling")))
	require.NoError(t, os.Symlink(filepath.Join(f.dir, "outside"), filepath.Join(f.dir, "module/real/out")))
	f.commit(t, "v2")
	f.use(address + "//alias?ref=v2")
	assert.Equal(t, files{"real/main.tf": "", "real/out/x": "unit"}, f.run())
	f.remove("app/out")
	assert.Equal(t, files{"real/main.tf": ""}, f.run())
	assert.Equal(t, files{"x": "untouched"}, read(t, filepath.Join(f.dir, "outside")))
	assert.Equal(t, 1, f.fetches)
}

func TestAFetchCountsOnlyOnceItsHooksHaveEnded(t *testing.T) {
	f, address := gitFixture(t, files{"module/main.tf": "1"})
	write(t, f.dir, files{"module/main.tf": "2", "module/new.tf": ""})
	f.commit(t, "v2")
	f.run()

	failing := *f
	failing.use(address + "?ref=v2")
	failing.AroundFetch = func(fetch func() error) error { return errors.Join(fetch(), errors.New("hook failed")) }
	require.ErrorContains(t, failing.try(), "hook failed")
	assert.Equal(t, files{"main.tf": "1"}, f.run())

	failing.use(address + "?ref=absent")
	failing.AroundFetch = func(fetch func() error) error {
		assert.Error(t, fetch())
		return nil
	}
	assert.ErrorContains(t, failing.try(), "absent")
}

func TestWhatFetchHooksDoStays(t *testing.T) {
	f, _ := gitFixture(t, files{"module/main.tf": "1", "module/unwanted.tf": ""})
	f.AroundFetch = func(fetch func() error) error {
		f.fetches++
		require.NoError(t, fetch())
		write(t, f.Place.Run, files{"main.tf": "patched"})
		write(t, f.UnitDir, files{"common.tf": ""})
		return os.Remove(filepath.Join(f.Place.Run, "unwanted.tf"))
	}
	want := files{"main.tf": "patched", "common.tf": ""}
	assert.Equal(t, want, f.run())
	assert.Equal(t, want, f.run())
	assert.Equal(t, 1, f.fetches)

	write(t, f.Place.Run, files{"main.tf": "broken"})
	assert.Equal(t, want, f.run())
}

func TestLockFiles(t *testing.T) {
	f := newFixture(t, t.TempDir(), "../module", files{"module/main.tf": "", "module/" + lockFileName: "module",
		"shared": "old"})
	f.run()
	write(t, f.Place.Run, files{lockFileName: "extended"})
	assert.Equal(t, "extended", f.run()[lockFileName])

	require.NoError(t, os.Symlink("../shared", filepath.Join(f.UnitDir, lockFileName)))
	require.NoError(t, CopyLockFile(f.Place, f.UnitDir))
	assert.Equal(t, "extended", read(t, f.dir)["shared"])
	write(t, f.dir, files{"shared": "unit"})
	assert.Equal(t, "unit", f.run()[lockFileName])
	assert.NoError(t, CopyLockFile(Place{Run: t.TempDir()}, f.UnitDir))
}

func TestLockFileThatWasCopiedBackNeedsNoWrite(t *testing.T) {
	f := newFixture(t, t.TempDir(), "../module", files{"module/main.tf": ""})
	f.run()
	write(t, f.Place.Run, files{lockFileName: "from init"})
	require.NoError(t, CopyLockFile(f.Place, f.UnitDir))
	f.Seen = &Seen{}
	assert.Equal(t, "from init", f.run()[lockFileName])
	assert.False(t, f.Seen.Changed)
}

func BenchmarkSync(b *testing.B) {
	contents := files{}
	for i := range 1000 {
		contents[fmt.Sprintf("module/%d/%d.tf", i/10, i)] = strings.Repeat("x", 2000)
	}
	f := newFixture(b, b.TempDir(), "../module", contents)
	b.Run("cold", func(b *testing.B) {
		for b.Loop() {
			b.StopTimer()
			f.remove(f.DownloadDir)
			b.StartTimer()
			require.NoError(b, f.try())
		}
	})
	b.Run("warm", func(b *testing.B) {
		for b.Loop() {
			require.NoError(b, f.try())
		}
	})
}
