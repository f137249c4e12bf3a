package moved

import (
	"context"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/cloud/transfer"
	"github.com/terragrunt/terragrunt/internal/tf/tfstate"
	"github.com/terragrunt/terragrunt/internal/unit/datadir"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
)

// This file tells whether Terraform's migration, which copies the state of every workspace, would destroy one.

// wouldOverwrite reports whether a migration from a recorded backend is known to replace a state that has resources
// by another state, or by an earlier version of itself.
func (c Call) wouldOverwrite(ctx context.Context, recorded backend.Config) bool {
	used, _ := unitstate.UsedBackend(c.Unit, c.Typed, c.Module)
	// The other workspaces have a setting of their own.
	if !c.isElsewhere(recorded) && !c.isElsewhereIn("other", recorded) {
		return false
	}
	from, fromErr := unitstate.OpenRecordedBackend(c.Unit, recorded, c.Env)
	to, toErr := unitstate.OpenRecordedBackend(c.Unit, used, c.Env)
	if fromErr != nil || toErr != nil {
		return false
	}
	workspaces := []string{datadir.Workspace(c.Env, c.DataDir)}
	if states, canList := from.(transfer.States); canList {
		listed, _ := states.Workspaces(ctx) // What cannot be listed proves nothing.
		workspaces = append(workspaces, listed...)
	}
	return slices.ContainsFunc(slices.Compact(slices.Sorted(slices.Values(workspaces))), func(workspace string) bool {
		copied, err := from.Read(ctx, workspace)
		if err != nil {
			return false
		}
		replaced, err := to.Read(ctx, workspace)
		return err == nil && isLostTo(replaced, copied)
	})
}

// hasStrayState is wouldOverwrite for the states at Terraform's default paths in the run folder, which a first init
// moves into the backend.
func (c Call) hasStrayState(ctx context.Context) bool {
	return c.wouldOverwrite(ctx, backend.Config{Type: "local", Values: map[string]cty.Value{}})
}

// isLostTo reports whether a state has resources, and a history that the one which is to replace it lacks.
func isLostTo(replaced, copied []byte) bool {
	was, wasErr := suspect(tfstate.Parse(replaced))
	now, nowErr := suspect(tfstate.Parse(copied))
	if wasErr != nil || nowErr != nil || !was.HasResources || now.IsEmpty() {
		return false
	}
	return was.Version.Lineage != now.Version.Lineage ||
		was.Version.Serial > now.Version.Serial && !tfstate.IsCopy(replaced, copied)
}
