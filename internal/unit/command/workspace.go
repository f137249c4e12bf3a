package command

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/unit/datadir"
)

// This file keeps an init from changing the workspace that the user has selected.

// inherit takes over what the unit's former data folder has. The local state is checked again if that brings another
// workspace.
func (c *call) inherit(ctx context.Context) error {
	before := datadir.Selected(c.dataDir)
	if err := c.moved().Inherit(ctx); err != nil || datadir.Selected(c.dataDir) == before {
		return err
	}
	return c.moved().CheckLocalState(ctx)
}

// keepingWorkspace runs an init. Where the backend has no workspace but default, Terraform selects that without a word,
// and the next apply would change default's resources. So the selection is put back, unless the user has asked the init
// to leave a backend, or a wrapper has chosen.
func (c *call) keepingWorkspace(ctx context.Context, init func() error) error {
	before, hadBackend := datadir.Selected(c.dataDir), datadir.HasBackend(c.dataDir)
	err := init()
	if before == "default" || datadir.Selected(c.dataDir) != "default" {
		return err
	}
	if hadBackend && c.typed.AllowsMove() || c.unit.Binary().MayBeWrapper() && c.hasWorkspace(ctx, before) {
		c.unit.Log.Warnf("This init has changed the selected workspace from %s to default", before)
		return err
	}
	if c.env["TF_WORKSPACE"] == "" {
		c.unit.Log.Warnf("The backend has no state in the workspace %s, which stays selected", before)
	}
	return errors.Join(err, datadir.Select(c.dataDir, before))
}

// hasWorkspace reports whether the backend that the call has set up is known to have a workspace.
func (c *call) hasWorkspace(ctx context.Context, name string) bool {
	var printed bytes.Buffer
	list, err := c.runner.newCall(tfargs.Parse([]string{"workspace", "list"}), Options{Capture: &printed})
	if err == nil {
		list.env, list.dataDir = c.env, c.dataDir
		_, err = list.terraform(ctx, list.output())
	}
	return err == nil && slices.Contains(strings.Fields(printed.String()), name)
}
