package rundir

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/digest"
	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/base/fswrite"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/util"
)

// A generate block may keep the file that it finds. Outside the cache nothing else tells that the block has written
// that file itself, with a mock that must not outlast its time.

// mockedFile is such a file.
type mockedFile struct {
	// Content is a digest of all but its white space, which a formatter changes.
	Content string `json:"content"`
	// Mocks has the mocked dependencies that may have gone into it.
	Mocks digest.Named `json:"mocks"`
}

// mockedFiles are by their paths from the unit's folder.
type mockedFiles map[string]mockedFile

func (d *Dir) mockedRecord() string {
	return filepath.Join(d.Unit.Dir, cache.DirName, ".terragrunt-mocked.v1")
}

func (d *Dir) readMocked() mockedFiles {
	files := mockedFiles{}
	if text, err := fsread.File(d.mockedRecord()); err == nil {
		_ = json.Unmarshal(text, &files) // Without the record the files stay, as they do in Terragrunt.
	}
	return files
}

func (d *Dir) writeMocked(files mockedFiles) error {
	if len(files) == 0 {
		return fswrite.RemoveIfExists(d.mockedRecord())
	}
	text, _ := json.Marshal(files) // Strings always encode.
	return util.WriteFile(d.mockedRecord(), text, 0o644)
}

// replaceMocked comes before a fill. It has the files whose mocks no longer hold written again or deletes them, unless
// the user has edited them. The function that it returns follows the fill.
func (d *Dir) replaceMocked(ctx context.Context) (note func() error, err error) {
	u, files := d.Unit, d.readMocked()
	before, outdated := len(files), map[string]bool{}
	for name, file := range files {
		path := util.Abs(u.Dir, name)
		switch {
		case !d.hasOutlived(file):
			continue
		case u.Purpose.IsAhead():
			return nil, load.ErrWaitsForTurn
		case contentOf(path) == file.Content:
			outdated[path] = true
		case util.IsFile(path):
			u.Log.Warnf("%s was generated with mock outputs, and is kept since it has been edited", path)
		}
		delete(files, name)
	}
	mocked := map[string]digest.Named{}
	for i, file := range d.files {
		path := util.Abs(d.Run, file.Path)
		if file.Disable || !cache.MayYield(file.IfExists) || d.isInCache(file) || util.IsFile(path) && !outdated[path] {
			continue
		}
		if outdated[path] {
			d.files[i].IfExists = "overwrite"
			delete(outdated, path)
		}
		if mocks := d.mocksIn(ctx, file); len(mocks) > 0 {
			mocked[path] = mocks
		}
	}
	for path := range outdated {
		err = errors.Join(err, os.Remove(path))
	}
	return func() error {
		for path, mocks := range mocked {
			files[util.Rel(u.Dir, path)] = mockedFile{Content: contentOf(path), Mocks: mocks}
		}
		if len(mocked) == 0 && len(files) == before {
			return nil
		}
		return d.writeMocked(files)
	}, err
}

// hasOutlived reports whether the unit is known to do without one of the mocks of a file now.
func (d *Dir) hasOutlived(file mockedFile) bool {
	_, mocks := d.Unit.OutputDigests()
	for name, sum := range file.Mocks {
		if mocks[name] != sum {
			return !d.Unit.Purpose.AsDependency && d.Unit.Knows(eval.All)
		}
	}
	return false
}

// mocksIn returns the Mocks of a file that is about to be written. A block that names no dependency itself, and needs
// outputs all the same, may use any.
func (d *Dir) mocksIn(ctx context.Context, file cache.File) digest.Named {
	u := d.Unit
	if !u.UsesMocks() {
		return nil
	}
	const parts = eval.Generate | eval.RemoteState
	unknowns := []eval.Unknown{{}}
	if offline := u.Session.Glance(ctx, u.Ref, u.Purpose, parts); offline != nil {
		unknowns = slices.DeleteFunc(offline.Unknowns(parts), func(unknown eval.Unknown) bool {
			if unknown.Part == eval.RemoteState {
				return file.Name != "remote_state"
			}
			return unknown.Label != file.Name && unknown.Label != ""
		})
	}
	found := digest.Named{}
	_, mocks := u.OutputDigests()
	for name, sum := range mocks {
		// The block of a file that is read has that file's path in its name.
		isOfThis := func(use eval.OutputPath) bool { return use.IsOf(name) || strings.Contains(name, ":") }
		if slices.ContainsFunc(unknowns, func(unknown eval.Unknown) bool {
			return unknown.Uses == nil || slices.ContainsFunc(unknown.Uses, isOfThis)
		}) {
			found[name] = sum
		}
	}
	return found
}

// contentOf returns the Content of a mockedFile, or "" if it cannot be read.
func contentOf(path string) string {
	content, err := fsread.File(path)
	if err != nil {
		return ""
	}
	return digest.Of(bytes.Join(bytes.Fields(content), nil))
}
