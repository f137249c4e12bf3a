package cache

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/internal/base/fswrite"
	"github.com/terragrunt/terragrunt/util"
)

// RecopyRequest names files of a unit's folder that a hook may have written since Sync.
type RecopyRequest struct {
	Place   Place
	UnitDir string
	// Include and Exclude are as in SyncRequest, and Names are relative.
	Include, Exclude, Names []string
	// Lock takes Lock on the root. It is called only if a file differs.
	Lock func() (unlock func(), err error)
}

// Recopy does for some files what the next Sync would, and reports whether that changed anything.
func (s *Seen) Recopy(req RecopyRequest) (changed bool, err error) {
	choose, err := globFilter(req.UnitDir, req.Include, req.Exclude)
	if err != nil {
		return false, err
	}
	var saved *record
	for _, name := range req.Names {
		origin, target := filepath.Join(req.UnitDir, name), filepath.Join(req.Place.Run, name)
		now, err := look(realPath(origin), copied{})
		if err != nil || !filepath.IsLocal(name) || choose(filepath.ToSlash(name), takeVisible) == leaveOut ||
			exists(origin) && (!util.IsFile(origin) || holds(target, now.Content.Sum)) {
			continue
		}
		if saved == nil {
			saved = new(loadRecord(filepath.Join(req.Place.Root, syncRecordName)))
		}
		// What has been done to the copy stays unless the origin has changed. Generate has the last word on its files.
		inCache := cacheName(req.Place.Root, target)
		if saved.Unit[filepath.ToSlash(name)].Content.Sum == now.Content.Sum || saved.Copies[inCache].Outdated ||
			slices.Contains(loadLedger(req.Place.Root).Files, inCache) {
			continue
		}
		changed, s.copies = true, nil
		if err := req.recopy(origin, target, now); err != nil {
			return true, err
		}
	}
	return changed, nil
}

// recopy handles one file, whose origin is now as described.
func (req RecopyRequest) recopy(origin, target string, now copied) error {
	unlock, err := req.Lock()
	if err != nil {
		return err
	}
	defer unlock()
	recordPath, name := filepath.Join(req.Place.Root, syncRecordName), cacheName(req.Place.Root, target)
	r := loadRecord(recordPath)
	if r.Copies == nil {
		return nil
	}
	// The entry comes first, so that the next Sync settles the file whatever becomes of its origin.
	r.Copies[name] = copied{Of: now.Content.Sum, Content: content{Sum: now.Content.Sum}, Mode: now.Mode}
	if inUnit := util.Rel(req.UnitDir, origin); r.Unit != nil && now.Content.Sum != "" {
		r.Unit[inUnit] = node{Mode: now.Mode, Content: r.Copies[name].Content}
	}
	if err := r.save(recordPath); err != nil {
		return err
	}
	if now.Content.Sum == "" {
		if _, inModule := r.Module[name]; inModule {
			return fmt.Errorf("a hook has deleted %s, which stood in for the module's file; run the command again", origin)
		}
		return fswrite.RemoveIfExists(target)
	}
	if err := cmp.Or(os.MkdirAll(filepath.Dir(target), 0o755), addToManifest(req.Place, target)); err != nil {
		return err
	}
	_, err = replaceFile(req.Place.Root, origin, target, now.Mode, justNow())
	return err
}
