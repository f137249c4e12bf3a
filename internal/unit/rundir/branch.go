package rundir

import (
	"context"
	"path/filepath"

	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/util"
)

// This file has a generated unit follow the ref of its module. Its stack brings the unit anew each time, and a new unit
// does not go with an old module.

// FollowsRef reports whether a unit's cache does. A tag seldom moves, so it is followed only if the unit's template
// is a download, which may have moved with it.
func FollowsRef(u *load.Unit, place *load.Place) bool {
	_, isLocal := place.Source.LocalDir()
	return !isLocal && cache.IsMirror(u.Dir) && util.IsDir(filepath.Join(place.Root, ".git")) &&
		(gitrepo.IsOnBranch(place.Root) || cache.IsFromDownload(u.Dir))
}

// needsLatest reports whether the command needs the cache to hold what a fresh one would. A plan that was made
// in this cache keeps the files that it was made from.
func (d *Dir) needsLatest() bool {
	switch d.Unit.Purpose.Command {
	case "plan":
		return true
	case "apply":
		return !d.usesLastPlan() && !d.appliesOwnPlan()
	case "init":
		return !d.Unit.Arguments().HasPlanToApply()
	}
	return false
}

// refHasMoved reports whether the cache is to be fetched again, as its branch or tag has another commit now.
func (d *Dir) refHasMoved(ctx context.Context) bool {
	u, fetcher := d.Unit, &d.Unit.Session.Fetcher
	if !FollowsRef(u.Unit, d.Place) || !d.needsLatest() {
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
