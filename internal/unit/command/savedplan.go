package command

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/base/ansi"
	"github.com/terragrunt/terragrunt/internal/base/digest"
	"github.com/terragrunt/terragrunt/internal/base/envlist"
	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/util"
)

// checkSavedPlan refuses a saved plan that is not this unit's to apply, and gives the call the variables that go with
// it. The record is nil if the plan has none.
func (c *call) checkSavedPlan() (*plans.Record, error) {
	if err := c.checkIsOnePlan(c.savedPlan); err != nil {
		return nil, err
	}
	record, err := RecordOf(c.unit.Unit, c.savedPlan)
	if err != nil {
		return nil, err
	}
	maker := CheckMaker(c.unit.Unit, c.savedPlan, record)
	barred := cmp.Or(CheckDenied(c.savedPlan, record), checkHadInputs(c.savedPlan, record))
	if err := cmp.Or(maker, barred, c.runner.CheckMocks(c.savedPlan, record)); err != nil {
		return nil, err
	}
	// The run has compared the flags for a plan under --out-dir.
	if record != nil && c.savedPlan != c.unit.Purpose.PlanFile {
		if flag := record.Unplanned(c.asRead()); flag != "" {
			c.unit.Log.WarnOnce("flags for "+c.savedPlan, "The plan %s was not made with this %s, and Terraform applies a "+
				"plan as it was made", c.savedPlan, flag)
		}
	}
	again := c.neededAgain()
	c.withholdOverridden(record, again)
	return record, c.supply(again)
}

// lockPlan keeps other processes from a plan outside the unit's folders, where another unit may save its own, as all
// single units do under one --out-dir. The file may be "".
func (c *call) lockPlan(
	ctx context.Context, file string, take func(context.Context, string) (func(), error),
) (unlock func(), err error) {
	if !c.isSharedPlace(file) {
		return func() {}, nil
	}
	return c.runner.Dir.Acquire(ctx, file, take)
}

func (c *call) isSharedPlace(file string) bool {
	return file != "" && !c.unit.Purpose.Many && !util.Within(c.runner.Dir.Root, file) && !util.Within(c.unit.Dir, file)
}

// holdSavedPlan is lockPlan for the plan that the call applies, which may have been replaced since it was checked.
func (c *call) holdSavedPlan(ctx context.Context) (unlock func(), err error) {
	if unlock, err = c.lockPlan(ctx, c.savedPlan, cache.Share); err != nil || !c.isSharedPlace(c.savedPlan) {
		return unlock, err
	}
	now, err := RecordOf(c.unit.Unit, c.savedPlan)
	if err == nil && c.record != nil && (now == nil || now.PlanDigest != c.record.PlanDigest) {
		err = refusal("the plan %s has just been replaced, so it is not applied to %s; give each unit a folder of its own",
			c.savedPlan, c.unit.Dir)
	}
	if err = cmp.Or(err, CheckMaker(c.unit.Unit, c.savedPlan, now)); err != nil {
		unlock()
		return nil, steps.Final(err)
	}
	return unlock, nil
}

// RecordOf returns the record of a plan that a unit with a Place is to apply, or nil: the one beside it, or if the
// plan has been moved away from that, the unit's own copy.
func RecordOf(u *load.Unit, file string) (*plans.Record, error) {
	if record, err := plans.ReadRecord(file); record != nil || err != nil {
		return record, err
	}
	return u.Arguments().LastRecord(file)
}

// checkIsOnePlan refuses a plan of the run folder while the unit's folder or the shell's has another of that name,
// which may be the one that is meant.
func (c *call) checkIsOnePlan(file string) error {
	if err := cache.CheckPlan(c.runner.Dir.Place.Place, c.unit.Dir, file); err != nil {
		return err
	}
	name, shellDir := util.Rel(c.dir, file), c.unit.Arguments().ShellDir
	isRelative := slices.ContainsFunc(c.Operands(), func(operand string) bool {
		return filepath.Join(c.dir, operand) == file
	})
	if cached, sum := c.runner.namesakeInCache(file); sum != "" && isRelative {
		// The check of the plan itself reports a record or a file that cannot be read.
		record, _ := RecordOf(c.unit.Unit, file)
		own, err := fsread.File(file)
		if err == nil && digest.Of(own) != sum && (record == nil || record.Supersedes != sum) {
			return cache.TwoPlansError(name, file, cached)
		}
	}
	other := util.Abs(shellDir, name)
	if shellDir == c.unit.Dir || !isRelative || !c.mayBeOwn(other, file) {
		return nil
	}
	own, _ := fsread.File(file) // Terraform reports a plan that cannot be read.
	if text, err := fsread.File(other); err != nil || bytes.Equal(own, text) {
		return err
	}
	return cache.TwoPlansError(name, other, file)
}

// namesakeInCache returns the file, and its digest, that has a plan's name in the cache of a unit that runs in its own
// folder. The digest is "" if there is none.
func (r *Runner) namesakeInCache(plan string) (file, sum string) {
	unused := r.Dir.Unused
	if unused == "" || !util.Within(r.Dir.Run, plan) {
		return "", ""
	}
	file = util.Abs(unused, util.Rel(r.Dir.Run, plan))
	content, err := fsread.File(file)
	if err != nil {
		return "", ""
	}
	return file, digest.Of(content)
}

// mayBeOwn reports whether a file is a plan of the unit, as another is. Without its record it may be, if a command on
// one unit finds both made on one state.
func (c *call) mayBeOwn(file, own string) bool {
	if util.IsFile(plans.RecordPath(file)) || c.unit.Purpose.Many {
		return IsMadeBy(c.unit.Unit, file)
	}
	theirs, ours := plans.StateOf(file), plans.StateOf(own)
	return theirs != nil && ours != nil && theirs.Lineage == ours.Lineage
}

// checkBuilt refuses a saved plan if a file that a hook built for it has been put back in this cache. Where the build
// is only in doubt, the user may mean to do without it, and gets a warning.
func (c *call) checkBuilt() error {
	if c.record == nil {
		return nil
	}
	undone, doubtful := c.runner.Dir.Lost(c.record.Built)
	if len(undone) > 0 && c.unit.Arguments().IsLastPlan(c.savedPlan) {
		return steps.Final(refusal("the plan %s is not applied to %s, since what a hook had built for it has been undone, "+
			"as by an init with hooks: %s; plan again", c.savedPlan, c.unit.Dir, strings.Join(undone, ", ")))
	}
	if lost := slices.Concat(undone, doubtful); len(lost) > 0 {
		c.unit.Log.Warnf("A hook changed these files for the plan %s, and this cache may lack its changes: %s; "+
			"if the apply needs them, add \"apply\" to the hook's commands", c.savedPlan, strings.Join(lost, ", "))
	}
	return nil
}

// neededAgain returns the variables that Terraform needs beside a saved plan: the ephemeral ones, which no plan holds,
// and those that open an encrypted one.
func (c *call) neededAgain() []string {
	names := c.module.EncryptionVariables()
	for _, variable := range c.module.Variables {
		if variable.Ephemeral || strings.Contains(c.env["TF_ENCRYPTION"], "var."+variable.Name) {
			names = append(names, variable.Name)
		}
	}
	return names
}

// withholdOverridden keeps from Terraform the inputs that flags overrode when a saved plan was made. Those flags are
// gone now, and OpenTofu refuses a variable that differs from the plan's.
func (c *call) withholdOverridden(record *plans.Record, except []string) {
	byFlags := namesSetBy(c.unit.Arguments().Of("plan"), c.dir)
	names := slices.AppendSeq(slices.Clone(c.options.Withhold), maps.Keys(byFlags))
	if record != nil {
		names = append(names, record.Overridden...)
	}
	for _, name := range names {
		if declared(c.module, name) == nil || slices.Contains(except, name) {
			continue
		}
		if _, isInput := c.inputs.env[variablePrefix+name]; isInput {
			c.withheld = append(c.withheld, variablePrefix+name)
		}
		delete(c.inputs.null, name)
		delete(c.inputs.inFile, name)
	}
}

// supply passes on, as inputs are, what the -var and -var-file of extra_arguments give these variables. A saved plan
// gets no such flag: old binaries refuse them, and new ones any other variable in them that differs from the plan's.
func (c *call) supply(names []string) error {
	if len(names) == 0 {
		return nil
	}
	settings := c.setBy(c.unit.Arguments().Of("apply").With(c.options.Given.Flags()...), names)
	automatic, supplied := namesSetBy(automaticFiles(c.dir), c.dir), map[string]string{}
	for _, name := range names {
		set, given := settings[name]
		if !given {
			continue
		}
		if automatic[name] && !namesSetBy(c.asRead(), c.dir)[name] {
			return fmt.Errorf("%s: the saved plan needs the variable %s again, and a variables file that Terraform loads "+
				"by itself would win over the value from extra_arguments; take it out of that file, or give apply a -var",
				c.unit.File, name)
		}
		delete(c.inputs.null, name)
		delete(c.inputs.inFile, name)
		switch {
		case set.inexact == nil:
			supplied[variablePrefix+name] = set.text
		case set.inexact.IsNull() && !c.isOpenTofu():
			// Terraform takes a null for no value, and refuses one at the apply that the plan lacked.
			c.withheld = append(c.withheld, variablePrefix+name)
		case !automatic[name]:
			c.inputs.inFile[name] = *set.inexact
		}
	}
	c.env = envlist.With(c.env, supplied)
	return nil
}

func (c *call) isOpenTofu() bool {
	version, _ := c.unit.Binary().Version(context.Background()) // The call fails without its binary.
	return version.IsOpenTofu
}

// exactText returns the text of a TF_VAR_ variable that Terraform reads as this value.
func exactText(value cty.Value, variable tfcode.Variable) string {
	if value.Type() == cty.String && !variable.ParsedAsHCL() {
		return value.AsString()
	}
	return string(hclwrite.TokensForValue(value).Bytes())
}

// hasBegun reports whether the apply of a saved plan may have acted, by what it printed. Before it acts, Terraform
// prints nothing but a note on the state's lock.
func hasBegun(stdout string) bool {
	for line := range strings.Lines(ansi.Strip(stdout)) {
		if line = strings.TrimSpace(line); line != "" && !strings.Contains(line, "ing state lock. ") {
			return true
		}
	}
	return false
}

// removeOlderPlan removes the plan at the -out of a command, and the unit's plans of that name in the other folders in
// which an apply would look for it.
func removeOlderPlan(u *load.Unit, typed tfargs.Command) (err error) {
	arguments := u.Arguments()
	file := arguments.PlanTarget(typed)
	name, _ := arguments.AsRead(typed).Value("out")
	var older []byte
	if info, statErr := os.Lstat(file); statErr == nil && info.Mode().IsRegular() {
		older, _ = fsread.File(file) // It only serves to recognise a copy.
		err = plans.Remove(file)
	}
	for _, dir := range []string{arguments.UnitDir, arguments.ShellDir} {
		other := util.Abs(dir, name)
		if !util.IsFile(other) {
			continue
		}
		text, _ := fsread.File(other) // As above.
		if len(text) > 0 && bytes.Equal(text, older) || IsMadeBy(u, other) || arguments.IsLastPlan(other) {
			err = errors.Join(err, plans.Remove(other))
		}
	}
	return err
}
