package cache

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/util"
)

// Terragrunt's releases list what they copy in manifests, and delete what those name before they copy again.
const (
	// sourceManifestName lists the files of a local source.
	sourceManifestName = ".terragrunt-source-manifest"
	// unitManifestName lists those of the unit folder.
	unitManifestName = ".terragrunt-module-manifest"
)

// manifestEntry is one of the gob values that make up a manifest.
type manifestEntry struct {
	// Path is absolute.
	Path  string
	IsDir bool
}

// readManifest returns the paths in as much of a manifest as can be read.
func readManifest(file string) []string {
	data, _ := fsread.File(file) // A missing one is empty.
	decoder := gob.NewDecoder(bytes.NewReader(data))
	var paths []string
	for {
		var entry manifestEntry
		if decoder.Decode(&entry) != nil {
			return paths
		}
		paths = append(paths, entry.Path)
	}
}

// writeManifest lists our copies for Terragrunt, so that a file which leaves the source is gone if that runs here next.
func (s *syncer) writeManifest(want layout) error {
	file := filepath.Join(s.Place.Root, sourceManifestName)
	if s.localDir == "" {
		// Terragrunt heeds this one after its download, so it must name no file of that.
		file = filepath.Join(s.Place.Run, unitManifestName)
	}
	var paths []string
	for _, name := range slices.Sorted(maps.Keys(want)) {
		target := below(s.Place.Root, name)
		_, inModule := s.current.Module[name]
		if want[name].Mode.IsDir() || inModule && s.localDir == "" || s.guard.isStatePath(target) {
			continue
		}
		paths = append(paths, target)
	}
	return saveManifest(file, paths)
}

// addToManifest lists one more copy in the manifest that writeManifest has written.
func addToManifest(place Place, target string) error {
	files := []string{filepath.Join(place.Root, sourceManifestName), filepath.Join(place.Run, unitManifestName)}
	for _, file := range files {
		if paths := readManifest(file); util.IsFile(file) && !slices.Contains(paths, target) {
			return saveManifest(file, append(paths, target))
		}
	}
	return nil
}

func saveManifest(file string, paths []string) error {
	var data bytes.Buffer
	encoder := gob.NewEncoder(&data)
	for _, path := range paths {
		if err := encoder.Encode(manifestEntry{Path: path}); err != nil {
			return err
		}
	}
	return util.WriteFile(file, data.Bytes(), 0o644)
}

// takeOverMirror adds to the record of a generated folder what Terragrunt has put there, so that it goes as our own
// copies would. It returns the paths in the folder's manifest.
func takeOverMirror(dir string, saved *record) (listed []string, err error) {
	listed = readManifest(filepath.Join(dir, stackManifestName))
	if listed != nil && !saved.exists() {
		saved.Generated = []string{eval.ValuesFile, eval.AutoincludeFile}
	}
	for paths := slices.Clone(listed); len(paths) > 0; paths = paths[1:] {
		name := util.Rel(dir, paths[0])
		entry, isKnown := saved.Copies[name]
		if !filepath.IsLocal(name) || isKnown && !entry.Mode.IsDir() && entry.Of != "" {
			continue
		}
		// Terragrunt keeps a manifest in each folder, and we keep one for all.
		if inner := filepath.Join(paths[0], stackManifestName); util.IsFile(inner) && name != "." {
			paths = append(paths, readManifest(inner)...)
			err = errors.Join(err, os.Remove(inner))
		}
		if saved.Copies == nil {
			saved.Copies = map[string]copied{}
		}
		saved.Copies[name] = entry
	}
	return listed, err
}

// writeStackManifest is writeManifest for a generated folder, whose manifest has these paths now.
func writeStackManifest(dir string, want layout, g *guard, listed []string) error {
	var paths []string
	for _, name := range slices.Sorted(maps.Keys(want)) {
		if target := below(dir, name); !want[name].Mode.IsDir() && !g.isStatePath(target) {
			paths = append(paths, target)
		}
	}
	if slices.Equal(paths, listed) {
		return nil
	}
	return saveManifest(filepath.Join(dir, stackManifestName), paths)
}

// takeOver makes a record for a cache that Terragrunt has filled, or whose record is lost. The files that are known to
// have been copied or generated then go as our own would, and those that hooks or Terraform wrote stay.
func (s *syncer) takeOver(ctx context.Context, want layout) error {
	root := s.Place.Root
	var found, bookkeeping []string
	err := s.guard.walk(root, func(file string) {
		switch name := filepath.Base(file); name {
		case sourceManifestName, unitManifestName, foreignVersionName:
			bookkeeping = append(bookkeeping, file)
		default:
			if !isBookkeeping(name) && !want.has(util.Rel(root, file)) {
				found = append(found, file)
			}
		}
	})
	if err != nil {
		return err
	}
	earlier := loadRecord(s.recordPath)
	if len(found)+len(bookkeeping) == 0 && !earlier.exists() {
		s.saved = record{}
		return nil
	}
	copies := map[string]copied{}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(earlier.Copies)), s.listedAsCopied(ctx, bookkeeping)) {
		copies[name] = copied{}
	}
	if len(bookkeeping) > 0 {
		s.adoptCopies(want, copies)
	}
	maps.Copy(copies, earlier.protectedOnly(root, s.guard).Copies)
	// Neither the module nor the unit has such a file, so its block has written it.
	yielding := absolutePaths(s.Place.Run, s.Yielding)
	isComplete := s.localDir != "" && util.IsFile(filepath.Join(root, sourceManifestName))
	for _, file := range found {
		name := util.Rel(root, file)
		_, isListed := copies[name]
		switch {
		case isListed:
		case startsWithSignature(file) || isLoadedBy(want, name) && slices.Contains(yielding, file):
			copies[name] = copied{}
		case !isComplete && isLoadedBy(want, name) && !tfcode.IsVarFile(name):
			err = errors.Join(err, s.setAside(name))
		}
	}
	s.saved = record{Format: recordFormat, Copies: copies}
	if err := errors.Join(err, s.saved.save(s.recordPath)); err != nil {
		return err
	}
	for _, file := range bookkeeping {
		err = errors.Join(err, os.Remove(file))
	}
	return err
}

// adoptCopies fills in the entries of Terragrunt's copies that differ from their origins, where more is to be said than
// that they are replaced: a state that the code only reads is no more than a copy, and a module's file may be what a
// hook has built for a saved plan.
func (s *syncer) adoptCopies(want layout, copies map[string]copied) {
	for name := range copies {
		it, file := want[name], below(s.Place.Root, name)
		if !it.Mode.IsRegular() || it.dir == "" {
			continue
		}
		now, err := look(file, copied{})
		if err != nil || now.Content.Sum == "" || now.Content.Sum == it.digest() {
			continue
		}
		switch k := s.guard.kindOf(file); {
		case k == ordinary && s.MayApplyPlan && it.isModule && !isLoadedBy(want, name) && path.Base(name) != lockFileName:
			now.Of, now.By = it.digest(), []Editor{earlierHooks}
			copies[name] = now
		case (k == namedState || k == unnamedState) && s.guard.followsOrigin(file, k):
			if isNewer, err := isNewerState(file, it.origin()); err == nil && !isNewer {
				now.Of = now.Content.Sum
				copies[name] = now
			}
		}
	}
}

// listedAsCopied returns the names that the manifests list, and those that the cache's git repository tracks.
func (s *syncer) listedAsCopied(ctx context.Context, manifests []string) []string {
	var names []string
	if util.IsDir(filepath.Join(s.Place.Root, gitDirName)) && s.localDir == "" {
		// Without them, code is still set aside.
		names, _ = gitrepo.Repo{Dir: s.Place.Root, Env: s.Access.Env}.Tracked(ctx)
	}
	for _, manifest := range manifests {
		for _, file := range readManifest(manifest) {
			names = append(names, util.Rel(s.Place.Root, file))
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return !filepath.IsLocal(name) })
}

// isLoadedBy reports whether Terraform would read a file of this name by itself, beside those of the layout.
func isLoadedBy(l layout, name string) bool {
	dir, base := path.Dir(name), path.Base(name)
	return (tfcode.IsCodeFile(base) || tfcode.IsVarFile(base)) && (dir == "." || l.has(dir))
}

// setAside moves a file out of Terraform's sight, when nothing tells whether it has left the source or a hook wrote it.
func (s *syncer) setAside(name string) error {
	file, aside := below(s.Place.Root, name), filepath.Join(s.Place.Root, setAsideDirName, name)
	s.Log.Warnf("%s is not in the source, and may be left from an earlier version; it is moved to %s", file, aside)
	if err := os.MkdirAll(filepath.Dir(aside), fs.ModePerm); err != nil {
		return err
	}
	return os.Rename(file, aside)
}
