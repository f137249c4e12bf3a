package rundir

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"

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
	// Mocks has the dependencies that were mocked when it was written.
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

// removeMocked deletes the files whose mocks no longer hold, unless the user has edited them.
func (d *Dir) removeMocked() (err error) {
	if len(d.Unit.Resolved()) == 0 {
		return nil
	}
	files := d.readMocked()
	if len(files) == 0 {
		return nil
	}
	outputs, _ := d.Unit.OutputDigests()
	for name, file := range files {
		switch path := util.Abs(d.Unit.Dir, name); {
		case !outputs.Outdates(file.Mocks):
			continue
		case d.Unit.Purpose.IsAhead():
			return load.ErrWaitsForTurn
		case contentOf(path) == file.Content:
			err = errors.Join(err, os.Remove(path))
		case util.IsFile(path):
			d.Unit.Log.Warnf("%s was generated with mock outputs, and is kept since it has been edited", path)
		}
		delete(files, name)
	}
	if err != nil {
		return err
	}
	return d.writeMocked(files)
}

// toBeMocked returns the paths of the files that a fill is about to write with mocks outside the cache, and then keep.
func (d *Dir) toBeMocked(ctx context.Context) []string {
	u := d.Unit
	var paths []string
	for _, file := range d.files {
		path := util.Abs(d.Run, file.Path)
		if !cache.MayYield(file.IfExists) || file.Disable || d.isInCache(file) || !u.UsesMocks() || util.IsFile(path) {
			continue
		}
		isThis := func(unknown eval.Unknown) bool {
			if unknown.Part == eval.RemoteState {
				return file.Name == "remote_state"
			}
			return unknown.Label == file.Name || unknown.Label == ""
		}
		const parts = eval.Generate | eval.RemoteState
		if offline := u.Session.Glance(ctx, u.Ref, u.Purpose, parts); offline == nil ||
			slices.ContainsFunc(offline.Unknowns(parts), isThis) {
			paths = append(paths, path)
		}
	}
	return paths
}

// noteMocked records the files of toBeMocked, once they are written.
func (d *Dir) noteMocked(paths []string) error {
	if paths == nil {
		return nil
	}
	files := d.readMocked()
	_, mocks := d.Unit.OutputDigests()
	for _, path := range paths {
		files[util.Rel(d.Unit.Dir, path)] = mockedFile{Content: contentOf(path), Mocks: mocks}
	}
	return d.writeMocked(files)
}

// contentOf returns the Content of a mockedFile, or "" if it cannot be read.
func contentOf(path string) string {
	content, err := fsread.File(path)
	if err != nil {
		return ""
	}
	return digest.Of(bytes.Join(bytes.Fields(content), nil))
}
