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

// This file carries the backend's records and the selected workspace from a unit's former data folder to its new one.

// inheritBackend gives a data folder that has no backend yet the record of a former one, if the unit may have left its
// state there. Init then stops as for any other change of the state's location, and can migrate the state. The
// selected workspace comes along. If no record takes it along, or former folders differ in it, the user has to choose.
// The caller holds the setup lock.
func (c *call) inheritBackend(ctx context.Context) error {
	if own := filepath.Join(c.dataDir, backendRecordFile); util.IsFile(own) {
		left := c.leftState(ctx)
		if left == "" {
			return nil
		}
		return errors.Join(os.Remove(own), c.inheritRecords(left))
	}
	formers, err := c.formers()
	if err != nil {
		return err
	}
	selected := c.formerSelections(formers)
	if len(selected) < 2 {
		if err := c.inheritFrom(ctx, formers); err != nil {
			return err
		}
	}
	isDefault := func(workspace string) bool { return workspace == "default" }
	if selected = slices.DeleteFunc(selected, isDefault); len(selected) == 0 || c.hasSelection() {
		return nil
	}
	return steps.Final(fmt.Errorf("%s had the workspace %s selected under an earlier path or source; "+
		"say which one it uses now with `terragrunt run -- workspace select NAME`", c.unit.Dir,
		strings.Join(selected, " or ")))
}

func (c *call) selectsWorkspace() bool {
	return c.Name == "workspace" && (c.Sub == "select" || c.Sub == "new")
}

func (c *call) hasSelection() bool { return util.IsFile(filepath.Join(c.dataDir, load.SelectionFile)) }

// formerSelections returns the workspaces that are selected in the unit's former data folders, each once. It returns
// none if something else settles the workspace, or if the unit has been in use in its present folder.
func (c *call) formerSelections(formers []cache.Former) []string {
	var selected []string
	for _, former := range formers {
		if dataDir := c.formerDataDir(former); !former.IsOthers && util.IsFile(filepath.Join(dataDir, load.SelectionFile)) {
			selected = append(selected, load.Workspace(nil, dataDir))
		}
	}
	selects := c.selectsWorkspace() || len(c.unit.WorkspaceHooks()) > 0
	if selected == nil || selects || c.hasSelection() || c.env["TF_WORKSPACE"] != "" || len(c.runner.Dir.Homes) > 0 ||
		initrecord.Read(c.dataDir).UnitDir != "" || c.unit.InCache().HasLocalState() {
		return nil
	}
	slices.Sort(selected)
	return slices.Compact(selected)
}

// inheritFrom is the part of inheritBackend that copies.
func (c *call) inheritFrom(ctx context.Context, formers []cache.Former) error {
	settings, err := c.unit.BackendConfig()
	if err != nil {
		return err
	}
	moved := ""
	for _, former := range formers {
		dataDir := c.formerDataDir(former)
		if !former.IsOthers && load.TypedState(dataDir) != "" && !c.typed.Has("backend-config") &&
			!util.IsFile(filepath.Join(c.dataDir, cache.TypedStateName)) {
			return errors.Join(c.inherit(dataDir, load.SelectionFile), c.inheritRecords(dataDir))
		}
		recorded, err := backend.Recorded(dataDir)
		if err != nil || former.IsOthers || recorded.Type == "" || recorded.IsInRunFolder() {
			continue
		}
		if settings != nil {
			last := initrecord.Read(dataDir)
			change, err := backend.Compare(*settings, dataDir, last.Passed)
			// The user's own -backend-config may name the key.
			if err == nil && change.Kind != backend.Location && (last.Overrides == "" || !c.isElsewhere(recorded)) {
				return c.inherit(dataDir, load.SelectionFile)
			}
		}
		if moved == "" && !c.isKnownEmpty(ctx, recorded, dataDir) {
			moved = dataDir
		}
	}
	if moved == "" {
		return nil
	}
	if err := c.inherit(moved, load.SelectionFile); err != nil || c.hasResources(ctx) && !c.isOthersState(ctx, formers) {
		return err
	}
	return c.inheritRecords(moved)
}

// inheritRecords copies what a former data folder has recorded of its backend.
func (c *call) inheritRecords(dataDir string) error {
	return errors.Join(initrecord.Read(dataDir).OfBackend().Write(c.dataDir), c.inherit(dataDir, backendRecordFile),
		c.inherit(dataDir, cache.TypedStateName))
}

// MoveRecords takes the selected workspace from one data folder to that of the same unit at its new path, unitDir. The
// two may be one. The records of the backend go along, unless the state has moved: then they are dropped.
func MoveRecords(from, to, unitDir string, stateHasMoved bool) error {
	names, last := []string{load.SelectionFile, cache.TypedStateName, backendRecordFile}, initrecord.Read(from)
	hasBackend := util.IsFile(filepath.Join(from, backendRecordFile))
	if last.UnitDir == unitDir {
		// The unit has run at its new path since.
		return nil
	}
	if stateHasMoved {
		names = names[:1]
	} else if hasBackend && last.UnitDir != "" && (from == to || !util.IsFile(filepath.Join(to, backendRecordFile))) {
		last.UnitDir = unitDir
		if err := last.OfBackend().Write(to); err != nil {
			return err
		}
	}
	for _, name := range names {
		if err := copyIfMissing(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
			return err
		}
	}
	var outdated []string
	if from != to {
		outdated = append(outdated, load.SelectionFile, cache.TypedStateName)
	}
	if from != to || stateHasMoved {
		outdated = append(outdated, backendRecordFile, initrecord.FileName)
	}
	for _, name := range outdated {
		if err := fswrite.RemoveIfExists(filepath.Join(from, name)); err != nil {
			return err
		}
	}
	return nil
}

// inherit copies a file of a former data folder, if that has it and the present one does not.
func (c *call) inherit(dataDir, name string) error {
	return copyIfMissing(filepath.Join(dataDir, name), filepath.Join(c.dataDir, name))
}

func copyIfMissing(from, to string) error {
	if !util.IsFile(from) || util.IsFile(to) {
		return nil
	}
	content, err := fsread.File(from)
	if err != nil {
		return err
	}
	return util.WriteFile(to, content, 0o600)
}
