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

// planFolder keeps the folders of --out-dir and --json-out-dir. Either may be "".
type planFolder struct {
	dir, jsonDir string
	queue        *tree.Queue
	// elsewhere says that the user's own -out has the last word.
	elsewhere bool
	// amongJSON says that the folder of plans also has them as JSON.
	amongJSON bool
}

// file returns where --out-dir keeps a unit's plan, or "".
func (f *planFolder) file(node *tree.Node) string {
	if f.dir == "" {
		return ""
	}
	return changeset.PlanFile(f.dir, cmp.Or(f.queue.Places[node], placeOf(node)))
}

// plansFromMany returns the plans that a run over many may have saved under --out-dir for a unit, unless the
// present run keeps that list itself.
func (f *planFolder) plansFromMany(node *tree.Node) (files []string) {
	if f.queue.Many && !f.elsewhere || f.dir == "" {
		return nil
	}
	set, _ := changeset.Read(f.dir) // A run over many reports one that cannot be read.
	for _, listed := range cmp.Or(set, &changeset.Set{}).Units {
		file := changeset.PlanFile(f.dir, listed.Place)
		if path.Base(listed.Path) == filepath.Base(node.Dir) && file != f.file(node) {
			files = append(files, file)
		}
	}
	return files
}

func (f *planFolder) jsonFile(place string) string {
	return filepath.Join(f.jsonDir, place, "tfplan.json")
}

func placeOf(node *tree.Node) string { return changeset.PlaceOf(node.Name()) }

// sharesFolderWithJSON reports whether the JSON plans go among the saved ones.
func (f *planFolder) sharesFolderWithJSON() bool {
	saved, json := f.dir, f.jsonDir
	return saved != "" && json != "" && (util.Within(json, saved) || util.Within(saved, json))
}

// addToChangeSet lists the units that are about to be planned in the folder's change set, in the place of what it had
// for them.
func (f *planFolder) addToChangeSet(ctx context.Context, units *schedule.Schedule, asked PlanSettings) error {
	f.amongJSON = f.sharesFolderWithJSON()
	dir := f.dir
	if dir == "" || f.elsewhere || !f.queue.Many {
		return nil
	}
	set, err := changeset.Read(dir)
	if err != nil {
		return err
	}
	set, t := cmp.Or(set, &changeset.Set{}), f.queue.Tree
	unitOf := func(node *tree.Node) changeset.Unit {
		path := t.InRepository(node, node.Dir)
		return changeset.Unit{
			Path: path, Place: placeOf(node), Commit: t.CommitOf(ctx, node), Removed: node.Removed,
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
		t.Log.Infof("Moving an earlier run's plan in %s from %s to %s", dir, move.From, move.To)
		if f.jsonDir != "" {
			err = errors.Join(err, plans.Rename(f.jsonFile(move.From), f.jsonFile(move.To)))
		}
	}
	if err := errors.Join(orderErr, err); err != nil {
		return err
	}
	if asked.Propagate {
		f.warnOfEarlierPlans(set, units)
	}
	for _, rule := range asked.Deny {
		if !slices.Contains(set.Deny, rule.String()) {
			set.Deny = append(set.Deny, rule.String())
		}
	}
	for _, unitDir := range slices.Concat(rounds...) {
		if node := units.Task(unitDir).Node; !f.queue.Outline(node).Skip {
			set.Units = append(set.Units, unitOf(node))
		}
	}
	_, set.InRepository = gitrepo.PlaceOf(t.Dir)
	set.HasJSONPlans = set.HasJSONPlans || f.amongJSON
	f.amongJSON = set.HasJSONPlans
	return set.Write(dir)
}

// warnOfEarlierPlans names the dependencies whose changes lie in the folder, but do not reach the plans of this run.
func (f *planFolder) warnOfEarlierPlans(earlier *changeset.Set, units *schedule.Schedule) {
	reached := f.queue.PathsReached(slices.Collect(maps.Keys(units.Order))...)
	var pending []string
	for _, u := range earlier.Units {
		if !reached[u.Path] {
			continue
		}
		// The apply reports a record that cannot be read.
		record, _ := plans.ReadRecord(changeset.PlanFile(f.dir, u.Place))
		if record != nil && record.HasChanges && !record.Applied {
			pending = append(pending, u.Path)
		}
	}
	if pending != nil {
		f.queue.Tree.Log.Warnf("This run does not see the changes that %s has for %s, on which its units depend; unless "+
			"those have been applied, plan them all in one run", f.dir, tree.Listed(pending))
	}
}

// renameRecords keeps the folder's records from passing for JSON plans, if it has those.
func (f *planFolder) renameRecords() error {
	if !f.amongJSON {
		return nil
	}
	places, err := changeset.Places(f.dir)
	for _, place := range places {
		err = errors.Join(err, plans.RenameRecordAmongJSON(changeset.PlanFile(f.dir, place)))
	}
	return err
}
