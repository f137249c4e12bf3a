package changeset

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
	"github.com/terragrunt/terragrunt/internal/stack/generate"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/util"
)

// folder is a folder of plans as the present checkout sees it.
type folder struct {
	dir  string
	tree *tree.Tree
	// members tells a folder that a stack has left behind from a unit.
	members *generate.Members
	// top is where paths start. units are by those.
	top          string
	inRepository bool
	units        map[string]*entry
	// isWhole says that a unit without an entry was not planned, as opposed to one whose plan has failed.
	isWhole bool
}

type entry struct {
	Unit
	// record is nil if there is none, or if it cannot be read, which the unit reports.
	record *plans.Record
	taken  bool
}

// Queue returns those of the selected units that a folder has plans for, and the units that it adds: those outside the
// working folder, and those that are to be destroyed. A planned unit that cannot be had is among the Unavailable.
func Queue(ctx context.Context, found *tree.Found, dir string) (*tree.Queue, error) {
	f, err := open(found.Tree, dir)
	if err != nil {
		return nil, err
	}
	if !f.isWhole {
		return found.Queue(ctx)
	}
	f.members = generate.NewMembers(found.Tree.Evaluator, found.Tree.Log, load.PurposeOf("apply"))
	for _, e := range f.units {
		// A unit that is gone stands in as a missing one, so that the filters can take it or leave it.
		node := f.nodeAt(e.Path)
		if (e.Outside || !node.IsExternal()) && (node.IsExternal() || node.Missing) {
			found.Nodes = append(found.Nodes, node)
		}
	}
	var unavailable map[*tree.Node]error
	var unplanned []*tree.Node
	found.Narrow = func(selected []*tree.Node) (kept []*tree.Node) {
		unavailable, unplanned = map[*tree.Node]error{}, nil
		for _, node := range selected {
			e := f.entryOf(node)
			if e == nil {
				unplanned = append(unplanned, node)
				continue
			}
			e.taken = true
			planned, err := f.planned(ctx, node, e)
			if planned != nil && planned != node {
				// Only now can it be told what the unit read, and what its source was.
				var isExcluded bool
				if isExcluded, err = found.Excludes(ctx, planned); isExcluded {
					e.taken, planned = false, nil
				}
			}
			if err != nil {
				unavailable[node] = plans.Refusal{Err: fmt.Errorf("%s is not applied: %w", node.Name(), err)}
			} else if planned != nil {
				kept = append(kept, planned)
			}
		}
		return tree.ByPath(kept)
	}
	queue, err := found.Queue(ctx)
	if err != nil {
		return queue, err
	}
	queue.Unavailable, queue.Places = unavailable, map[*tree.Node]string{}
	for _, node := range queue.Units {
		queue.Places[node] = f.entryOf(node).Place
	}
	return queue, f.report(found.Tree.Runnable(ctx, unplanned), found.NamesUnits())
}

func open(t *tree.Tree, dir string) (*folder, error) {
	f := &folder{dir: dir, tree: t, top: t.Dir, units: map[string]*entry{}}
	if place, ok := gitrepo.PlaceOf(t.Dir); ok {
		f.top, f.inRepository = place.Top, true
	}
	set, err := Read(dir)
	if err != nil {
		return nil, err
	}
	places, err := Places(dir)
	if err != nil {
		return nil, fmt.Errorf("reading the folder of plans: %w", err)
	}
	hasList := set != nil
	f.isWhole, set = hasList, cmp.Or(set, &Set{})
	listed := map[string]bool{}
	for _, u := range set.Units {
		listed[u.Place] = true
		if set.InRepository != f.inRepository {
			u.Path = f.pathAt(u.Place)
		}
		record, _ := plans.ReadRecord(PlanFile(dir, u.Place))
		f.units[u.Path] = &entry{Unit: u, record: record}
	}
	for _, place := range places {
		if !listed[place] {
			f.addUnlisted(place)
		}
	}
	if f.isWhole && !hasList && len(f.units) == 0 {
		return nil, fmt.Errorf("nothing was run: the plans in %s lie at %s, which names no unit; give --out-dir the very "+
			"folder that the plan wrote, not one around it", dir, tree.Listed(places))
	}
	return f, nil
}

// addUnlisted adds a plan that the first release has saved, or a job whose own list has been overwritten.
func (f *folder) addUnlisted(place string) {
	record, _ := plans.ReadRecord(PlanFile(f.dir, place))
	e := &entry{Unit: Unit{Path: f.pathAt(place), Place: place, Outside: strings.HasPrefix(PathOf(place), "..")}}
	// A plain plan of a unit that is gone is a leftover, and so is one that lies in another's folder.
	counts := record != nil && record.Destroy
	e.record = record
	if record != nil {
		// Propagation leaves a record also for a unit that fails.
		f.isWhole = f.isWhole || record.Kind != ""
		e.Removed, e.Commit = record.RemovedAt != "", record.RemovedAt
		if maker := record.Maker; maker != nil && maker.InRepository && f.inRepository &&
			strings.HasSuffix("/"+maker.Path, "/"+place) {
			e.Path, counts = maker.Path, counts || record.Kind != ""
		}
	}
	if f.units[e.Path] == nil && (e.Removed || !f.nodeAt(e.Path).Missing || counts) {
		f.units[e.Path] = e
	}
}

// pathAt returns the path of the unit that a place is named after: from the working folder, or else, as under a git
// range, from the top.
func (f *folder) pathAt(place string) string {
	path := f.tree.Place().Name(util.Abs(f.tree.Dir, filepath.FromSlash(PathOf(place))))
	if f.nodeAt(path).Missing && !f.nodeAt(place).Missing {
		return place
	}
	return path
}

func (f *folder) nodeAt(path string) *tree.Node {
	if inside := f.tree.Place().Inside; f.tree.Place().Holds(path) {
		// The working folder may have been reached by a link.
		return f.tree.At(util.Abs(f.tree.Dir, util.Rel(util.Abs(f.top, inside), util.Abs(f.top, path))))
	}
	return f.tree.At(util.Abs(f.top, path))
}

func (f *folder) entryOf(node *tree.Node) *entry { return f.units[f.tree.InRepository(node, node.Dir)] }

// planned returns the node that runs for a selected one, or nil if there is nothing to do.
func (f *folder) planned(ctx context.Context, node *tree.Node, e *entry) (*tree.Node, error) {
	switch {
	case node.Removed || !e.Removed && !node.Missing:
		return node, nil
	case !node.Missing && f.members.Check(ctx, node.File) == nil:
		return nil, fmt.Errorf("its plan destroys it as a removed unit, but this checkout still has it; " +
			"apply from one that has the change")
	case e.Removed:
		removed, err := f.tree.Ranges.RemovedAt(ctx, e.Commit, e.Path)
		if err != nil {
			return nil, fmt.Errorf("it was removed, and its last commit is needed to destroy it: %w", err)
		}
		removed.DestroyPlanned = true
		return removed, nil
	case e.record == nil || e.record.Kind == "":
		f.tree.Log.Warnf("%s has a plan for %s, which is no longer a unit", f.dir, e.Path)
	case e.record.HasChanges && !e.record.Applied:
		return nil, fmt.Errorf("it has a plan, but this checkout does not have the unit")
	}
	return nil, nil
}

// report names the planned units that are left out, and the selected ones that have no plan. It fails if the folder
// seems to be meant for other units.
func (f *folder) report(unplanned []*tree.Node, areNamed bool) error {
	var leftOut []string
	isForHere, names := len(f.units) == 0, tree.Names(unplanned)
	for path, e := range f.units {
		isForHere = isForHere || !f.nodeAt(path).IsExternal()
		if !e.taken {
			leftOut = append(leftOut, path)
		}
	}
	slices.Sort(leftOut)
	logger := f.tree.Log
	if len(leftOut) == len(f.units) && len(names) > 0 && (!isForHere || areNamed) {
		return fmt.Errorf("nothing was run: there is no saved plan in %s for %s; it has plans for %s", f.dir,
			tree.Listed(names), cmp.Or(tree.Listed(leftOut), "no unit"))
	}
	if len(leftOut) > 0 {
		logger.Warnf("The selection leaves out the planned units %s", strings.Join(leftOut, ", "))
	}
	if len(names) > 0 && areNamed {
		logger.Warnf("Leaving out the units that have no saved plan in %s: %s", f.dir, tree.Listed(names))
	} else if len(f.units) == 0 {
		logger.Infof("No unit was planned into %s, so there is nothing to do", f.dir)
	}
	return nil
}
