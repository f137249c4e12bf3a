package load

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/config"
	"github.com/terragrunt/terragrunt/internal/base/digest"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/unit/datadir"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/util"
)

// This file decides which commands need the outputs of a unit's dependencies.

// loadForCommand is Load, without the outputs that the command can do without.
func (u *Unit) loadForCommand(ctx context.Context) error {
	switch command := u.Purpose.Command; {
	case u.Session.Settings.NoDependencyOutputs && u.Purpose.Outputs == eval.MockOutputs:
		return u.loadWithoutOutputs()
	case u.Purpose.Outputs != eval.FetchOutputs || u.Session.Settings.InputsDebug:
		return u.Load()
	case command == "state" || command == "output" || command == "force-unlock" || command == "show":
		return u.loadForState()
	case len(u.Config.Dependency) > 0 && u.reachesNoBackend():
		if u.loadAfresh(ctx, eval.MockOutputs) == nil && !u.NeedsOutputs(command) && !u.wouldKeepMocks() {
			return nil
		}
		return u.loadAfresh(ctx, eval.FetchOutputs)
	}
	return u.Load()
}

// loadWithoutOutputs loads the unit under --no-dependency-outputs, where only its inputs can do without a value.
func (u *Unit) loadWithoutOutputs() error {
	if err := u.Load(); err != nil {
		return err
	}
	const deciding = eval.Role | eval.Binary | eval.SkipAndProtect | eval.Exclude
	switch {
	case u.NeedsOutputs(u.Purpose.Command) || !u.Knows(deciding):
		var places []string
		for _, unknown := range u.Unknowns(eval.All &^ eval.Inputs) {
			places = append(places, fmt.Sprintf("%s (%s:%d)", unknown.Attribute, unknown.Range.Filename,
				unknown.Range.Start.Line))
		}
		return fmt.Errorf("%s: --no-dependency-outputs can leave out only inputs, and these need outputs too: %s; "+
			"leave out the flag, or give mock_outputs that %s may use", u.File, strings.Join(places, ", "), u.Purpose.Command)
	case u.wouldKeepMocks():
		return fmt.Errorf("%s: under --no-dependency-outputs a mock might go into a generated file that no later "+
			"command rewrites; leave out the flag, or change its if_exists", u.File)
	}
	return nil
}

// OutputsWithheld reports whether --no-dependency-outputs has kept outputs from a loaded unit that uses them.
func (u *Unit) OutputsWithheld() bool {
	return u.Session.Settings.NoDependencyOutputs && (u.UsesMocks() || !u.Knows(eval.All))
}

// wouldKeepMocks reports whether a mock may go into a generated file that no later command rewrites.
func (u *Unit) wouldKeepMocks() bool {
	return u.UsesMocks() && slices.ContainsFunc(u.Config.Generate, func(block config.Generate) bool {
		isKept := block.IfExists == "skip" || block.IfExists == "overwrite_terragrunt_or_skip" && block.DisableSignature
		if block.Disable || !isKept {
			return false
		}
		place, err := u.Locate()
		return err != nil || !place.InCache || !util.Within(place.Root, util.Abs(place.Run, block.Path))
	})
}

// UsesMocks reports whether the configuration has been given a mock output.
func (u *Unit) UsesMocks() bool {
	return slices.ContainsFunc(u.Resolved(), func(dependency eval.Resolved) bool { return dependency.Mocked })
}

// OutputDigests returns a digest of the outputs of each dependency that has been read, and of those with a mock in
// them.
func (u *Unit) OutputDigests() (all, mocked digest.Named) {
	all, mocked = digest.Named{}, digest.Named{}
	for _, dependency := range u.Resolved() {
		if dependency.Outputs.IsNull() {
			continue
		}
		all[dependency.Name] = plans.Digest(dependency.Outputs)
		if dependency.Mocked {
			mocked[dependency.Name] = all[dependency.Name]
		}
	}
	return all, mocked
}

func (u *Unit) loadAfresh(ctx context.Context, policy eval.OutputPolicy) error {
	u.Purpose.Outputs, u.place = policy, nil
	u.Evaluation = u.Session.Loader.Open(u.request(ctx, 0))
	return u.Load()
}

// reachesNoBackend reports whether the command is an init that leaves the backend alone, or one that follows such an
// init and has no use for a backend.
func (u *Unit) reachesNoBackend() bool {
	typed := tfargs.Parse(u.Purpose.Args)
	if typed.Name != "init" && typed.UsesBackend() || u.Evaluate(eval.Early|PlaceParts) != nil {
		return false
	}
	init := u.Arguments().Of("init")
	if typed.Name == "init" {
		init, _ = u.Arguments().Compose(typed)
	}
	if u.SkipsBackend() || init.WithEnv(u.Arguments().Env("init")).SkipsBackend() {
		return true
	}
	dataDir := u.initialisedDataDir()
	return typed.Name == "validate" && u.Config.RemoteState != nil && dataDir != "" &&
		!datadir.HasBackend(dataDir)
}

// initialisedDataDir returns the command's data folder if that exists, and otherwise "".
func (u *Unit) initialisedDataDir() string {
	if !u.Knows(eval.Source | eval.DownloadDir) {
		return ""
	}
	if _, err := u.Locate(); err != nil || !util.IsDir(u.Arguments().DataDir(u.Purpose.Command)) {
		return ""
	}
	return u.Arguments().DataDir(u.Purpose.Command)
}

// loadForState loads the unit for a command that works on its state alone. Inputs play no part in that, but hooks get
// them, and generated files may hold them.
func (u *Unit) loadForState() error {
	if err := u.Evaluate(eval.All); err != nil || u.Knows(eval.All) {
		return err
	}
	command := u.Purpose.Command
	if !u.HasHooks(command, "init") && !u.NeedsOutputs(command) {
		u.skipsOutputs = true
		return nil
	}
	unloaded := u.Config
	err := u.Load()
	if _, absent := errors.AsType[*eval.NoOutputsError](err); !absent {
		return err
	}
	// A file that cannot be generated is left out, as long as it cannot be what says where the state is.
	u.Config, u.skipsOutputs = unloaded, true
	if u.needsOutputsBut(eval.Generate, command) ||
		!u.Knows(eval.Generate) && u.Config.RemoteState == nil && u.initialisedDataDir() == "" {
		return err
	}
	u.Config.Generate = slices.DeleteFunc(slices.Clone(u.Config.Generate), func(block config.Generate) bool {
		isThis := func(unknown eval.Unknown) bool { return unknown.Label == block.Name || unknown.Label == "" }
		return slices.ContainsFunc(u.Unknowns(eval.Generate), isThis)
	})
	return nil
}

// SkipsInputs reports whether some inputs are unknown only because the command was thought not to need them.
func (u *Unit) SkipsInputs() bool { return u.skipsOutputs && !u.Knows(eval.Inputs) }

// NeedsOutputs reports whether filling the run folder and running these commands there takes unknown values, other than
// inputs.
func (u *Unit) NeedsOutputs(commands ...string) bool { return u.needsOutputsBut(0, commands...) }

func (u *Unit) needsOutputsBut(excepted eval.Parts, commands ...string) bool {
	inBlock := func(unknown eval.Unknown) bool { return unknown.Block == "terraform" }
	commands = append([]string{steps.ReadConfig, steps.Fetch, "init"}, commands...)
	return !u.Knows((eval.Source|eval.Generate|eval.RemoteState|eval.DownloadDir|eval.RoleSession)&^excepted) ||
		u.ArgumentsNeedOutputs(commands...) || u.HooksNeedOutputs(commands...) ||
		slices.ContainsFunc(u.Unknowns(eval.Terraform), inBlock)
}

// ArgumentsNeedOutputs reports whether an extra_arguments block that is, or may be, for one of these commands has an
// unknown attribute.
func (u *Unit) ArgumentsNeedOutputs(commands ...string) bool {
	var names []string
	for _, command := range commands {
		for _, block := range u.Arguments().For(command) {
			names = append(names, block.Name)
		}
	}
	return slices.ContainsFunc(u.Unknowns(eval.Terraform), func(unknown eval.Unknown) bool {
		return unknown.Block == "extra_arguments" && (unknown.Attribute == "commands" ||
			slices.Contains(names, unknown.Label))
	})
}

// HooksNeedOutputs reports whether a hook that is, or may be, for one of these commands has an unknown attribute.
func (u *Unit) HooksNeedOutputs(commands ...string) bool {
	if u.Session.Settings.NoHooks {
		return false
	}
	var names []string
	for _, command := range commands {
		names = append(names, steps.HooksOf(u.Terraform(), command).Names()...)
	}
	return slices.ContainsFunc(u.Unknowns(eval.Terraform), func(unknown eval.Unknown) bool {
		inHook := unknown.Block != "extra_arguments" && unknown.Block != "terraform"
		return inHook && (unknown.Attribute == "commands" || slices.Contains(names, unknown.Label))
	})
}

// SkipsBackend reports whether disable_init keeps every init of the unit from its backend.
func (u *Unit) SkipsBackend() bool {
	state := u.Config.RemoteState
	return u.Session.Settings.Legacy.DisableInitSkipsBackend && state != nil && state.DisableInit
}
