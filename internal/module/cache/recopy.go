package cache

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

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

// Recopy does for some files what the next Sync would. It leaves what has been changed or written in the cache.
func (s *Seen) Recopy(req RecopyRequest) error {
	choose, err := globFilter(req.UnitDir, req.Include, req.Exclude)
	if err != nil {
		return err
	}
	for _, name := range req.Names {
		origin, target := filepath.Join(req.UnitDir, name), filepath.Join(req.Place.Run, name)
		isCopied := filepath.IsLocal(name) && choose(filepath.ToSlash(name), takeVisible) != leaveOut
		now, err := look(realPath(origin), copied{})
		isGone := !exists(origin) && util.IsFile(target)
		differs := util.IsFile(origin) && now.Content.Sum != "" && !holds(target, now.Content.Sum)
		if err != nil || !isCopied || !isGone && !differs {
			continue
		}
		s.copies = nil
		if err := req.recopy(name, now); err != nil {
			return err
		}
	}
	return nil
}

// recopy handles one file, whose origin is now as described.
func (req RecopyRequest) recopy(inUnit string, now copied) error {
	origin, target := filepath.Join(req.UnitDir, inUnit), filepath.Join(req.Place.Run, inUnit)
	unlock, err := req.Lock()
	if err != nil {
		return err
	}
	defer unlock()
	recordPath, name := filepath.Join(req.Place.Root, syncRecordName), cacheName(req.Place.Root, target)
	r := loadRecord(recordPath)
	old, isListed := r.Copies[name]
	isNew := !isListed && !exists(target)
	if r.Copies == nil || !isNew && (old.Outdated || !holds(target, old.Of)) {
		return nil
	}
	if now.Content.Sum == "" {
		if _, inModule := r.Module[name]; inModule || r.Unit[filepath.ToSlash(inUnit)].Content.Sum != old.Of {
			return nil
		}
		// Without its digest, the next Sync takes the entry for one that it has yet to settle.
		r.Copies[name] = copied{}
		return errors.Join(r.save(recordPath), os.Remove(target))
	}
	// The entry comes first, so that the next Sync removes the file if its origin has gone.
	r.Copies[name] = copied{Of: now.Content.Sum, Content: content{Sum: now.Content.Sum}, Mode: now.Mode}
	if err := cmp.Or(r.save(recordPath), os.MkdirAll(filepath.Dir(target), 0o755)); err != nil {
		return err
	}
	if err := addToManifest(req.Place, target); err != nil {
		return err
	}
	_, err = replaceFile(req.Place.Root, origin, target, now.Mode, justNow())
	return err
}
