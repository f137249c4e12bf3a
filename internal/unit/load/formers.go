package load

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/module/source"
	"github.com/terragrunt/terragrunt/internal/unit/initrecord"
	"github.com/terragrunt/terragrunt/util"
)

// This file finds the other folders in which a unit has run, or runs under another path or source.

// InCache describes a unit that has a Place to package cache.
func (u *Unit) InCache() cache.Unit {
	return cache.Unit{
		Dir: u.Dir, DownloadDir: u.DownloadDir(), Place: u.place.Place, StatePaths: u.AllStatePaths(),
		OutputsCount: u.Purpose.AsDependency,
	}
}

// Formers returns the other folders in which a unit has run. One that has no Place yet has none. The caller must not
// change the result.
func (u *Unit) Formers() []cache.Former {
	if u.place == nil || u.place.scratch {
		return nil
	}
	if u.place.formers == nil {
		formers := u.InCache().Formers()
		for i, former := range formers {
			formers[i].SharesState = former.IsOthers && former.UnitDir == u.realDir() &&
				!slices.Contains(u.place.Homes, former.Run)
		}
		// A unit without a source runs where its state or workspace is, and --source is no move.
		isOwn := func(home string) bool { return fsread.IsSame(home, u.Dir) }
		if !u.place.Sourceless && !slices.ContainsFunc(u.place.Homes, isOwn) {
			formers = append(formers, u.InCache().OwnFolder(u.Arguments().Env(u.Purpose.Command)["TF_DATA_DIR"])...)
		}
		u.place.formers = new(append(formers, u.formerOwnFolder()...))
	}
	return *u.place.formers
}

// formerOwnFolder returns the path at which a unit that runs in its own folder was last initialised, if it has moved
// from there. A relative path may have led from it to a state that has stayed behind.
func (u *Unit) formerOwnFolder() []cache.Former {
	if u.place.InCache {
		return nil
	}
	then := initrecord.Read(u.Arguments().DataDir(u.Purpose.Command)).UnitDir
	leaves := func(path string) bool { return !filepath.IsAbs(path) && !filepath.IsLocal(path) }
	if then == "" || then == u.Dir || util.IsFile(filepath.Join(then, filepath.Base(u.File))) ||
		!slices.ContainsFunc(u.AllStatePaths(), leaves) {
		return nil
	}
	return []cache.Former{{Run: then, UnitDir: then}}
}

// homes returns the Homes of a unit whose module has this address.
func (u *Unit) homes(address string) []string {
	configured, _ := u.configuredSource() // Source has reported its error.
	dirs := []string{u.Dir}
	if realDir := u.realDir(); realDir != u.Dir {
		dirs = append(dirs, realDir)
	}
	var homes []string
	for _, dir := range dirs {
		for _, other := range slices.Compact([]string{configured, address}) {
			parsed, err := source.Parse(cmp.Or(other, dir), dir)
			if err != nil || dir == u.Dir && other == address {
				continue
			}
			home := cache.Locate(u.DownloadDir(), dir, parsed)
			if other == "" {
				request := cache.SourcelessRequest{UnitDir: dir, Place: home, StatePaths: u.StatePaths()}
				if inCache, err := cache.ChooseSourceless(request); err == nil && !inCache {
					home.Run = dir
				}
			}
			homes = append(homes, home.Run)
		}
	}
	return homes
}

// realDir returns the unit folder without links. The folder around it is resolved once for all units in it.
func (u *Unit) realDir() string {
	parent := filepath.Dir(u.Dir)
	realParent, err := u.Session.realDirs.Do(parent, func() (string, error) { return filepath.EvalSymlinks(parent) })
	if info, statErr := os.Lstat(u.Dir); err == nil && statErr == nil && info.IsDir() {
		return filepath.Join(realParent, filepath.Base(u.Dir))
	}
	if realDir, err := filepath.EvalSymlinks(u.Dir); err == nil {
		return realDir
	}
	return u.Dir
}

// FormerPaths returns those Formers of a unit with a Place that are from another path. It seldom has to look for them.
func (u *Unit) FormerPaths() []cache.Former {
	if u.place.formers == nil && !u.place.hasOnePath {
		u.place.hasOnePath = !u.InCache().HasOtherPaths()
	}
	if u.place.hasOnePath {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(u.Formers()), func(former cache.Former) bool { return former.UnitDir == u.Dir })
}
