package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/base/fswrite"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/util"
)

// protect reports whether what lies at a path is protected from its item, and returns its entry if so. If not, only
// Found counts. now has what lies there, with the rest of the old entry.
func (c *copier) protect(name string, it item, now copied) (kept copied, isProtected bool) {
	target := below(c.root, name)
	// With the digest of our last copy, a file goes on counting as changed by others.
	kept = copied{Of: now.Of, Content: content{Sum: now.Of}}
	if plan := plans.PlanOf(name); plan != name {
		if planFile := below(c.root, plan); sniff(planFile) == savedPlan {
			// The record belongs to the origin's plan, which may not be the one that lies here.
			return kept, c.want[plan].dir == "" || !holds(planFile, c.want[plan].Content.Sum)
		}
	}
	if !it.Mode.IsRegular() || !util.IsFile(target) {
		return kept, false
	}
	k, isChanged := c.guard.kindOf(target), now.Content.Sum != now.Of
	if k == ordinary && isChanged && it.dir != "" {
		// Another process's Terraform may be halfway through writing it.
		k = sniff(it.origin())
	}
	switch {
	case k == ordinary || k == planRecord || !isChanged && !now.Found && c.guard.followsOrigin(target, k):
		return kept, false
	case k == savedPlan:
		return c.protectPlan(name, it, now)
	case k == pointer:
		return kept, true
	}
	kept.Found = true
	kept.Disputed = isChanged && it.dir != "" && (c.old[name].Disputed || c.isWrittenAgain(it, target))
	return kept, !c.supersedesState(it, target, isChanged && now.Of != "" && now.Of != it.digest())
}

// protectPlan is protect for a plan that we did not copy. It yields only to an origin that is known to have come later.
func (c *copier) protectPlan(name string, it item, now copied) (kept copied, isProtected bool) {
	old := c.old[name]
	isAsBefore := now.Content.Sum == old.Content.Sum
	kept = copied{Of: it.digest(), Content: now.Content, Mode: now.Mode, By: []Editor{Terraform}}
	switch {
	case it.isModule:
		// A module's plan was committed by accident.
	case old.Of == it.digest():
		kept.Disputed = old.Disputed && isAsBefore || c.isWrittenAgain(it, below(c.root, name))
	case isAsBefore:
		return kept, false
	default:
		kept.Disputed = true
	}
	return kept, true
}

// isWrittenAgain reports whether an origin with its old content has been written since the last run, as when a copy is
// put back. Where that run came too soon after it to have its stamp, it is compared with what Terraform then wrote.
func (c *copier) isWrittenAgain(it item, written string) bool {
	if then := c.origins[it.name].Content.Stamp; then != (stamp{}) {
		return then != it.Content.Stamp
	}
	origin, originErr := os.Stat(it.origin())
	own, ownErr := os.Stat(written)
	return originErr == nil && ownErr == nil && stampOf(origin).Changed > stampOf(own).Changed
}

// CheckPlan refuses a saved plan in the cache while the unit folder has another of that name, unless the cache's is
// known to have come last. It follows Sync.
func CheckPlan(place Place, unitDir, plan string) error {
	return checkIsLast(place, unitDir, plan, "plans")
}

// CheckPushed is CheckPlan for the file that `state push` is given.
func CheckPushed(place Place, unitDir, state string) error {
	return checkIsLast(place, unitDir, state, "states")
}

func checkIsLast(place Place, unitDir, file, things string) error {
	name := util.Rel(place.Run, file)
	if !filepath.IsLocal(name) || place.Run == unitDir || !util.IsFile(file) {
		return nil
	}
	own, err := look(realPath(filepath.Join(unitDir, name)), copied{})
	if err != nil || own.Content.Sum == "" || holds(file, own.Content.Sum) {
		return err
	}
	entry := loadRecord(filepath.Join(place.Root, syncRecordName)).Copies[cacheName(place.Root, file)]
	if entry.Of == own.Content.Sum && !entry.Disputed {
		return nil
	}
	return twoFilesError(things, name, filepath.Join(unitDir, name), file)
}

// TwoPlansError is the error for a name that may mean either of two saved plans.
func TwoPlansError(name, one, other string) error { return twoFilesError("plans", name, one, other) }

func twoFilesError(things, name, one, other string) error {
	return fmt.Errorf("there are two different %s called %s, and nothing tells which is meant: %s and %s; "+
		"delete one, or name one by its absolute path", things, name, one, other)
}

// supersedesState reports whether the item is a later version of the state at target. bothChanged says that each
// has changed since the one was copied to the other.
func (c *copier) supersedesState(it item, target string, bothChanged bool) bool {
	if !hasContent(target) {
		// A migration to another backend leaves an empty file and a backup. Seeding that would undo it.
		// A locked file is empty for a moment whenever Terraform rewrites it.
		return !util.IsFile(target+backupSuffix) && !isLocked(target)
	}
	if it.dir == "" || !hasContent(it.origin()) {
		return false
	}
	isNewer, err := isNewerState(it.origin(), target)
	if err == nil && !isNewer && bothChanged {
		err = fmt.Errorf("%s has changed, but is no later version of it; delete the one that is not meant", it.origin())
	}
	if err != nil && !isBackup(target) {
		c.log.Warnf("keeping %s: %v", target, err)
	}
	return isNewer
}

// write puts the item's file at target.
func (c *copier) write(target string, it item, modified time.Time) (content, error) {
	origin := it.origin()
	if it.dir == "" {
		origin = originalPath(c.root, it.Content.Sum)
		if !holds(origin, it.Content.Sum) {
			return content{}, errFetchNeeded
		}
	}
	if sniff(origin) == savedPlan {
		return c.writePlan(origin, target, it.Mode)
	}
	return replaceFile(c.root, origin, target, it.Mode, modified)
}

// justNow is the time for a copy. Dated a tick back, it cannot be edited without getting another.
func justNow() time.Time { return time.Now().Add(-fsread.Tick) }

// longAgo is the time for a copy that is put back over a build, so that make does not take it for an up-to-date one.
var longAgo = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// writePlan copies a plan with its record, in an order that never leaves it without a record it needs.
func (c *copier) writePlan(origin, target string, mode fs.FileMode) (content, error) {
	hasRecord := util.IsFile(plans.RecordPath(origin))
	if hasRecord {
		from, to := plans.RecordPath(origin), plans.RecordPath(target)
		if _, err := replaceFile(c.root, from, to, 0o600, time.Now()); err != nil {
			return content{}, err
		}
	}
	written, err := replaceFile(c.root, origin, target, mode, justNow())
	if err != nil || hasRecord {
		return written, err
	}
	return written, fswrite.RemoveIfExists(plans.RecordPath(target))
}

// replaceFile copies origin to target, below root, so that readers see the old file or the new one. As the root is
// locked, one name serves for every half-written file, and the next copy reclaims what a crash leaves.
func replaceFile(root, origin, target string, mode fs.FileMode, modified time.Time) (content, error) {
	partial := filepath.Join(root, partialName)
	sum, err := createCopy(origin, partial, mode)
	if errors.Is(err, fs.ErrExist) && os.Remove(partial) == nil {
		sum, err = createCopy(origin, partial, mode)
	}
	if err == nil {
		err = os.Chtimes(partial, time.Time{}, modified)
	}
	if err == nil {
		err = os.Rename(partial, target)
	}
	if err != nil {
		return content{}, errors.Join(fmt.Errorf("copying %s: %w", origin, err), fswrite.RemoveIfExists(partial))
	}
	info, err := os.Lstat(target)
	if err != nil || !isSettled(info.ModTime().UnixNano()) {
		return content{Sum: sum}, err
	}
	return content{Stamp: stampOf(info), Sum: sum}, nil
}

// createCopy fails if target exists.
func createCopy(origin, target string, mode fs.FileMode) (digest, error) {
	from, err := os.Open(origin)
	if err != nil {
		return "", err
	}
	defer from.Close()
	to, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return "", err
	}
	sum, err := copyAndSum(to, from)
	return sum, errors.Join(err, to.Chmod(mode), to.Close())
}
