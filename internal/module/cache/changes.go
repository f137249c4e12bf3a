package cache

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/util"
)

// Editor is a program that a run starts in a cache. What it does to a copied file stays until the file's origin
// changes or Undo is called for it. Sync puts back a copy that anyone else has changed.
type Editor string

const (
	// Terraform is Terraform with its providers and provisioners.
	Terraform Editor = "terraform"
	// Planner is the same while it makes a plan.
	Planner Editor = "plan"
	// fetchHooks are the hooks of init-from-module. Their changes end at the next fetch.
	fetchHooks Editor = "fetch"
	// earlierHooks are whatever changed a cache while Terragrunt used it, and hooks that have run again on a file
	// that had to be kept. They count as a hook that is gone.
	earlierHooks Editor = "earlier"
)

// Hook returns the Editor for the hook with this key.
func Hook(key string) Editor { return Editor("hook " + key) }

// Hooks returns the Editor for each key.
func Hooks(keys []string) []Editor {
	var editors []Editor
	for _, key := range keys {
		editors = append(editors, Hook(key))
	}
	return editors
}

// look returns old with the content and mode that target has now. The content is zero if nothing lies there.
func look(target string, old copied) (copied, error) {
	now := old
	now.Content, now.Mode = content{}, 0
	info, err := os.Lstat(target)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return now, nil
	case err != nil:
	case info.IsDir():
		now.Content.Sum, now.Mode = folderDigest, info.Mode().Perm()
	case info.Mode().IsRegular():
		now.Mode = info.Mode().Perm()
		now.Content, err = old.Content.refresh(target, info)
	case info.Mode()&fs.ModeSymlink != 0:
		var link string
		link, err = os.Readlink(target)
		now.Content.Sum = linkDigest(link)
	}
	return now, err
}

// Seen is the copies in a cache as this process last saw them, which saves reading the record again. The zero value has
// seen nothing.
type Seen struct {
	// Changed says that the last Sync has written or removed a file.
	Changed bool
	copies  map[string]copied
	// origins has the Unit and the Module as Sync found them.
	origins record
}

// HasOtherVersion reports whether another process has since fetched another version of the source into root.
func (s *Seen) HasOtherVersion(root string) bool {
	now := loadRecord(filepath.Join(root, syncRecordName)).Version
	return now != "" && now != s.origins.Version
}

func (s *Seen) in(root string) map[string]copied {
	if s.copies == nil {
		return loadRecord(filepath.Join(root, syncRecordName)).Copies
	}
	return s.copies
}

// NoteChanges records that the editor, which has just ended, made the changes that the copies in root show.
// It calls lock, which takes Lock on root, only if there are some.
func (s *Seen) NoteChanges(root string, by Editor, lock func() (unlock func(), err error)) error {
	recordPath := filepath.Join(root, syncRecordName)
	sinceSeen := changesIn(root, s.in(root), by)
	if len(sinceSeen) == 0 {
		return nil
	}
	s.copies = nil
	unlock, err := lock()
	if err != nil {
		return err
	}
	defer unlock()
	r := loadRecord(recordPath)
	changes := changesIn(root, r.Copies, by)
	for name := range sinceSeen {
		// A Terraform that ended while a hook ran has been credited with its change.
		c, isHook := r.Copies[name], by != Terraform && by != Planner
		if _, isNew := changes[name]; !isNew && isHook && len(c.By) > 0 && !slices.Contains(c.By, by) {
			c.By = append(slices.Clone(c.By), by)
			changes[name] = c
		}
	}
	if len(changes) == 0 {
		return nil
	}
	maps.Copy(r.Copies, changes)
	s.copies = r.Copies
	return r.save(recordPath)
}

// changesIn returns new entries for the copies that differ from their old ones. Generated files, protected files and
// the lock file have rules of their own.
func changesIn(root string, copies map[string]copied, by Editor) map[string]copied {
	changes, top := map[string]copied{}, openFolder(root)
	defer top.close()
	for name, old := range copies {
		if old.Of == "" || old.Outdated || path.Base(name) == lockFileName || plans.PlanOf(name) != name {
			continue
		}
		if top.isAsSeen(name, old) {
			continue
		}
		file := below(root, name)
		// What cannot be read is not recorded, and so is put back.
		now, err := look(file, old)
		if err != nil || now.isAs(old) || new(guard).kindOf(file) != ordinary {
			continue
		}
		now.By = append(slices.DeleteFunc(slices.Clone(now.By), func(editor Editor) bool { return editor == by }), by)
		changes[name] = now
	}
	return changes
}

// EditingHooks returns the hooks whose changes the copies in root hold, but for those of the fetch.
func (s *Seen) EditingHooks(root string) []Editor {
	var hooks []Editor
	for _, c := range s.in(root) {
		for _, by := range c.By {
			if by != Terraform && by != Planner && by != fetchHooks && !slices.Contains(hooks, by) {
				hooks = append(hooks, by)
			}
		}
	}
	return hooks
}

// Undo makes the next Sync put back the copies that the editors have changed, but for those that also hold a change
// of one of the kept. The caller holds Lock on root.
func Undo(root string, editors []Editor, kept ...Editor) error {
	if len(editors) == 0 {
		return nil
	}
	recordPath := filepath.Join(root, syncRecordName)
	if r := loadRecord(recordPath); r.outdate(editors, kept...) {
		return r.save(recordPath)
	}
	return nil
}

// outdate marks the copies that one of the editors has changed, and reports whether there are any. One that a kept
// editor has changed too is left for the next Undo of hooks that are gone.
func (r record) outdate(editors []Editor, kept ...Editor) (found bool) {
	for name, c := range r.Copies {
		isBy := func(by Editor) bool { return slices.Contains(c.By, by) }
		switch {
		case !slices.ContainsFunc(editors, isBy):
			continue
		case !slices.ContainsFunc(kept, isBy):
			c.Outdated = true
		case !isBy(earlierHooks):
			c.By = append(slices.Clone(c.By), earlierHooks)
		}
		r.Copies[name], found = c, true
	}
	return found
}

// IsCopy reports whether a file in root is one that Sync has copied there.
func IsCopy(root, file string) bool {
	_, copied := loadRecord(filepath.Join(root, syncRecordName)).Copies[util.Rel(root, file)]
	return copied
}

// isDeletedCopy reports whether the module or the unit has a file whose copy a command has deleted. What the hooks of a
// fetch delete is no part of the module.
func isDeletedCopy(root, name string) bool {
	c := loadRecord(filepath.Join(root, syncRecordName)).Copies[name]
	return c.Content.Sum == "" && slices.ContainsFunc(c.By, func(by Editor) bool { return by != fetchHooks })
}
