package move

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/stack/trial"
	"github.com/terragrunt/terragrunt/internal/unit/datadir"
	"github.com/terragrunt/terragrunt/internal/unit/initrecord"
	"github.com/terragrunt/terragrunt/util"
)

// unit is one unit in its two places.
type unit struct {
	plan          *Plan
	before, after *trial.Site
	// isTemplate says that stacks copy it, so that it probably has no state of its own.
	isTemplate    bool
	changedInputs []string
	// states are those that exist and have to move.
	states []stateMove
}

func (p *Plan) newUnit(ctx context.Context, before, after side, old, now *tree.Node) (u *unit, err error) {
	u = &unit{plan: p}
	if u.before, err = before.Site(ctx, old.Ref); err != nil {
		return nil, fmt.Errorf("it is not known where the state of %s is: %w", p.name(before.Out(old.Dir)), err)
	}
	if u.after, err = after.Site(ctx, now.Ref); err != nil {
		return nil, fmt.Errorf("it is not known where the state of %s is to go: %w", p.name(after.Out(now.Dir)), err)
	}
	p.compareInputs(u)
	return u, nil
}

// check refuses a unit whose states may not be where its configuration seems to say.
func (u *unit) check(ctx context.Context) error {
	name := u.plan.name(u.before.Dir)
	switch {
	case cache.IsHeld(cache.UseLock(u.before.Cache.Root)) || cache.IsHeld(cache.UseLock(u.after.Cache.Root)):
		return fmt.Errorf("a command is running in %s; wait for it", name)
	case !u.isEvaluatedTruly(ctx):
		return fmt.Errorf("where the state of %s is depends on more than its path, "+
			"or its stack has to be generated again; %s", name, byHand)
	case workspaceHooks(u.before) != workspaceHooks(u.after):
		return fmt.Errorf("a hook of %s selects a workspace by the unit's path; %s", name, byHand)
	case !sameValues(u.before.Backend.Encryption, u.after.Backend.Encryption):
		return fmt.Errorf("the encryption of the state of %s changes with its path; %s", name, byHand)
	case (!u.before.Known || !u.after.Known) && (u.changesBackend() || u.changedInputs != nil && !u.before.InCloud ||
		settingsOf(u.before) != settingsOf(u.after)):
		return fmt.Errorf("only Terraform can tell where the state of %s is, and that may change with its path; %s",
			name, byHand)
	case u.changesBackend():
		return u.checkRecords()
	}
	return u.checkFormers()
}

// checkFormers refuses a unit whose local state lies in the cache of an earlier source. Runs stop for that now, but
// from the new path they might not find it, and would start empty.
func (u *unit) checkFormers() error {
	s := u.before
	if u.plan.hasMoved || !u.isLocal() || !u.plan.Holds(s.Dir) {
		return nil
	}
	inCache := cache.Unit{Dir: s.Dir, DownloadDir: s.Out(s.Unit.DownloadDir()), Place: s.Cache}
	for _, path := range s.Unit.StatePaths() {
		inCache.StatePaths = append(inCache.StatePaths, s.Out(path))
	}
	formers := slices.DeleteFunc(inCache.Formers(), func(former cache.Former) bool { return former.IsOthers })
	var left []cache.LeftBehind
	for _, inCache.Place.Run = range s.RunFolders() {
		dataDir := s.DataDir(inCache.Place.Run)
		workspace := datadir.Workspace(s.Unit.Arguments().Env("init", "apply"), dataDir)
		if left = inCache.LeftBehind(datadir.Undismissed(dataDir, formers), workspace); left == nil {
			return nil
		}
	}
	return fmt.Errorf("%s would lose its resources: %s; run `terragrunt plan` there first, which says how to go on",
		u.plan.name(s.Dir), left[0])
}

const byHand = "copy the folder, and use `terragrunt backend migrate`"

// isEvaluatedTruly reports whether the unit, evaluated where it really lies, has the backend that it has in the view of
// that place. A digest of its absolute path, or a program, may tell the two apart.
func (u *unit) isEvaluatedTruly(ctx context.Context) bool {
	p, viewed := u.plan, u.before
	if p.hasMoved {
		viewed = u.after
		if slices.ContainsFunc(p.edits, func(e *edit) bool { return e.path == viewed.File && e.changes != nil }) {
			return true
		}
	}
	if !util.IsFile(viewed.File) {
		return true
	}
	actual, err := trial.Real(p.tree.Setup, p.Purpose).Site(ctx, viewed.Ref)
	return err == nil && sameBackend(actual, viewed) &&
		actual.Variable(workspaceVariable) == viewed.Variable(workspaceVariable)
}

const workspaceVariable = "TF_WORKSPACE"

// changesBackend reports whether the backend's settings lead to other states afterwards. A local state in the run
// folder moves without that.
func (u *unit) changesBackend() bool { return !sameBackend(u.before, u.after) }

func sameBackend(a, b *trial.Site) bool {
	// Relative paths start at one folder, so that only the settings count.
	other := *b
	other.Cache = a.Cache
	if a.Location("") == "" || other.Location("") == "" {
		return a.Backend.Type == b.Backend.Type && sameValues(a.Backend.Values, b.Backend.Values)
	}
	return a.Location("") == other.Location("") && a.Location("other") == other.Location("other")
}

func sameValues(a, b map[string]cty.Value) bool { return cty.ObjectVal(a).RawEquals(cty.ObjectVal(b)) }

// workspaceHooks returns the command lines of the hooks that select a workspace.
func workspaceHooks(s *trial.Site) string {
	var words []string
	for _, hook := range s.Unit.WorkspaceHooks() {
		words = append(words, hook.Execute...)
	}
	return s.Out(strings.Join(words, "\x00"))
}

// settingsOf returns all else that may reach a backend which only Terraform can work out.
func settingsOf(s *trial.Site) string {
	words := append(s.Unit.Arguments().Of("init").Values("backend-config"), s.Variable(workspaceVariable))
	for _, block := range s.Unit.Config.Generate {
		words = append(words, block.Contents)
	}
	return s.Out(strings.Join(words, "\x00"))
}

// dataMove is the way of one of Terraform's data folders.
type dataMove struct {
	from, to string
	// run is the folder that the paths in its backend record start from.
	run string
}

// dataMoves returns the unit's data folders that exist, wherever the folder's move has left them so far.
func (u *unit) dataMoves() []dataMove {
	var all []dataMove
	from, to := u.before.RunFolders(), u.after.RunFolders()
	for i := range min(len(from), len(to)) {
		all = append(all, dataMove{u.before.DataDir(from[i]), u.after.DataDir(to[i]), from[i]})
	}
	if shared := u.plan.tree.Env["TF_DATA_DIR"]; filepath.IsAbs(shared) {
		all = append(all, dataMove{datadir.Own(shared, u.before.Dir), datadir.Own(shared, u.after.Dir), from[0]})
	}
	for _, move := range all {
		all = append(all, dataMove{u.plan.Apply(move.from), move.to, move.run})
	}
	return slices.DeleteFunc(all, func(move dataMove) bool {
		owner := cmp.Or(initrecord.Read(move.from).UnitDir, u.before.Dir)
		return !util.IsDir(move.from) || owner != u.before.Dir && util.IsDir(owner)
	})
}

// checkRecords refuses a unit whose last init was for another state than its configuration names.
func (u *unit) checkRecords() error {
	for _, move := range u.dataMoves() {
		recorded, err := backend.Recorded(move.from)
		if err != nil {
			return err
		}
		last := *u.before
		last.Backend = recorded
		if datadir.TypedState(move.from) != "" || last.Location("") != "" && !sameBackend(&last, u.before) &&
			!sameBackend(&last, u.after) {
			return fmt.Errorf("%s was last initialised for %s, and its configuration names %s; "+
				"run `terragrunt init` there with -migrate-state or -reconfigure first",
				u.plan.name(u.before.Dir), cmp.Or(datadir.TypedState(move.from), last.Location("")), u.before.Location(""))
		}
	}
	return nil
}

// moveRecords puts the selected workspace and the record of the backend where the next run looks.
func (u *unit) moveRecords() error {
	for _, move := range u.dataMoves() {
		if err := datadir.Move(move.from, move.to, u.after.Dir, u.changesBackend()); err != nil {
			return err
		}
	}
	return nil
}
