package cache

import (
	"archive/zip"
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/util"
)

// TestAUsedCacheEqualsAFreshOne edits an estate at random. After each edit a command runs in the unit's cache and in an
// empty one, and both must end with the same files, or fail alike. No state may be lost on the way.
// For a longer search, give both -rapid.seed and -rapid.checks.
func TestAUsedCacheEqualsAFreshOne(t *testing.T) {
	parent := t.TempDir()
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		require.NoError(t, flag.Set("rapid.seed", "1"))
		require.NoError(t, flag.Set("rapid.checks", "40"))
	}
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(parent, "")
		require.NoError(t, err)
		defer os.RemoveAll(dir)
		e := newEstate(t, dir)
		for range rapid.IntRange(2, 8).Draw(t, "edits") {
			e.edit()
			e.compare()
		}
	})
}

// fileEdit is a change to one path.
type fileEdit struct{ action, name, text string }

var (
	fileNames      = rapid.SampledFrom([]string{"a.tf", "b.tf", "c.txt", "d", "d/x", "d/e/y"})
	generatedNames = rapid.SampledFrom([]string{"a.tf", "g.tf"})
	fileTexts      = rapid.SampledFrom([]string{"1", "2", "# " + signature + "\n"})
)

func drawEdit(t *rapid.T, actions ...string) fileEdit {
	return fileEdit{rapid.SampledFrom(actions).Draw(t, "action"), fileNames.Draw(t, "name"), fileTexts.Draw(t, "text")}
}

// apply makes the edit in dir if it can be made there, and never through a link.
func (e fileEdit) apply(dir, outside string) {
	path := filepath.Join(dir, e.name)
	if cacheName(dir, path) != e.name {
		return
	}
	info, err := os.Lstat(path)
	isFile := err == nil && info.Mode().IsRegular()
	switch {
	case e.action == "delete":
		_ = os.RemoveAll(path)
	case e.action == "link" || e.action == "break":
		_ = os.RemoveAll(path)
		_ = os.Symlink(filepath.Join(outside, e.action), path)
	case e.action == "write" && !fsread.IsLink(path):
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		_ = os.WriteFile(path, []byte(e.text), 0o644)
	case e.action == "append" && isFile:
		text, _ := os.ReadFile(path)
		_ = os.WriteFile(path, append(text, e.text...), 0o644)
	case e.action == "chmod" && isFile:
		_ = os.Chmod(path, 0o755)
	}
}

// estate is a unit with its module, its hooks, and the protected files that its cache has to keep.
type estate struct {
	*fixture
	t                  *rapid.T
	address, outside   string
	initHook, planHook []fileEdit
	protected          files
}

func newEstate(t *rapid.T, dir string) *estate {
	e := &estate{t: t, outside: filepath.Join(dir, "outside"), protected: files{}}
	e.address = rapid.SampledFrom([]string{"../module", "../module.zip"}).Draw(t, "source")
	e.fixture = newFixture(t, dir, e.address, files{
		"module/main.tf": "", "module/patched.txt": "", "module/b.tf": "", "module/c.txt": "", "module/d/x": "",
		"outside/link": "linked",
	})
	// A file that a hook adds has no origin, and stays. So each hook adds only files that no one else changes later.
	hookEdit := rapid.Custom(func(t *rapid.T) fileEdit { return drawEdit(t, "append", "append", "delete", "chmod") })
	e.initHook = rapid.SliceOfN(hookEdit, 0, 2).Draw(t, "init hook")
	e.planHook = append(rapid.SliceOfN(hookEdit, 0, 2).Draw(t, "plan hook"), fileEdit{"write", "built.zip", "1"})
	if rapid.Bool().Draw(t, "links") {
		e.planHook = append(e.planHook, fileEdit{action: "link", name: "d"})
	}
	if len(e.initHook) > 0 {
		e.initHook, e.HasInitHooks = append(e.initHook, fileEdit{"append", "patched.txt", "init"}), true
	}
	e.compare()
	return e
}

func (e *estate) edit() {
	t := e.t
	switch rapid.IntRange(0, 11).Draw(t, "edit") {
	case 0, 1, 2:
		drawEdit(t, "write", "append", "delete", "link", "break").apply(filepath.Join(e.dir, "module"), e.outside)
	case 3, 4:
		drawEdit(t, "write", "append", "delete", "link", "break").apply(e.UnitDir, e.outside)
	case 5:
		write(t, e.outside, files{"link": fileTexts.Draw(t, "text")})
	case 6:
		// By hand, in the cache.
		drawEdit(t, "append", "delete", "chmod").apply(e.Place.Run, e.outside)
	case 7, 8:
		e.blocks = rapid.SliceOfN(rapid.Custom(drawBlock), 0, 2).Draw(t, "blocks")
	case 9:
		name := rapid.SampledFrom([]string{"blue", "green"}).Draw(t, "workspace")
		e.protected[workspacesDirName+"/"+name+"/"+stateName] = stateWithResource(name, 1)
		e.protected["data/"+selectionName] = name
		write(t, e.Place.Run, e.protected)
	case 10:
		e.move()
	default:
		e.upset(rapid.SampledFrom([]string{"clean", "update", "takeover"}).Draw(t, "upset"))
	}
}

func drawBlock(t *rapid.T) File {
	return File{
		Path: generatedNames.Draw(t, "path"), Contents: fileTexts.Draw(t, "text"), Format: new(false),
		IfExists:   rapid.SampledFrom([]string{overwrite, overwriteSigned, skip, fail}).Draw(t, "if_exists"),
		IfDisabled: rapid.SampledFrom([]string{skip, remove, removeSigned}).Draw(t, "if_disabled"),
		Disable:    rapid.IntRange(0, 2).Draw(t, "disable") == 2, DisableSignature: rapid.Bool().Draw(t, "unsigned"),
	}
}

// move renames the unit folder. Each state must be reported as left behind, and is then moved as the report says.
func (e *estate) move() {
	require.NoError(e.t, os.Rename(e.UnitDir, e.UnitDir+"x"))
	e.at(e.UnitDir+"x", e.address)
	delete(e.protected, "data/"+selectionName)
	left := e.leftBehind()
	require.Len(e.t, left, len(e.protected))
	for _, state := range left {
		require.False(e.t, state.IsOthers)
		require.NoError(e.t, os.MkdirAll(filepath.Dir(state.Target), 0o755))
		require.NoError(e.t, os.Rename(state.File, state.Target))
	}
	require.Empty(e.t, e.leftBehind())
}

func (e *estate) upset(how string) {
	switch how {
	case "clean":
		_, _, err := CleanCache(e.t.Context(), e.DownloadDir)
		require.NoError(e.t, err)
	case "update":
		e.Update = true
	default:
		write(e.t, e.Place.Root, files{foreignVersionName: ""})
	}
}

// pack makes the archive of the module's regular files and folders.
func (e *estate) pack() {
	var data bytes.Buffer
	archive, contents := zip.NewWriter(&data), read(e.t, filepath.Join(e.dir, "module"))
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		entry, err := archive.Create(name)
		require.NoError(e.t, err)
		_, err = entry.Write([]byte(contents[name]))
		require.NoError(e.t, err)
	}
	require.NoError(e.t, archive.Close())
	require.NoError(e.t, util.WriteFile(filepath.Join(e.dir, "module.zip"), data.Bytes(), 0o644))
}

func (e *estate) compare() {
	e.pack()
	fresh := *e.fixture
	fresh.DownloadDir = filepath.Join(e.dir, "fresh")
	fresh.remove("fresh")
	fresh.use(e.address)
	want, wantErr := e.plan(&fresh)
	got, err := e.plan(e.fixture)
	require.Equal(e.t, wantErr == nil, err == nil, "fresh: %v; used: %v", wantErr, err)
	require.Subset(e.t, read(e.t, e.Place.Run), e.protected)
	maps.DeleteFunc(got, func(name, _ string) bool { return e.protected[name] != "" })
	require.Equal(e.t, want, got)
}

// plan takes the steps of a plan in the order that a unit does, and describes the files that Terraform would see.
func (e *estate) plan(f *fixture) (files, error) {
	f.AroundFetch = func(fetch func() error) error {
		defer fileEdit{"append", "patched.txt", "fetch"}.apply(f.Place.Run, e.outside)
		return fetch()
	}
	if f.HasInitHooks && NeedsGenerating(f.Place.Root, f.Place.Run, f.blocks) && util.IsDir(f.Place.Run) {
		require.NoError(e.t, RequireInit(f.Place.Run))
	}
	err := f.try()
	if f.Update = false; err != nil {
		return nil, err
	}
	require.False(e.t, NeedsGenerating(f.Place.Root, f.Place.Run, f.blocks))
	run := func(hook string, edits []fileEdit) {
		f.edit(Hook(hook), func() {
			for _, edit := range edits {
				edit.apply(f.Place.Run, e.outside)
			}
		})
	}
	if err := f.undo(Hook("plan")); err != nil {
		return nil, err
	}
	if os.Remove(filepath.Join(f.Place.Run, InitRequiredName)) == nil {
		if err := f.undo(Hook("init")); err != nil {
			return nil, err
		}
		run("init", e.initHook)
		_ = os.Remove(filepath.Join(f.Place.Run, InitRequiredName)) // The undoing may have asked for this init again.
	}
	run("plan", e.planHook)
	return describe(e.t, f.Place.Run), nil
}

// describe is read with modes and links.
func describe(t require.TestingT, dir string) files {
	found := read(t, dir)
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		name := util.Rel(dir, path)
		if err != nil || entry.IsDir() || strings.HasPrefix(name, ".terragrunt") {
			return err
		}
		info, err := entry.Info()
		target, _ := os.Readlink(path) // Most are no link.
		found[name] += fmt.Sprintf(" %v %s", info.Mode(), target)
		return err
	}))
	return found
}
