package cache

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/util"
)

// RecopyRequest names files of a unit's folder, or of its local source, that a hook may have written since Sync.
type RecopyRequest struct {
	Place   Place
	UnitDir string
	// SourceDir is the folder that Place.Root is a copy of, or "".
	SourceDir string
	// Include and Exclude are as in SyncRequest, and Names are relative.
	Include, Exclude, Names []string
	// Added has the names that earlier calls have added, and that the caller may have removed since.
	Added []string
	// IsForInit has the files count as the unit's from now on, so that init is due again if one is deleted.
	IsForInit bool
	// Lock takes Lock on the root. It is called only if a file differs.
	Lock func() (unlock func(), err error)
	Log  Logger
}

// Recopy brings the copies of some files up to date, and returns the names of those that had none. It deletes nothing,
// and leaves what has been changed, generated or written in the cache.
func (s *Seen) Recopy(req RecopyRequest) (added []string, err error) {
	choose, err := globFilter(req.UnitDir, req.Include, req.Exclude)
	if err != nil {
		return nil, err
	}
	for _, name := range req.Names {
		origin, target := req.originOf(name, choose), filepath.Join(req.Place.Run, name)
		if origin == "" {
			continue
		}
		now, err := look(realPath(origin), copied{})
		if err != nil || now.Content.Sum == "" || holds(target, now.Content.Sum) {
			continue
		}
		s.copies = nil
		isNew := !exists(target)
		inTree, key := req.treeOf(s.origins, origin)
		then := inTree[key].Content.Stamp
		if err := req.recopy(origin, target, now, then != stamp{} && then != now.Content.Stamp); err != nil {
			return added, err
		}
		if isNew && exists(target) {
			added = append(added, name)
		}
	}
	return added, nil
}

// originOf returns the file that a name in the run folder is copied from, or "". The unit's wins over the source's.
func (req RecopyRequest) originOf(name string, choose filter) string {
	isIn := func(dir, name string) bool {
		return dir != "" && filepath.IsLocal(name) && choose(filepath.ToSlash(name), takeVisible) != leaveOut &&
			util.IsFile(filepath.Join(dir, name))
	}
	if isIn(req.UnitDir, name) {
		return filepath.Join(req.UnitDir, name)
	}
	if inRoot := util.Rel(req.Place.Root, filepath.Join(req.Place.Run, name)); isIn(req.SourceDir, inRoot) {
		return filepath.Join(req.SourceDir, inRoot)
	}
	return ""
}

// treeOf returns the listing in a record that an origin belongs to, and its name there.
func (req RecopyRequest) treeOf(r record, origin string) (tree, string) {
	if util.Within(req.UnitDir, origin) {
		return r.Unit, util.Rel(req.UnitDir, origin)
	}
	return r.Module, util.Rel(req.SourceDir, origin)
}

// recopy handles one file, whose origin is now as described. isWritten says that it has been written since Sync.
func (req RecopyRequest) recopy(origin, target string, now copied, isWritten bool) error {
	unlock, err := req.Lock()
	if err != nil {
		return err
	}
	defer unlock()
	recordPath, name := filepath.Join(req.Place.Root, syncRecordName), cacheName(req.Place.Root, target)
	r := loadRecord(recordPath)
	old := r.Copies[name]
	isRemovedByRun := !exists(target) && old.Of == now.Content.Sum && old.By != nil && !isWritten &&
		!slices.Contains(req.Added, util.Rel(req.Place.Run, target))
	if r.Copies == nil || old.Outdated || isRemovedByRun {
		return nil
	} else if exists(target) && !holds(target, old.Of) {
		if old.Of != now.Content.Sum {
			req.Log.Warnf("A hook has written %s, but Terraform gets %s, which has been written or changed in the cache",
				origin, target)
		}
		return nil
	}
	// The entry comes first, so that the next Sync settles the file whatever becomes of its origin.
	r.Copies[name] = copied{Of: now.Content.Sum, Content: content{Sum: now.Content.Sum}, Mode: now.Mode}
	if inTree, key := req.treeOf(r, origin); req.IsForInit && inTree != nil {
		inTree[key] = node{Mode: now.Mode, Content: content{Sum: now.Content.Sum}}
	}
	if err := r.save(recordPath); err != nil {
		return err
	}
	if err := cmp.Or(os.MkdirAll(filepath.Dir(target), 0o755), addToManifest(req.Place, target)); err != nil {
		return err
	}
	_, err = replaceFile(req.Place.Root, origin, target, now.Mode, justNow())
	return err
}
