package manifest

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/digest"
	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/unit/command"
	"github.com/terragrunt/terragrunt/internal/unit/rundir"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/util"
)

// Digests maps each file of a unit's code and configuration to a digest, under a name that is the same in any checkout:
// its kind, a colon, and a relative path. Plan records store these names. They cover the code
// that has been downloaded, which a Basis cannot, and are all that the first release's records have.
type Digests map[string]string

// The kinds of file. An asset is any other file beside the code, such as a script. It may just as well be something
// that a hook or Terraform has made, and that a fresh checkout lacks, so it counts only where both sides have it.
const (
	codeKind   = "code:"
	configKind = "config:"
	assetKind  = "asset:"
)

// Changed returns the paths of the files that differ from an earlier state.
func (d Digests) Changed(earlier Digests) []string {
	var paths []string
	for _, name := range slices.Concat(slices.Collect(maps.Keys(d)), slices.Collect(maps.Keys(earlier))) {
		if d[name] != earlier[name] && (!strings.HasPrefix(name, assetKind) || d[name] != "" && earlier[name] != "") {
			_, path, _ := strings.Cut(name, ":")
			paths = append(paths, path)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

// Steady returns the digests without the assets that have changed by a later moment, which a run itself rewrites.
func (d Digests) Steady(later Digests) Digests {
	steady := maps.Clone(d)
	maps.DeleteFunc(steady, func(name, sum string) bool {
		return strings.HasPrefix(name, assetKind) && later[name] != sum
	})
	return steady
}

// DigestsOf returns the digests of what goes into a plan in a run folder. Generated files and the lock file do not
// count.
func DigestsOf(dir *rundir.Dir, plan tfargs.Command) (Digests, error) {
	u := dir.Unit.Unit
	needs, err := u.Code().Requirements(dir.Run)
	if err != nil {
		return nil, err
	}
	files, digests := map[string]string{}, Digests{}
	root, local := dir.Source.LocalDir()
	if !local {
		digests[codeKind+"the version of the source"] = digest.Of([]byte(dir.Source.Subdir + "?" + dir.Source.Query))
	}
	for _, module := range needs.LocalDirs {
		name := util.Rel(dir.Run, module)
		// A copy's original has nothing in it that a hook has written.
		if dir.InCache && local && util.Within(dir.Root, module) {
			module = filepath.Join(root, util.Rel(dir.Root, module))
		}
		addFolder(files, module, name, u.DownloadDir())
	}
	addFolder(files, u.Dir, "unit", u.DownloadDir())
	top, inRepository := gitrepo.Root(u.Dir)
	for _, file := range slices.Concat(ofConfig(u).Files, plan.Values("var-file")) {
		path := util.Abs(u.Dir, file)
		name := util.Rel(u.Dir, path)
		if inRepository && !util.Within(top, path) {
			name = filepath.Base(path)
		}
		files[configKind+name] = path
	}
	for name, path := range files {
		if !util.IsFile(path) || slices.Contains(dir.Generated, path) {
			continue
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if isZip := bytes.HasPrefix(content, []byte("PK\x03\x04")); !isZip && !cache.IsSigned(content) {
			digests[name] = digest.Of(content)
		}
	}
	return digests, nil
}

// addFolder adds the code in a folder and the assets at any depth, but for hidden ones and those of other units.
func addFolder(files map[string]string, dir, name, downloadDir string) {
	// A folder that cannot be read could not be run either.
	_ = filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		path = filepath.Clean(path)
		switch base := filepath.Base(path); {
		case err != nil || path == dir:
		case entry.IsDir():
			if strings.HasPrefix(base, ".") || path == downloadDir || util.IsFile(eval.ConfigIn(path)) {
				return filepath.SkipDir
			}
		case strings.HasPrefix(base, ".") || base == command.DebugFile:
		case tfcode.IsLoaded(base) && filepath.Dir(path) == dir:
			files[codeKind+name+"/"+base] = path
		case !isByproduct(base):
			files[assetKind+name+"/"+util.Rel(dir, path)] = path
		}
		return nil
	})
}

// isByproduct reports whether a file's name is that of a state, a plan, a log or a report, which runs leave behind.
func isByproduct(name string) bool {
	hasExtension := func(extensions ...string) bool { return slices.Contains(extensions, filepath.Ext(name)) }
	hasWord := func(word string) bool { return strings.Contains(name, word) }
	if hasWord("tfstate") || hasExtension(".log", ".out", ".md", ".zip", ".plan", ".tfplan") {
		return true
	}
	// A script or a template counts whatever its name.
	return hasExtension("", ".json", ".csv", ".txt", ".hcl", ".bin", ".binary") &&
		slices.ContainsFunc([]string{"plan", "report", "summary", "rendered", steps.SignalsFile}, hasWord)
}
