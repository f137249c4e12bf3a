package cache

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/internal/base/fswrite"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
)

// errFetchNeeded says that the destination cannot be put right without fetching the source.
var errFetchNeeded = errors.New("the source must be fetched again")

// copier makes a destination hold a layout, and writes only what differs.
type copier struct {
	root string
	want layout
	// old is what earlier runs copied.
	old map[string]copied
	// origins is the unit folder as the last run saw it, if there is one.
	origins tree
	// rewrittenLater has the paths that someone else rewrites after us. They are copied only when their origin changes.
	rewrittenLater map[string]bool
	// isFetch discards the changes of the last fetch's hooks.
	isFetch bool
	// keepsBuilds is as in Block.
	keepsBuilds bool
	// inUse, if set, reports whether a command runs in the destination, whose changes may not be recorded yet.
	inUse func() bool
	// beforeReplacing, if set, is told of a file that is about to be put right.
	beforeReplacing func(it item) error
	guard           *guard
	log             Logger

	// replaced collects the paths that run has removed, or that hold their origin anew.
	replaced map[string]bool
	// top is root, while run lasts.
	top folder
}

// announce enters every path that run may write into the record and saves it, so that a path written just before a
// crash is still known to be ours.
func (c *copier) announce(r *record, recordPath string) error {
	copies := map[string]copied{}
	for name := range c.want {
		if _, known := r.Copies[name]; !known {
			copies[name] = copied{}
		}
	}
	if r.exists() && len(copies) == 0 {
		return nil
	}
	maps.Copy(copies, r.Copies)
	r.Format, r.Copies = recordFormat, copies
	return r.save(recordPath)
}

// run makes the copy, and returns what is now at each path.
func (c *copier) run(ctx context.Context) (map[string]copied, error) {
	c.replaced, c.top = map[string]bool{}, openFolder(c.root)
	defer c.top.close()
	if err := c.removeStale(); err != nil {
		return nil, err
	}
	copies, needed := make(map[string]copied, len(c.want)), c.neededFolders()
	// A folder sorts before all that is in it, and a plan before its record.
	for _, name := range slices.Sorted(maps.Keys(c.want)) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if parent, ok := copies[path.Dir(name)]; ok && parent.Content.Sum != folderDigest {
			// A hook has deleted the folder, or put something else in its place.
			copies[name] = c.old[name]
			continue
		}
		result, err := c.place(name, c.want[name], needed[name])
		if err != nil {
			return nil, err
		}
		result.Outdated = c.rewrittenLater[name]
		copies[name] = result
	}
	return copies, nil
}

// originWins reports whether the changes to a copy have come to their end.
func (c *copier) originWins(name string) bool {
	old := c.old[name]
	return old.Of != c.want[name].digest() || old.Outdated || c.isFetch && slices.Contains(old.By, fetchHooks)
}

// neededFolders returns the folders that must be there, whatever a hook did to them, for the sake of what is in them.
func (c *copier) neededFolders() map[string]bool {
	needed := map[string]bool{}
	for name := range c.want {
		if c.originWins(name) {
			for dir := path.Dir(name); !needed[dir]; dir = path.Dir(dir) {
				needed[dir] = true
			}
		}
	}
	return needed
}

func (c *copier) removeStale() error {
	stale := slices.DeleteFunc(slices.Collect(maps.Keys(c.old)), c.want.has)
	slices.Sort(stale)
	for _, name := range slices.Backward(stale) {
		c.replaced[name] = true
		if err := removeOurs(c.root, name, c.old[name], c.guard); err != nil {
			return err
		}
	}
	return nil
}

// removeOurs deletes a file or an empty folder that a record names, unless it is protected, or a link now leads its
// path elsewhere.
func removeOurs(root, name string, old copied, g *guard) error {
	target := filepath.Join(root, name)
	info, err := os.Lstat(target)
	if err != nil || !filepath.IsLocal(name) || cacheName(root, target) != name {
		return nil
	}
	if info.IsDir() {
		if !g.isWorkspace(target) {
			_ = os.Remove(target) // It stays if Terraform or a hook put something in it.
		}
		return nil
	}
	k := g.kindOf(target)
	if k != ordinary && (old.Found || !g.followsOrigin(target, k) || !holds(target, old.Of)) {
		return nil
	}
	if err := fswrite.RemoveIfExists(target); err != nil || k != savedPlan {
		return err
	}
	return fswrite.RemoveIfExists(plans.RecordPath(target))
}

// place brings one path in line with its item. isNeeded says that it is a folder that has to exist.
func (c *copier) place(name string, it item, isNeeded bool) (copied, error) {
	old, want, target := c.old[name], it.digest(), below(c.root, name)
	isChangedByARun := slices.ContainsFunc(old.By, func(by Editor) bool { return by != fetchHooks })
	if c.rewrittenLater[name] && old.Of == want && !it.Mode.IsDir() && !isChangedByARun {
		return old, nil
	}
	now := old
	var err error
	if !c.top.isAsSeen(name, old) {
		if now, err = look(target, old); err != nil {
			return copied{}, err
		}
	}
	mayStay := !c.originWins(name) && !c.rewrittenLater[name] && (!isNeeded || now.Content.Sum == folderDigest)
	isRight := now.Content.Sum == want && now.Mode == it.Mode.Perm()
	switch {
	case mayStay && len(old.By) > 0 && now.isAs(old):
		return now, nil
	case mayStay && !isRight && c.inUse != nil && c.inUse(),
		mayStay && !isRight && c.keepsBuilds && !tfcode.IsCodeFile(path.Base(name)) && !isSettings(name):
		return old, nil
	case mayStay && len(old.By) > 0 && now.Content.Sum == old.Content.Sum:
		// Only the mode is another, as when a job's cache has been through a zip file.
		return old, os.Chmod(target, old.Mode)
	case !c.isFetch && !isNeeded && old.Of == want && slices.Contains(old.By, fetchHooks):
		return copied{}, errFetchNeeded
	case now.Content.Sum == want:
		_, isListed := c.old[name]
		isCopy := isListed && !old.Found && (old.Of == "" || old.Of == want && old.Content.Sum == want)
		result := copied{Of: want, Content: now.Content, Mode: it.Mode.Perm(), Found: !isCopy}
		if old.By != nil || !isRight || old.Of != want && it.Mode.IsRegular() {
			c.replaced[name] = true
		}
		if isRight {
			return result, nil
		}
		return result, os.Chmod(target, it.Mode.Perm())
	}
	kept, isProtected := c.protect(name, it, now)
	if isProtected {
		return kept, nil
	}
	c.replaced[name] = true
	result, err := c.replace(target, it, now)
	result.Found = kept.Found
	return result, err
}

// replace puts the item at target. now describes what lies there.
func (c *copier) replace(target string, it item, now copied) (result copied, err error) {
	result = copied{Of: it.digest(), Content: content{Sum: it.digest()}, Mode: it.Mode.Perm()}
	if !it.Mode.IsRegular() || now.Content.Sum == folderDigest {
		if err := c.clear(target); err != nil {
			return copied{}, err
		}
	}
	switch {
	case it.Mode.IsDir():
		return result, errors.Join(os.Mkdir(target, result.Mode), os.Chmod(target, result.Mode))
	case it.Link != "":
		return result, os.Symlink(it.Link, target)
	case c.beforeReplacing != nil && now.Of == result.Of:
		if err := c.beforeReplacing(it); err != nil {
			return copied{}, err
		}
	}
	modified := justNow()
	if now.Of == result.Of && now.By != nil {
		modified = longAgo
	}
	result.Content, err = c.write(target, it, modified)
	result.Of = result.Content.Sum
	return result, err
}

// clear deletes what lies at target, to make way for something of another type.
func (c *copier) clear(target string) error {
	existing, err := os.Lstat(target)
	if err != nil {
		return ignoreMissing(err)
	}
	s := sweeper{guard: c.guard}
	isGone, err := s.remove(target, fs.FileInfoToDirEntry(existing), false)
	if err == nil && !isGone {
		err = fmt.Errorf("%s holds local state or a saved plan, and the source has something else there: move it away",
			target)
	}
	return err
}
