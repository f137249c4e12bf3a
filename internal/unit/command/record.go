package command

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/digest"
	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/unit/datadir"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/rundir"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
	"github.com/terragrunt/terragrunt/util"
)

// Mocks returns the dependencies whose mock outputs the unit's configuration has used, by name.
func (r *Runner) Mocks() map[string]plans.Mock {
	mocks := map[string]plans.Mock{}
	for _, dependency := range r.Unit.Resolved() {
		if dependency.Mocked {
			path := util.Rel(r.Unit.Dir, filepath.Dir(dependency.Path))
			mocks[dependency.Name] = plans.Mock{Path: path, Digest: plans.Digest(dependency.Outputs)}
		}
	}
	return mocks
}

// Record returns what any plan of the unit that is saved at file records: its maker and state, the mocks that went
// into it, and the inputs that did not.
func (r *Runner) Record(file string, result Result) plans.Record {
	record := plans.Record{
		Config: ConfigName(r.Unit.Unit),
		Maker:  MakerOf(r.Unit.Unit, file), State: r.stateDigests(), Mocks: r.Mocks(), Overridden: result.Overridden,
		Manifest: result.Manifest, Workspace: result.Workspace, RemovedAt: r.RemovedAt, Scope: result.Scope,
		Built: r.Dir.Built(),
	}
	_, record.Supersedes = r.namesakeInCache(file)
	for _, denied := range result.Denied {
		address := plans.ShowAddress(denied.Address, r.Unit.Log.Secrets())
		record.Denied = append(record.Denied, string(denied.Action)+" "+address)
	}
	return record
}

// stateDigests returns what identifies the unit's backend in a record, or nil if that cannot be told.
func (r *Runner) stateDigests() []string {
	module, err := r.Dir.Module()
	if err != nil {
		return nil
	}
	var digests []string
	for _, name := range unitstate.Names(r.Unit.Unit, module) {
		digests = append(digests, digest.Of([]byte(name)))
	}
	return digests
}

// workspace returns the workspace that the call uses, or "" if a wrapper may choose it.
func (c *call) workspace() string {
	if c.env["TF_WORKSPACE"] == "" && c.unit.Binary().MayBeWrapper() {
		return ""
	}
	return datadir.Workspace(c.env, c.dataDir)
}

// checkPlanState refuses a saved plan that was made for another workspace or state than the unit has now. Terraform
// would apply it in the present workspace of the plan's backend.
func (c *call) checkPlanState() (err error) {
	file, record := c.savedPlan, c.record
	if c.options.StandsFor != "" {
		file = c.options.StandsFor
		record, err = plans.ReadRecord(file)
	}
	if record == nil {
		return err
	}
	if then, now := record.Workspace, c.workspace(); then != "" && now != "" && then != now {
		return steps.Final(refusal("the plan %s was made in the workspace %s, so it is not applied to %s in %s; "+
			"select that workspace, or plan again", file, then, c.unit.Dir, now))
	}
	now := c.runner.stateDigests()
	isAsThen := func(name string) bool { return slices.Contains(record.State, name) }
	if now == nil || record.State == nil || slices.ContainsFunc(now, isAsThen) {
		return nil
	}
	return steps.Final(refusal("the plan %s was made for another state than %s, so it is not applied to %s; "+
		"give the apply the variables and backend settings that the plan had, or plan again",
		file, unitstate.Names(c.unit.Unit, c.module)[0], c.unit.Dir))
}

func refusal(format string, args ...any) error {
	return plans.Refusal{Err: fmt.Errorf(format, args...)}
}

// CheckDenied refuses a plan in which --deny has found something. The record may be nil.
func CheckDenied(file string, record *plans.Record) error {
	if record == nil || len(record.Denied) == 0 {
		return nil
	}
	return refusal("the plan %s is never applied, since --deny forbids what it does: %s", file,
		strings.Join(record.Denied, ", "))
}

// keepRecord writes the record of the plan that the call has saved.
func (c *call) keepRecord(file string, result *Result) error {
	result.Overridden = slices.DeleteFunc(slices.Sorted(maps.Keys(namesSetBy(c.asRead(), c.dir))), func(name string) bool {
		_, isInput := c.unit.Config.Inputs[name]
		return !isInput
	})
	result.Workspace, result.Scope = c.workspace(), plans.ScopeOf(c.typed.WithEnv(c.unit.Session.Env), c.asRead())
	record := c.runner.Record(file, *result)
	record.Destroy, record.LeftOut = c.Destroys(c.env), c.leftOut()
	var copies []string
	if c.unit.Purpose.Planned {
		// Until the caller has recorded what it was made from, this plan counts as one that cannot be applied.
		record.Kind = plans.Unfinished
	} else {
		copies = []string{datadir.LastPlanRecord(c.dataDir)}
	}
	if inCache := util.Abs(c.dir, util.Rel(c.unit.Dir, file)); c.runner.Dir.InCache && inCache != file &&
		util.Within(c.unit.Dir, file) && util.IsFile(plans.RecordPath(inCache)) {
		// The cache's plan of that name is known to be the earlier one.
		if err := plans.Remove(inCache); err != nil {
			return err
		}
	}
	return plans.WriteRecord(file, record, copies...)
}

// CheckMaker refuses a plan that was saved for another unit. The record may be nil.
func CheckMaker(u *load.Unit, file string, record *plans.Record) error {
	if record == nil || record.Maker == nil {
		return nil
	}
	here, name := *MakerOf(u, file), record.Maker.Path
	if record.Maker.Is(here, u.Dir, file) {
		// Two repositories may each have a unit at one path.
		repository := gitrepo.Repo{Dir: u.Dir, Env: u.BaseEnv}
		if name = record.Maker.Elsewhere(here, file); name == "" || !repository.IsApartFrom(context.Background(), name) {
			return nil
		}
	}
	return refusal("the plan %s was made for the unit %s, so it is not applied to %s; plan this unit, and apply that",
		file, name, u.Dir)
}

// IsMadeBy reports whether a plan's record says that it was saved for a unit.
func IsMadeBy(u *load.Unit, file string) bool {
	record, _ := plans.ReadRecord(file) // Whoever applies the plan reports its record.
	return record != nil && record.Maker != nil && CheckMaker(u, file, record) == nil
}

// ConfigName returns the Config of the records of a unit's plans.
func ConfigName(u *load.Unit) string {
	if name := filepath.Base(u.File); strings.TrimSuffix(name, ".json") != eval.UnitFile {
		return name
	}
	return ""
}

// MakerOf returns what names a unit that has a Place in the record of a plan.
func MakerOf(u *load.Unit, planFile string) *plans.Maker {
	files := []string{u.File}
	for _, file := range u.Includes() {
		files = append(files, file)
	}
	generated := rundir.GeneratedPaths(u, u.Arguments().RunDir)
	entries, _ := os.ReadDir(u.Dir) // The folder has just been read.
	for _, entry := range entries {
		file := filepath.Join(u.Dir, entry.Name())
		isFromStack := entry.Name() == eval.ValuesFile || entry.Name() == eval.AutoincludeFile
		if (isFromStack || tfcode.IsCodeFile(file)) && !slices.Contains(generated, file) {
			files = append(files, file)
		}
	}
	return plans.MakerOf(u.Dir, planFile, files)
}

// CheckMocks refuses a plan that was made with mocks, unless the dependency still resolves to the very same values.
func (r *Runner) CheckMocks(file string, record *plans.Record) error {
	if record == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(record.Mocks)) {
		mock := record.Mocks[name]
		same := func(now eval.Resolved) bool { return now.Name == name && plans.Digest(now.Outputs) == mock.Digest }
		if !slices.ContainsFunc(r.Unit.Resolved(), same) {
			return refusal("the plan %s was made with the mock outputs of dependency %s (%s), so it is not applied to "+
				"%s; plan again", file, eval.Quoted(name), mock.Path, r.Unit.Dir)
		}
	}
	return nil
}
