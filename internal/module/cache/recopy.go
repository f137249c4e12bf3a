package cache

import (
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
		if !isCopied || !util.IsDir(filepath.Dir(target)) {
			continue
		}
		now, err := look(realPath(origin), copied{})
		if err != nil || !util.IsFile(origin) || now.Content.Sum == "" || holds(target, now.Content.Sum) {
			continue
		}
		s.copies = nil
		if err := req.recopy(origin, target, now); err != nil {
			return err
		}
	}
	return nil
}

func (req RecopyRequest) recopy(origin, target string, now copied) error {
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
	// The entry comes first, so that the next Sync removes the file if its origin has gone.
	r.Copies[name] = copied{Of: now.Content.Sum, Content: content{Sum: now.Content.Sum}, Mode: now.Mode}
	if err := r.save(recordPath); err != nil {
		return err
	}
	_, err = replaceFile(req.Place.Root, origin, target, now.Mode, justNow())
	return err
}
