// Package moved keeps a unit from starting on an empty state, or on another unit's, after its folder or its module has
// moved or been copied. It then has a new run folder, and the former ones tell what it had.
package moved

import (
	"context"
	"errors"
	"fmt"

	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/unit/datadir"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
)

// Call is a command that is about to run in a unit's filled run folder.
type Call struct {
	Unit *load.Unit
	// Typed is the command as the user gave it, and Command as Terraform reads it.
	Typed, Command tfargs.Command
	Module         *tfcode.Module
	Env            map[string]string
	// RunDir is where Terraform runs, and DataDir its data folder.
	RunDir, DataDir string
}

// formers returns those of the unit's former run folders that the user has not dismissed, here or in a later one
// of them. Only a typed -reconfigure or migration does that, since a flag that every init gets says nothing of a move.
func (c Call) formers() ([]cache.Former, error) {
	if len(c.Unit.History().Formers()) == 0 || c.Unit.SkipsBackend() || c.Command.SkipsBackend() {
		return nil, nil
	}
	history := c.Unit.History()
	formers := datadir.Undismissed(c.DataDir, history.Formers())
	for _, former := range history.OwnDataDirs(history.Formers(), c.DataDir) {
		formers = datadir.Undismissed(former, formers)
	}
	if formers == nil || !c.startsAfresh() {
		return formers, nil
	}
	for _, left := range c.leftBehind(formers) {
		c.Unit.Log.Warnf("The unit starts afresh, as -reconfigure asks: %s", left)
	}
	return nil, c.Dismiss(false)
}

// Dismiss records that the unit's former run folders no longer count, and that their own lists are outdated.
func (c Call) Dismiss(hasMigrated bool) (err error) {
	history := c.Unit.History()
	if len(history.Formers()) == 0 {
		return nil
	}
	for _, former := range history.OwnDataDirs(history.Formers(), c.DataDir) {
		if former != c.DataDir {
			err = errors.Join(err, datadir.ForgetDismissed(former))
		}
	}
	return errors.Join(err, datadir.Dismiss(c.DataDir, history.Formers(), hasMigrated))
}

func (c Call) startsAfresh() bool { return c.Command.Name == "init" && c.Typed.Has("reconfigure") }

func (c Call) leftBehind(formers []cache.Former) []cache.LeftBehind {
	return c.Unit.History().InCache().LeftBehind(formers, datadir.Workspace(c.Env, c.DataDir))
}

// CheckLocalState refuses a call while the unit's local state lies in a former run folder, or is another unit's.
func (c Call) CheckLocalState(ctx context.Context) error {
	// The automatic init of any command sets a backend up, and that ends this check.
	if !c.Command.UsesBackend() && c.Module.Backend == nil || c.Command.Name == "state" && c.Command.Sub == "push" {
		return nil
	}
	if err := c.checkCopiedState(); err != nil {
		return err
	}
	if err := c.checkSharedKey(ctx); err != nil {
		return err
	}
	formers, err := c.formers()
	if formers == nil {
		return err
	}
	if recorded, err := backend.Recorded(c.DataDir); err != nil || recorded.Type != "" && recorded.Type != "local" {
		return err
	}
	for _, left := range c.leftBehind(formers) {
		if !left.HasSuccessor() && c.HasResources(ctx) {
			return nil
		}
		if left.IsOthers {
			c.Unit.Log.WarnOnce(c.RunDir, "The unit starts with no state: %s", left)
			continue
		}
		if err := datadir.CopySelection(c.formerDataDir(left.Former), c.DataDir); err != nil {
			return err
		}
		return steps.Final(fmt.Errorf("%s would start without its resources: %s\nto go on with that state, %s; "+
			"to start afresh, run `terragrunt init -reconfigure`", c.Unit.Dir, left, c.wayToKeep(left)))
	}
	return nil
}

// wayToKeep says how the user brings a state that was left behind to its own workspace.
func (c Call) wayToKeep(left cache.LeftBehind) string {
	switch {
	case c.Module.Backend == nil:
		return "move it to " + left.Target
	case left.Workspace != datadir.Workspace(c.Env, c.DataDir):
		return fmt.Sprintf("run `TF_WORKSPACE=%s terragrunt state push` with that file", left.Workspace)
	}
	return "run `terragrunt state push` with that file"
}

// formerDataDir returns the data folder that went with a former run folder.
func (c Call) formerDataDir(former cache.Former) string {
	return c.Unit.History().DataDir(former, c.DataDir)
}
