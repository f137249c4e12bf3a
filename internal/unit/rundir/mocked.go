package rundir

import (
	"encoding/json"
	"maps"
	"path/filepath"

	"github.com/terragrunt/terragrunt/internal/base/digest"
	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/util"
)

// A generate block may keep the file that it finds. Outside the cache nothing else tells that the block has written that
// file itself, with a mock that must not outlast the command.

// mockedFiles has a digest of each such file, by its path from the run folder.
type mockedFiles map[string]string

func (d *Dir) mockedRecord() string {
	return filepath.Join(d.Unit.Dir, cache.DirName, ".terragrunt-mocked.v1")
}

// keptOutside returns the indexes of the files that are generated outside the cache unless they exist.
func (d *Dir) keptOutside() []int {
	var indexes []int
	for i, file := range d.files {
		if cache.MayYield(file.IfExists) && !file.Disable && !d.isInCache(file) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// replaceMocked has the files that were written with mocks, and not edited since, written again. It returns what has to
// follow the fill.
func (d *Dir) replaceMocked() (note func() error) {
	kept := d.keptOutside()
	if kept == nil {
		return func() error { return nil }
	}
	earlier := mockedFiles{}
	if text, err := fsread.File(d.mockedRecord()); err == nil {
		_ = json.Unmarshal(text, &earlier) // Without the record the files stay, as they do in Terragrunt.
	}
	var ours []string
	for _, i := range kept {
		switch path := d.files[i].Path; {
		case !util.IsFile(util.Abs(d.Run, path)):
			ours = append(ours, path)
		case earlier[path] != "" && d.digestOf(path) == earlier[path]:
			ours, d.files[i].IfExists = append(ours, path), "overwrite"
		}
	}
	return func() error {
		now := maps.Clone(earlier)
		for _, path := range ours {
			delete(now, path)
			if d.Unit.UsesMocks() {
				now[path] = d.digestOf(path)
			}
		}
		if maps.Equal(now, earlier) {
			return nil
		}
		text, _ := json.Marshal(now) // Strings always encode.
		return util.WriteFile(d.mockedRecord(), text, 0o644)
	}
}

// digestOf returns "" for a file that cannot be read.
func (d *Dir) digestOf(path string) string {
	content, err := fsread.File(util.Abs(d.Run, path))
	if err != nil {
		return ""
	}
	return digest.Of(content)
}
