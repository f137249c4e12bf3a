package command

import (
	"context"
	"errors"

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
// to leave a backend, or a wrapper may have chosen.
func (c *call) keepingWorkspace(init func() error) error {
	before, hadBackend := datadir.Selected(c.dataDir), datadir.HasBackend(c.dataDir)
	err := init()
	if before == "default" || datadir.Selected(c.dataDir) != "default" {
		return err
	}
	if hadBackend && c.typed.AllowsMove() || c.unit.Binary().MayBeWrapper() {
		c.unit.Log.Warnf("This init has changed the selected workspace from %s to default", before)
		return err
	}
	if c.env["TF_WORKSPACE"] == "" {
		c.unit.Log.Warnf("The backend has no state in the workspace %s, which stays selected", before)
	}
	return errors.Join(err, datadir.Select(c.dataDir, before))
}
