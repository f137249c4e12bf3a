package cache

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/terragrunt/terragrunt/internal/base/testtools"
	"github.com/terragrunt/terragrunt/internal/module/source"
	"github.com/terragrunt/terragrunt/util"
)

// files maps relative paths to contents.
type files map[string]string

func write(t require.TestingT, dir string, contents files) {
	for name, text := range contents {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	}
}

// read returns what lies below dir, without git's folder and our records.
func read(t require.TestingT, dir string) files {
	found := files{}
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		isHidden := path != dir && (isBookkeeping(entry.Name()) || entry.Name() == gitDirName)
		if isHidden && entry.IsDir() {
			return filepath.SkipDir
		}
		if err != nil || isHidden || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		found[util.Rel(dir, path)] = string(data)
		return err
	}))
	return found
}

func state(lineage string, serial int) string {
	return fmt.Sprintf(`{"version": 4, "terraform_version": "1.9.0", "serial": %d, "lineage": %q, "resources": []}`,
		serial, lineage)
}

func stateWithResource(lineage string, serial int) string {
	return strings.Replace(state(lineage, serial), "[]", `[{"mode": "managed", "instances": [{}]}]`, 1)
}

func plan(t require.TestingT, text string) string {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	entry, err := archive.Create("tfplan")
	require.NoError(t, err)
	_, err = entry.Write([]byte(text))
	require.NoError(t, err)
	require.NoError(t, archive.Close())
	return data.String()
}

const encryptedPlan = `{"meta":{"key_provider.pbkdf2.k":"e30="},"encrypted_data":"AAAA","encryption_version":"v0"}`

// fixture is the unit dir/app and its cache.
type fixture struct {
	SyncRequest
	t        require.TestingT
	dir      string
	blocks   []File
	fetches  int
	warnings []string
}

func newFixture(t require.TestingT, dir, raw string, contents files) *fixture {
	f := &fixture{t: t, dir: dir}
	f.UnitDir = filepath.Join(dir, "app")
	f.DownloadDir, f.Log = filepath.Join(f.UnitDir, DirName), f
	f.Access.Env = map[string]string{"PATH": os.Getenv("PATH")}
	f.AroundFetch = func(fetch func() error) error {
		f.fetches++
		return fetch()
	}
	require.NoError(t, os.MkdirAll(f.UnitDir, 0o755))
	write(t, dir, contents)
	f.use(raw)
	return f
}

func (f *fixture) Debugf(string, ...any) {}
func (f *fixture) Warnf(format string, args ...any) {
	f.warnings = append(f.warnings, fmt.Sprintf(format, args...))
}

func (f *fixture) use(raw string) {
	var err error
	f.Source, err = source.Parse(raw, f.UnitDir)
	require.NoError(f.t, err)
	f.Place = Locate(f.DownloadDir, f.UnitDir, f.Source)
}

// at makes the fixture the unit in another folder.
func (f *fixture) at(unitDir, raw string) {
	f.UnitDir, f.DownloadDir = unitDir, filepath.Join(unitDir, DirName)
	f.use(raw)
}

func (f *fixture) unit() Unit {
	return Unit{Dir: f.UnitDir, DownloadDir: f.DownloadDir, Place: f.Place}
}

func (f *fixture) leftBehind() []LeftBehind {
	return f.unit().LeftBehind(f.unit().Formers(), "default")
}

// edit changes the cache as an editor.
func (f *fixture) edit(by Editor, change func()) {
	change()
	require.NoError(f.t, new(Seen).NoteChanges(f.Place.Root, by, func() (func(), error) { return func() {}, nil }))
}

// undo does what a run does before a hook.
func (f *fixture) undo(by ...Editor) error {
	hooks := new(Seen).EditingHooks(f.Place.Root)
	if !slices.ContainsFunc(hooks, func(hook Editor) bool { return slices.Contains(by, hook) }) {
		return nil
	}
	require.NoError(f.t, Undo(f.Place.Root, by))
	return f.try()
}

// try does what a run does before init.
func (f *fixture) try() error {
	f.Fetcher, f.Generated = new(source.Fetcher), GeneratedPaths(f.blocks)
	defer func() { require.NoError(f.t, f.Fetcher.Close()) }()
	if err := Sync(context.Background(), f.SyncRequest); err != nil {
		return err
	}
	return Generate(f.Place.Root, f.Place.Run, f.blocks)
}

// run returns the files of the cache.
func (f *fixture) run() files {
	require.NoError(f.t, f.try())
	return read(f.t, f.Place.Root)
}

func (f *fixture) remove(name string) {
	require.NoError(f.t, os.RemoveAll(util.Abs(f.dir, name)))
}

// commit makes dir/module a git repository, and tags what it holds.
func (f *fixture) commit(t *testing.T, tag string) {
	for _, words := range []string{"init -q", "add -A", "-c user.name=t -c user.email=t@example.com commit -qm x",
		"tag " + tag} {
		git := exec.Command(testtools.Need(t, "git"), strings.Fields(words)...)
		git.Dir, git.Env = filepath.Join(f.dir, "module"), []string{"GIT_CONFIG_NOSYSTEM=1"}
		output, err := git.CombinedOutput()
		require.NoError(t, err, string(output))
	}
}

func block(path, contents string) File {
	return File{Name: "it", Path: path, Contents: contents, IfExists: overwrite, DisableSignature: true}
}
