package command

import (
	"fmt"

	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/unit/datadir"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
)

// A -backend-config that the user types for one init may lead to another state than the configuration names. Only
// Terraform's record of the backend has those settings, and that goes with the cache. A note of the state stays.

// noteTypedState follows an init that has set the backend up.
func (c *call) noteTypedState() error {
	if !c.typed.Has("backend-config") && datadir.TypedState(c.dataDir) == "" {
		return nil
	}
	recorded, err := backend.Recorded(c.dataDir)
	if err != nil {
		return err
	}
	configured, known := unitstate.EffectiveBackend(c.unit.Unit, c.module)
	usual, hasUsual := configured.Location("", c.dir, c.env)
	used, hasUsed := recorded.Location("", c.dir, c.env)
	if !known || !hasUsual || !hasUsed || used == usual {
		if !datadir.HasTypedState(c.dataDir) {
			return nil
		}
		// An empty note keeps that of a former data folder from being inherited.
		used = ""
	}
	return datadir.NoteTypedState(c.dataDir, used)
}

// checkTypedState refuses an automatic init that would return to the configured state, for want of the typed settings.
func (c *call) checkTypedState() error {
	typed := datadir.TypedState(c.dataDir)
	if typed == "" || c.unit.SkipsBackend() || datadir.HasBackend(c.dataDir) {
		return nil
	}
	return steps.Final(fmt.Errorf("%s was initialised for %s by a -backend-config that has gone with its cache; "+
		"run `terragrunt init` with that again, or without it to use the state that the configuration names",
		c.unit.Dir, typed))
}
