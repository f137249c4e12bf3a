package moved

import (
	"context"
	"fmt"

	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/unit/datadir"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
)

// CheckVariables refuses a unit that has moved, and whose state a variable such as TF_HTTP_ADDRESS names, if it was
// applied under its former path but never in the state that it has now. Terraform's record does not hold variables.
func (c Call) CheckVariables(ctx context.Context) error {
	if len(c.Unit.History().Formers()) == 0 || !c.Command.UsesBackend() || c.Command.Name == "state" {
		return nil
	}
	used, isKnown := unitstate.UsedBackend(c.Unit, c.Typed, c.Module)
	workspace := datadir.Workspace(c.Env, c.DataDir)
	location, isLocated := used.Location(workspace, c.RunDir, c.Env)
	isByVariable := len(backend.KindOf(used.Type).StateVariables(c.Env)) > 0
	if !isKnown || !isLocated || !isByVariable || datadir.WasApplied(c.DataDir, location) {
		return nil
	}
	formers, err := c.formers()
	movedFrom := ""
	for _, former := range formers {
		switch dataDir := c.formerDataDir(former); {
		case datadir.WasApplied(dataDir, location) && !former.IsOthers:
			return nil
		case datadir.HasAppliedBesides(dataDir, location) && !former.IsOthers && c.Origin(former.UnitDir) == Moved:
			movedFrom = former.UnitDir
		}
	}
	if movedFrom == "" || c.HasResources(ctx) {
		return err
	}
	return steps.Final(fmt.Errorf("%s may start without its resources: it has moved from %s, where it was applied in "+
		"another state than %s\nput its variables back, or move the state; once you have, or to start afresh, run "+
		"`terragrunt init -reconfigure`", c.Unit.Dir, movedFrom, location))
}
