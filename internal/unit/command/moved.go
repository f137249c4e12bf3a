package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/base/fswrite"
	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/unit/initrecord"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/util"
)

// A unit gets a new cache folder when its own folder or its module moves. This file keeps it from starting on an empty
// state there.

// backendRecordFile is Terraform's record of the backend, in the data folder.
const backendRecordFile = "terraform.tfstate"

// formers returns those of the unit's former run folders that the user has not dismissed, here or in a later one
// of them. Only a typed -reconfigure or migration does that, since a flag that every init gets says nothing of a move.
func (c *call) formers() ([]cache.Former, error) {
	if len(c.unit.Formers()) == 0 || c.unit.SkipsBackend() || c.asRead().SkipsBackend() {
		return nil, nil
	}
	formers := Undismissed(c.unit.Formers(), c.dataDir)
	for _, former := range c.unit.Formers() {
		if !former.IsOthers {
			formers = Undismissed(formers, c.formerDataDir(former))
		}
	}
	if formers == nil || !c.startsAfresh() {
		return formers, nil
	}
	for _, left := range c.leftBehind(formers) {
		c.unit.Log.Warnf("The unit starts afresh, as -reconfigure asks: %s", left)
	}
	return nil, c.dismissFormers(false)
}

// migratedMark is a line in the list of dismissed folders. It says that the unit has taken its state from them.
const migratedMark = "#migrated"

// dismissFormers records that the unit's former run folders no longer count, and that their own lists are outdated.
func (c *call) dismissFormers(hasMigrated bool) error {
	var lines []string
	var err error
	for _, former := range c.unit.Formers() {
		lines = append(lines, util.Rel(c.dataDir, former.Run))
		if then := c.formerDataDir(former); !former.IsOthers && then != c.dataDir {
			err = errors.Join(err, fswrite.RemoveIfExists(filepath.Join(then, cache.DismissedName)))
		}
	}
	if lines == nil {
		return nil
	} else if hasMigrated {
		lines = append(lines, migratedMark)
	}
	list := []byte(strings.Join(lines, "\n") + "\n")
	return errors.Join(err, util.WriteFile(filepath.Join(c.dataDir, cache.DismissedName), list, 0o644))
}

func dismissedIn(dataDir string) []string {
	list, _ := fsread.File(filepath.Join(dataDir, cache.DismissedName)) // Most folders have none.
	return strings.Split(string(list), "\n")
}

// HasMigrated reports whether the state of a run folder has since been migrated to that of another data folder.
func HasMigrated(runDir, dataDir string) bool {
	list := dismissedIn(dataDir)
	return slices.Contains(list, migratedMark) && slices.Contains(list, util.Rel(dataDir, runDir))
}

func (c *call) startsAfresh() bool { return c.Name == "init" && c.typed.Has("reconfigure") }

func (c *call) leftBehind(formers []cache.Former) []cache.LeftBehind {
	return c.unit.InCache().LeftBehind(formers, load.Workspace(c.env, c.dataDir))
}

// Undismissed returns those of a unit's former run folders that the user has not dismissed for a data folder.
func Undismissed(formers []cache.Former, dataDir string) (rest []cache.Former) {
	list := dismissedIn(dataDir)
	for _, former := range formers {
		if !slices.Contains(list, util.Rel(dataDir, former.Run)) {
			rest = append(rest, former)
		}
	}
	return rest
}

// checkCopiedState refuses a call in a copy of a unit whose state lies in its own folder, and so was copied along.
func (c *call) checkCopiedState() error {
	if c.startsAfresh() {
		return nil
	}
	var statePaths []string
	for _, path := range c.unit.StatePaths() {
		statePaths = append(statePaths, util.Rel(c.unit.Dir, util.Abs(c.unit.Dir, path)))
	}
	for _, original := range c.originals() {
		if file := cache.CopiedState(c.unit.Dir, original, statePaths); file != "" {
			return steps.Final(fmt.Errorf("%s is a copy of the state of %s, so the two units would fight over its resources; "+
				"delete it to start empty, or run `terragrunt init -reconfigure` to go on with it", file, original))
		}
	}
	return nil
}

// originals returns the units of which this one is a copy that has not been initialised since.
func (c *call) originals() []string {
	var dirs []string
	if !c.runner.Dir.InCache {
		record := initrecord.Read(c.dataDir)
		if _, isCopy := c.initialisedFor(record); isCopy {
			dirs = append(dirs, record.UnitDir)
		}
	}
	for _, former := range c.unit.Formers() {
		if former.IsOthers && initrecord.Read(c.dataDir).UnitDir == "" {
			dirs = append(dirs, former.UnitDir)
		}
	}
	return dirs
}

// checkLocalState refuses a call while the unit's local state lies in a former run folder, or is another unit's.
func (c *call) checkLocalState(ctx context.Context) error {
	// The automatic init of any command sets a backend up, and that ends this check.
	if !c.UsesBackend() && c.module.Backend == nil || c.Name == "state" && c.Sub == "push" {
		return nil
	}
	if err := c.checkCopiedState(); err != nil {
		return err
	}
	formers, err := c.formers()
	if formers == nil {
		return err
	}
	if recorded, err := backend.Recorded(c.dataDir); err != nil || recorded.Type != "" && recorded.Type != "local" {
		return err
	}
	for _, left := range c.leftBehind(formers) {
		if !util.IsFile(left.Target) && c.hasResources(ctx) {
			return nil
		}
		if left.IsOthers {
			c.unit.Log.WarnOnce(c.dir, "The unit starts with no state: %s", left)
			continue
		}
		if err := c.inherit(c.formerDataDir(left.Former), load.SelectionFile); err != nil {
			return err
		}
		goOn := "move it to " + left.Target
		if c.module.Backend != nil {
			goOn = "run `terragrunt state push` with that file"
		}
		return steps.Final(fmt.Errorf("%s would start without its resources: %s\nto go on with that state, %s; "+
			"to start afresh, run `terragrunt init -reconfigure`", c.unit.Dir, left, goOn))
	}
	return nil
}

// formerDataDir returns the data folder that went with a former run folder.
func (c *call) formerDataDir(former cache.Former) string {
	return c.unit.FormerDataDir(former, c.dataDir)
}

// initialisedFor tells whether the data folder was last initialised for another path at which there still is a unit,
// and whether this unit is known to be a copy of that one, which then has such a data folder too.
func (c *call) initialisedFor(record initrecord.Record) (isOthers, isCopy bool) {
	if record.UnitDir == "" || record.UnitDir == c.unit.Dir {
		return false, false
	}
	other, otherErr := os.Stat(record.UnitDir)
	own, ownErr := os.Stat(c.unit.Dir)
	isOthers = otherErr == nil && ownErr == nil && util.IsFile(filepath.Join(record.UnitDir, filepath.Base(c.unit.File)))
	return isOthers, isOthers && !os.SameFile(other, own) && util.Within(c.unit.Dir, c.dataDir) &&
		util.IsDir(filepath.Join(record.UnitDir, util.Rel(c.unit.Dir, c.dataDir)))
}
