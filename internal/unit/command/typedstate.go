package command

import (
	"errors"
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
	usual, _ := configured.Location("", c.dir, c.env) // Partial settings name no state.
	used, hasUsed := recorded.Location("", c.dir, c.env)
	if hasUsed {
		if err := c.outdateOtherChoices(used); err != nil {
			return err
		}
	}
	if !known || !hasUsed || used == usual {
		if !datadir.HasTypedState(c.dataDir) {
			return nil
		}
		// An empty note keeps that of a former data folder from being inherited.
		used = ""
	}
	return datadir.NoteTypedState(c.dataDir, used)
}

// outdateOtherChoices follows an init that has chosen a state. The unit's caches for other sources must not go on in
// one that was typed earlier, so they lose its settings.
func (c *call) outdateOtherChoices(chosen string) (err error) {
	history := c.unit.History()
	for _, other := range history.OwnDataDirs(history.Formers(), c.dataDir) {
		if typed := datadir.TypedState(other); other != c.dataDir && typed != "" && typed != chosen {
			err = errors.Join(err, datadir.ForgetBackend(other))
		}
	}
	return err
}

// checkTypedState refuses an automatic init that would return to the configured state, for want of the typed settings.
func (c *call) checkTypedState() error {
	typed := datadir.TypedState(c.dataDir)
	if typed == "" || c.unit.SkipsBackend() || datadir.HasBackend(c.dataDir) {
		return nil
	}
	return steps.Final(fmt.Errorf("%s was initialised for %s by a -backend-config that has gone with its cache, or "+
		"that an init under another source has replaced; run `terragrunt init` with the one that you want, or without "+
		"any to use the state that the configuration names",
		c.unit.Dir, typed))
}
