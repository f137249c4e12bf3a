package command

import (
	"errors"
	"fmt"

	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/unit/datadir"
	"github.com/terragrunt/terragrunt/internal/unit/initrecord"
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
	usual, _ := configured.Location("", c.dir, c.env) // Partial settings name no state.
	used, hasUsed := recorded.Location("", c.dir, c.env)
	if !known || !hasUsed || used == usual {
		if !datadir.HasTypedState(c.dataDir) {
			return nil
		}
		// An empty note keeps that of a former data folder from being inherited.
		used = ""
	}
	return datadir.NoteTypedState(c.dataDir, used)
}

// choosesState reports whether the user has typed what may give an init another state than the last one had.
func (c *call) choosesState() bool { return c.typed.Has("backend-config") || c.typed.AllowsMove() }

// outdateOtherChoices follows an init that has chosen a state. A cache for another source that has only inherited an
// earlier choice must not go on with that.
func (c *call) outdateOtherChoices() (err error) {
	history, chosen := c.unit.History(), c.recordedLocation(c.dataDir)
	isFromShell := tfargs.FromEnv(c.unit.BaseEnv, "init").Has("backend-config")
	for _, other := range history.OwnDataDirs(history.Formers(), c.dataDir) {
		record := initrecord.Read(other)
		if other == c.dataDir || !record.Inherited || datadir.TypedState(other) == "" && !isFromShell {
			continue
		}
		record.LaterState = ""
		if inherited := c.recordedLocation(other); inherited != "" && inherited != chosen {
			record.LaterState = chosen
		}
		err = errors.Join(err, record.Write(other))
	}
	return err
}

// recordedLocation returns the state that a data folder was last initialised for, or "".
func (c *call) recordedLocation(dataDir string) string {
	recorded, _ := backend.Recorded(dataDir) // One that cannot be read has no location.
	if location, isLocated := recorded.Location("", c.dir, c.env); isLocated {
		return location
	}
	return ""
}

// checkLaterChoice refuses a call in a cache that outdateOtherChoices has marked.
func (c *call) checkLaterChoice(record initrecord.Record) error {
	if record.LaterState == "" || !c.UsesBackend() || c.unit.SkipsBackend() {
		return nil
	}
	return steps.Final(fmt.Errorf("%s has the state %s under this source, but you have since chosen %s under another; "+
		"run `terragrunt init -reconfigure` with this source and the -backend-config that you want",
		c.unit.Dir, c.recordedLocation(c.dataDir), record.LaterState))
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
