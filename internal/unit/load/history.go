package load

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/module/source"
	"github.com/terragrunt/terragrunt/internal/unit/datadir"
	"github.com/terragrunt/terragrunt/internal/unit/initrecord"
	"github.com/terragrunt/terragrunt/util"
)

// History finds the other folders in which a unit has run, or runs under another path or source. The unit must have a
// Place, except for Formers.
type History struct{ unit *Unit }

// History returns the unit's other folders.
func (u *Unit) History() History { return History{u} }

// InCache describes the unit to package cache.
func (h History) InCache() cache.Unit {
	u := h.unit
	return cache.Unit{
		Dir: u.Dir, DownloadDir: u.DownloadDir(), Place: u.place.Place, StatePaths: u.AllStatePaths(),
		ConfigName: filepath.Base(u.File), OutputsCount: u.Purpose.AsDependency, OtherDownloadDirs: h.otherDownloadDirs(),
		DataDir:   u.Arguments().Env(u.Purpose.Command)["TF_DATA_DIR"],
		ModuleDir: u.place.Source.LocalModuleDir(), ExcludesFiles: len(u.Terraform().ExcludeFromCopy) > 0,
	}
}

// otherDownloadDirs returns the usual one if the unit has another. A relative setting leads to another folder from
// wherever a command is started, so it also returns what that gives in the unit's folder and in those above.
func (h History) otherDownloadDirs() []string {
	u := h.unit
	dirs, source := []string{filepath.Join(u.Dir, cache.DirName)}, u.Session.Settings.Source
	relative := source.RelativeDownloadDir
	if source.DownloadDir == "" && !filepath.IsAbs(u.Config.DownloadDir) {
		relative = u.Config.DownloadDir
	}
	for dir := u.Dir; relative != "" && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if other := filepath.Join(dir, relative); !slices.Contains(dirs, other) {
			dirs = append(dirs, other)
		}
	}
	return slices.DeleteFunc(dirs, func(dir string) bool { return dir == u.DownloadDir() })
}

// Formers returns the other folders in which a unit has run. One that has no Place yet has none. The caller must not
// change the result.
func (h History) Formers() []cache.Former {
	u := h.unit
	if u.place == nil || u.place.scratch {
		return nil
	}
	if u.place.formers == nil {
		formers := h.InCache().Formers()
		for i, former := range formers {
			formers[i].SharesState = former.IsOthers && former.UnitDir == h.RealDir() &&
				!slices.Contains(u.place.Homes, former.Run)
		}
		// A unit without a source runs where its state or workspace is, and --source is no move.
		isOwn := func(home string) bool { return fsread.IsSame(home, u.Dir) }
		if !u.place.Sourceless && !slices.ContainsFunc(u.place.Homes, isOwn) {
			formers = append(formers, h.InCache().OwnFolder()...)
		}
		u.place.formers = new(append(formers, h.formerOwnFolder()...))
	}
	return *u.place.formers
}

// formerOwnFolder returns the path at which a unit that runs in its own folder was last initialised, if it has moved
// from there. A relative path may have led from it to a state that has stayed behind.
func (h History) formerOwnFolder() []cache.Former {
	u := h.unit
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
func (h History) homes(address string) []string {
	u := h.unit
	configured, _ := u.configuredSource() // Source has reported its error.
	dirs := []string{u.Dir}
	if realDir := h.RealDir(); realDir != u.Dir {
		dirs = append(dirs, realDir)
	}
	var homes []string
	for _, dir := range dirs {
		for _, other := range slices.Compact([]string{configured, address}) {
			if dir == u.Dir && other == address {
				continue
			}
			parsed, err := source.Parse(cmp.Or(other, dir), dir)
			if err != nil {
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

// RealDir returns the unit folder without links. The folder around it is resolved once for all units in it.
func (h History) RealDir() string {
	u := h.unit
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

// OfOtherPaths returns those Formers that are from another path. It seldom has to look for them.
func (h History) OfOtherPaths() []cache.Former {
	u := h.unit
	if u.place.formers == nil && !u.place.hasOnePath {
		u.place.hasOnePath = !h.InCache().HasOtherPaths()
	}
	if u.place.hasOnePath {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(h.Formers()), func(former cache.Former) bool { return former.UnitDir == u.Dir })
}

// Aliases returns the run folders that the unit's own folder has under other paths, and in other download folders.
func (h History) Aliases() []cache.Former {
	u := h.unit
	aliases := slices.DeleteFunc(h.OfOtherPaths(), func(former cache.Former) bool {
		realDir, _ := filepath.EvalSymlinks(former.UnitDir) // A folder that is gone is no alias.
		return !former.IsOthers || realDir != h.RealDir()
	})
	for _, home := range u.place.Homes {
		if home != u.place.Configured {
			aliases = append(aliases, cache.Former{Run: home, UnitDir: h.RealDir()})
		}
	}
	return append(aliases, slices.DeleteFunc(h.InCache().Elsewhere(), func(f cache.Former) bool { return f.IsOthers })...)
}

// DataDir returns the data folder that went with a former run folder, given the unit's present one.
func (h History) DataDir(former cache.Former, present string) string {
	u := h.unit
	if util.Within(u.place.Root, present) {
		return filepath.Join(former.Run, util.Rel(u.place.Run, present))
	}
	shared := u.Session.Env["TF_DATA_DIR"]
	isOwn, own := present == datadir.Own(shared, u.Dir), datadir.Own(shared, former.UnitDir)
	// Under its former path the unit may have run alone and now among others, or the other way round.
	hasMoved := former.UnitDir != u.Dir && former.UnitDir != ""
	switch {
	case isOwn && hasMoved && !datadir.HasBackend(own) && initrecord.Read(shared).UnitDir == former.UnitDir:
		return shared
	case isOwn || hasMoved && present == shared && datadir.HasBackend(own):
		return own
	}
	return present
}

// OwnDataDirs returns the DataDir of each of these Formers that does not belong to another unit.
func (h History) OwnDataDirs(formers []cache.Former, present string) []string {
	var dirs []string
	for _, former := range formers {
		if !former.IsOthers {
			dirs = append(dirs, h.DataDir(former, present))
		}
	}
	return dirs
}
