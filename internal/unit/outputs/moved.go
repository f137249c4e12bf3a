package outputs

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/unit/datadir"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
)

// This file is for a unit that has a new folder while its old one can still be read, which its cache knows nothing of.

// LeftBehind says what is wrong unless a unit has a state at its new place, or had none at the old one.
func (r *Reader) LeftBehind(ctx context.Context, old, successor load.Ref, purpose load.Purpose) string {
	now, err := r.WholeState(ctx, successor, purpose)
	if err == nil && !now.IsEmpty() {
		return ""
	}
	was, oldErr := r.WholeState(ctx, old, purpose)
	switch {
	case oldErr == nil && (was.IsEmpty() || was.Version.Lineage != "" && was.Version.Lineage == now.Version.Lineage):
		return ""
	case oldErr != nil || err != nil:
		return fmt.Sprintf("its state may not have been moved (%v)", cmp.Or(oldErr, err))
	}
	return "its state has not been moved"
}

// CheckEarlierPaths refuses a generated unit whose block has got a new path, if its state was left behind.
func (r *Reader) CheckEarlierPaths(ctx context.Context, ref load.Ref, purpose load.Purpose) error {
	for _, file := range cache.Earlier(ref.File) {
		old := load.RefOf(file)
		if err := r.checkSelection(ctx, old, ref, purpose); err != nil {
			return steps.Final(err)
		}
		if problem := r.LeftBehind(ctx, old, ref, purpose); problem != "" {
			return steps.Final(fmt.Errorf("the block of %s has the path %s now, and %s; run `terragrunt backend migrate "+
				"%[1]s %[2]s`, or to replace the unit on purpose, destroy the old one first, or delete its folder if it "+
				"has no resources", old.Dir, ref.Dir, problem))
		}
	}
	return nil
}

// CheckOutdated warns of a generated unit that is older than its stack, as after a pull. If a nested stack around it is
// outdated too, its block may be gone, so it is not created.
func (r *Reader) CheckOutdated(ctx context.Context, ref load.Ref, purpose load.Purpose) error {
	file := cache.ChangedSinceGenerated(ref.Dir)
	if file == "" {
		return nil
	}
	copies := new(cache.Mirrors).Of(ref.File)
	if purpose.ChangesState() && len(copies) > 0 && cache.ChangedSinceGenerated(filepath.Dir(copies[0].Stack)) != "" {
		if state, err := r.WholeState(ctx, ref, purpose); err == nil && state.IsEmpty() {
			return steps.Final(fmt.Errorf("%s is not created, since it may have left its stack, which was generated "+
				"before %s changed; run `terragrunt stack generate` in the outermost stack", ref.Dir, file))
		}
	}
	r.Session.Log.WarnOnce("outdated by "+file, "%s has changed since its units were generated, and they run as they "+
		"were; `terragrunt stack generate` updates them", file)
	return nil
}

// checkSelection refuses a unit that has no workspace selected, while its earlier folder has another than default.
func (r *Reader) checkSelection(ctx context.Context, old, ref load.Ref, purpose load.Purpose) error {
	was, now := r.Session.Survey(ctx, old, purpose), r.Session.Survey(ctx, ref, purpose)
	if was == nil || now == nil || now.Arguments().Env("apply")["TF_WORKSPACE"] != "" || len(now.WorkspaceHooks()) > 0 {
		return nil
	}
	selected := datadir.Selected(was.Arguments().DataDir("apply"))
	if selected == "default" || datadir.HasSelection(now.Arguments().DataDir("apply")) {
		return nil
	}
	return fmt.Errorf("the block of %s has the path %s now, and had the workspace %s selected; say which one it uses "+
		"with `terragrunt run -- workspace select -or-create NAME` in the new folder, or delete the old one",
		old.Dir, ref.Dir, selected)
}

// DoubtEmpty gives a check that has to pass before a dependent takes a unit's empty state for that of a new unit.
func (r *Reader) DoubtEmpty(file string, check func() error) { r.doubts.Store(file, check) }

// checkEmpty returns an error if a dependency's state may be empty only because the unit has a new folder, or is
// older than its stack.
func (r *Reader) checkEmpty(ctx context.Context, ref load.Ref, purpose load.Purpose) error {
	if check, found := r.doubts.Load(ref.File); found {
		if err := check.(func() error)(); err != nil {
			return steps.Final(err)
		}
	}
	if purpose.ChangesState() {
		if file := cache.ChangedSinceGenerated(ref.Dir); file != "" {
			return steps.Final(fmt.Errorf("%s has no outputs, but was generated before %s changed, and may have another "+
				"state by now; run `terragrunt stack generate`", ref.Dir, file))
		}
	}
	return r.CheckEarlierPaths(ctx, ref, purpose)
}
