package rundir

import (
	"context"
	"path/filepath"

	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/util"
)

// This file has a generated unit follow the ref of its module. Its stack brings the unit anew each time, and a new unit
// does not go with an old module.

// followsRef reports whether the command is one for which the cache has to hold what a fresh one would. A plan that was
// made in this cache keeps the files that it was made from.
func (d *Dir) followsRef() bool {
	switch d.Unit.Purpose.Command {
	case "plan":
		return true
	case "apply":
		return !d.usesLastPlan()
	case "init":
		return !d.Unit.Arguments().HasPlanToApply()
	}
	return false
}

// refHasMoved reports whether the cache is to be fetched again, as its branch or tag has another commit now. A tag
// seldom moves, so it is looked up only if the run has cloned a repository anyway, as for the stack.
func (d *Dir) refHasMoved(ctx context.Context) bool {
	u := d.Unit
	_, isLocal := d.Source.LocalDir()
	fetcher := &u.Session.Fetcher
	if isLocal || !gitrepo.IsOnBranch(d.Root) && !fetcher.HasCloned() || !cache.IsMirror(u.Dir) ||
		!util.IsDir(filepath.Join(d.Root, ".git")) || !d.followsRef() {
		return false
	}
	access := u.Access(ctx)
	held, err := fetcher.Revision(ctx, d.Source, access, d.Root)
	if err != nil {
		// It is half filled, and so about to be fetched.
		return false
	}
	switch latest, err := fetcher.Revision(ctx, d.Source, access, ""); {
	case err != nil:
		u.Log.Warnf("Going on with the module in the cache, which may be outdated: %v", err)
	case latest != held && u.Session.Settings.NoAutoInit && u.Purpose.Command != "init":
		u.Log.Warnf("Going on with the module in the cache, although its ref has moved, since the automatic init is " +
			"turned off; run `terragrunt init --source-update`")
	default:
		return latest != held
	}
	return false
}
