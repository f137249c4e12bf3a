package rundir

import (
	"context"
	"path/filepath"

	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/util"
)

// branchHasMoved reports whether a generated unit is about to be planned with an earlier commit of its module's branch.
// Its stack brings the unit anew each time, and a new unit does not go with an old module. A tag seldom moves, so it is
// looked up only if the run has cloned a repository anyway, as for the stack.
func (d *Dir) branchHasMoved(ctx context.Context) bool {
	u := d.Unit
	plans := u.Purpose.Command == "plan" || u.Purpose.Command == "apply"
	_, isLocal := d.Source.LocalDir()
	fetcher := &u.Session.Fetcher
	if !plans || isLocal || !gitrepo.IsOnBranch(d.Root) && !fetcher.HasCloned() || !cache.IsMirror(u.Dir) {
		return false
	}
	_, named := u.Arguments().Compose(tfargs.Parse(u.Purpose.Args))
	if d.mayApplyPlan() && (named != "" || u.Purpose.Many || util.IsFile(u.Purpose.PlanFile)) {
		return false
	}
	if !util.IsDir(filepath.Join(d.Root, ".git")) {
		return false
	}
	access := u.Access(ctx)
	held, err := fetcher.Revision(ctx, d.Source, access, d.Root)
	if err != nil {
		// It is half filled, and so about to be fetched.
		return false
	}
	latest, err := fetcher.Revision(ctx, d.Source, access, "")
	if err != nil {
		u.Log.Warnf("Going on with the module in the cache, which may be outdated: %v", err)
	}
	return err == nil && held != latest
}
