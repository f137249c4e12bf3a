package move

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/cloud/transfer"
	"github.com/terragrunt/terragrunt/internal/stack/trial"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/unit/command"
)

// terraformStates are the states of a backend that only Terraform can reach. It runs in a folder that holds nothing but
// that backend.
type terraformStates struct {
	site   *trial.Site
	runner *command.Runner
	// only is the one workspace that there is for the unit, or "" if it can select any.
	only       string
	workspaces []string
}

func (p *Plan) throughTerraform(ctx context.Context, s *trial.Site) (transfer.States, error) {
	if s.Unit.Config.RemoteState == nil {
		return nil, fmt.Errorf("the %s state of %s changes with its path, and it has no remote_state; %s",
			s.Backend.Type, p.name(s.Dir), byHand)
	}
	dir, err := os.MkdirTemp("", "terragrunt-mv-")
	if err != nil {
		return nil, err
	}
	p.cleanUps = append(p.cleanUps, func() error { return os.RemoveAll(dir) })
	bare := s.Unit.OnlyBackend(dir, "")
	bare.Log, bare.BaseEnv = p.tree.Log.For(s.Dir), maps.Clone(bare.BaseEnv)
	delete(bare.BaseEnv, workspaceVariable)
	delete(bare.BaseEnv, "TF_DATA_DIR")
	bare.Env = bare.BaseEnv
	// The module's own block may have had some of the settings.
	bare.Config.RemoteState.Config = s.Backend.Values
	states := &terraformStates{site: s, only: bare.Arguments().Env("init", "state", "workspace")[workspaceVariable]}
	if backend.KindOf(s.Backend.Type).OneWorkspace {
		states.only = backend.DefaultWorkspace
	}
	states.runner, err = p.starter(ctx, bare)
	return states, err
}

func (t *terraformStates) run(ctx context.Context, words ...string) (string, error) {
	var printed bytes.Buffer
	result, err := t.runner.Execute(ctx, tfargs.Parse(words), command.Options{Capture: &printed})
	if err == nil && result.Ignored != nil {
		err = fmt.Errorf("%s: `%s` has failed", t.site.Dir, strings.Join(words, " "))
	}
	return printed.String(), err
}

func (t *terraformStates) Workspaces(ctx context.Context) ([]string, error) {
	if t.only != "" {
		t.workspaces = []string{t.only}
		return t.workspaces, nil
	}
	printed, err := t.run(ctx, "workspace", "list")
	t.workspaces = slices.DeleteFunc(strings.Fields(printed), func(word string) bool { return word == "*" })
	return t.workspaces, err
}

func (t *terraformStates) State(workspace string, _ transfer.Holder) transfer.State {
	return terraformState{t, workspace}
}

// terraformState has no lock of ours: Terraform takes it for each command. The original stays, so a change that is made
// meanwhile is not lost.
type terraformState struct {
	*terraformStates
	workspace string
}

func (s terraformState) String() string {
	return cmp.Or(s.site.Location(s.workspace),
		fmt.Sprintf("the %s state of %s in the workspace %s", s.site.Backend.Type, s.site.Dir, s.workspace))
}

func (s terraformState) Read(ctx context.Context) ([]byte, bool, error) {
	if !slices.Contains(s.workspaces, s.workspace) {
		return nil, false, nil
	}
	if err := s.enter(ctx); err != nil {
		return nil, false, err
	}
	content, err := s.runner.PullState(ctx)
	return content, content != nil, err
}

func (s terraformState) Create(ctx context.Context, content []byte) error {
	if err := s.enter(ctx); err != nil {
		return err
	}
	return s.runner.PushState(ctx, content)
}

// enter selects the workspace, which it makes if need be.
func (s terraformState) enter(ctx context.Context) (err error) {
	switch {
	case s.only == s.workspace:
	case s.only != "":
		err = fmt.Errorf("%s has only the workspace %s, and no place for the state of %s", s.site.Dir, s.only, s.workspace)
	case slices.Contains(s.workspaces, s.workspace):
		_, err = s.run(ctx, "workspace", "select", s.workspace)
	default:
		if _, err = s.run(ctx, "workspace", "new", s.workspace); err == nil {
			s.workspaces = append(s.workspaces, s.workspace)
		}
	}
	return err
}

func (terraformState) IsLocked(context.Context) (bool, error)   { return false, nil }
func (terraformState) Lock(context.Context) error               { return nil }
func (terraformState) Unlock(context.Context) error             { return nil }
func (terraformState) Remove(context.Context) error             { return transfer.ErrStays }
func (terraformState) HandOver(context.Context, transfer.State) {}
