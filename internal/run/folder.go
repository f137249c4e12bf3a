package run

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
	"github.com/terragrunt/terragrunt/internal/run/changeset"
	"github.com/terragrunt/terragrunt/internal/run/schedule"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/util"
)

// This file keeps the folder of --out-dir.

// planFile returns where --out-dir keeps a unit's plan, or "".
func (r *run) planFile(node *tree.Node) string {
	if r.Plans.OutDir == "" {
		return ""
	}
	return changeset.PlanFile(r.Plans.OutDir, cmp.Or(r.queue.Places[node], placeOf(node)))
}

// plansFromMany returns the plans that a run over many may have saved under --out-dir for a unit, unless the
// present run keeps that list itself.
func (r *run) plansFromMany(node *tree.Node) (files []string) {
	if r.queue.Many && !r.command.Has("out") || r.Plans.OutDir == "" {
		return nil
	}
	set, _ := changeset.Read(r.Plans.OutDir) // A run over many reports one that cannot be read.
	for _, listed := range cmp.Or(set, &changeset.Set{}).Units {
		file := changeset.PlanFile(r.Plans.OutDir, listed.Place)
		if path.Base(listed.Path) == filepath.Base(node.Dir) && file != r.planFile(node) {
			files = append(files, file)
		}
	}
	return files
}

func placeOf(node *tree.Node) string { return changeset.PlaceOf(node.Name()) }

// commitOf returns the commit that a unit's checkout is at, or "".
func (r *run) commitOf(ctx context.Context, node *tree.Node) string {
	commit, _ := r.commits.Do(node.Base, func() (string, error) {
		if _, inRepository := gitrepo.Root(node.Base); !inRepository {
			return "", nil
		}
		return gitrepo.Repo{Dir: node.Base, Env: r.session.Env}.Resolve(ctx, "HEAD")
	})
	return commit
}

// sharesFolderWithJSON reports whether the JSON plans go among the saved ones.
func (r *run) sharesFolderWithJSON() bool {
	saved, json := r.Plans.OutDir, r.Plans.JSONOutDir
	return saved != "" && json != "" && (util.Within(json, saved) || util.Within(saved, json))
}

// addToChangeSet lists the units that are about to be planned in the folder's change set, in the place of what it had
// for them.
func (a *planAction) addToChangeSet(ctx context.Context, units *schedule.Schedule) error {
	a.amongJSON = a.sharesFolderWithJSON()
	dir := a.Plans.OutDir
	if _, elsewhere := a.command.Value("out"); dir == "" || elsewhere || !a.queue.Many {
		return nil
	}
	set, err := changeset.Read(dir)
	if err != nil {
		return err
	}
	set, t := cmp.Or(set, &changeset.Set{}), a.queue.Tree
	unitOf := func(node *tree.Node) changeset.Unit {
		path := t.InRepository(node, node.Dir)
		return changeset.Unit{
			Path: path, Place: placeOf(node), Commit: a.commitOf(ctx, node), Removed: node.Removed,
			Outside: !t.Place().Holds(path) || node.IsExternal(),
		}
	}
	var selected []changeset.Unit
	for _, task := range units.Tasks {
		selected = append(selected, unitOf(task.Node))
	}
	rounds, orderErr := units.Order.Rounds()
	moves, err := set.MakeRoom(dir, selected)
	for _, move := range moves {
		a.session.Log.Infof("Moving an earlier run's plan in %s from %s to %s", dir, move.From, move.To)
		if a.Plans.JSONOutDir != "" {
			err = errors.Join(err, plans.Rename(a.jsonFile(move.From), a.jsonFile(move.To)))
		}
	}
	if err := errors.Join(orderErr, err); err != nil {
		return err
	}
	a.warnOfEarlierPlans(set, units)
	for _, rule := range a.Plans.Deny {
		if !slices.Contains(set.Deny, rule.String()) {
			set.Deny = append(set.Deny, rule.String())
		}
	}
	for _, unitDir := range slices.Concat(rounds...) {
		if node := units.Task(unitDir).Node; !a.queue.Outline(node).Skip {
			set.Units = append(set.Units, unitOf(node))
		}
	}
	_, set.InRepository = gitrepo.PlaceOf(t.Dir)
	set.HasJSONPlans = set.HasJSONPlans || a.amongJSON
	a.amongJSON = set.HasJSONPlans
	return set.Write(dir)
}

// warnOfEarlierPlans names the dependencies whose changes lie in the folder, but do not reach the plans of this run.
func (a *planAction) warnOfEarlierPlans(earlier *changeset.Set, units *schedule.Schedule) {
	if !a.Plans.Propagate {
		return
	}
	reached := a.queue.PathsReached(slices.Collect(maps.Keys(units.Order))...)
	var pending []string
	for _, u := range earlier.Units {
		if !reached[u.Path] {
			continue
		}
		// The apply reports a record that cannot be read.
		record, _ := plans.ReadRecord(changeset.PlanFile(a.Plans.OutDir, u.Place))
		if record != nil && record.HasChanges && !record.Applied {
			pending = append(pending, u.Path)
		}
	}
	if pending != nil {
		a.session.Log.Warnf("This run does not see the changes that %s has for %s, on which its units depend; unless "+
			"those have been applied, plan them all in one run", a.Plans.OutDir, tree.Listed(pending))
	}
}

// renameRecords keeps the folder's records from passing for JSON plans, if it has those.
func (a *planAction) renameRecords() error {
	if !a.amongJSON {
		return nil
	}
	places, err := changeset.Places(a.Plans.OutDir)
	for _, place := range places {
		err = errors.Join(err, plans.RenameRecordAmongJSON(changeset.PlanFile(a.Plans.OutDir, place)))
	}
	return err
}
