// Package run runs a Terraform command over a queue of units, with what a run adds to the command, such as saved plans
// and reports. A command on one unit is a queue of one.
package run

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/secret"
	"github.com/terragrunt/terragrunt/internal/base/telemetry"
	"github.com/terragrunt/terragrunt/internal/run/changeset"
	"github.com/terragrunt/terragrunt/internal/stack/changes"
	"github.com/terragrunt/terragrunt/internal/stack/discovery"
	"github.com/terragrunt/terragrunt/internal/stack/generate"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/ui/log"
	"github.com/terragrunt/terragrunt/internal/ui/prompt"
	"github.com/terragrunt/terragrunt/internal/unit"
	"github.com/terragrunt/terragrunt/internal/unit/load"
)

// Session is what the command and the library do their work in. Close it when that is over.
type Session struct {
	*unit.Session
	// WorkingDir is the absolute folder whose units are meant.
	WorkingDir string

	ranges []*changes.Ranges
}

// NewSession returns a session that has read nothing yet.
func NewSession(process load.Process, settings load.Settings, workingDir string) *Session {
	return &Session{Session: unit.NewSession(process, settings), WorkingDir: workingDir}
}

// Close removes the session's temporary files.
func (s *Session) Close() error {
	var err error
	for _, ranges := range s.ranges {
		err = errors.Join(err, ranges.Close())
	}
	return errors.Join(err, s.Session.Close())
}

// Tree returns a tree of the working folder that has looked at nothing yet.
func (s *Session) Tree(purpose load.Purpose) *tree.Tree {
	settings := s.Settings
	walker := discovery.Walker{
		ConfigName: settings.ConfigName, DataDir: s.Env["TF_DATA_DIR"], DownloadDir: settings.Source.DownloadDir,
		FollowLinks: settings.FollowLinks,
	}
	sources := generate.Sources{
		Evaluator: s, Walker: walker, Fetcher: &s.Fetcher, Access: s.Access(), SourceMap: settings.Source.Map, Log: s.Log,
	}
	setup := tree.Setup{Sources: sources, Legacy: settings.Legacy, Copies: &s.Copies, Env: s.Env, Asker: s.Asker}
	units := tree.New(setup, s.WorkingDir, purpose)
	ranges := changes.New(units)
	units.Ranges, s.ranges = ranges, append(s.ranges, ranges)
	return units
}

// Runs is what a command that is made of several runs gets of a session.
type Runs struct {
	Run   func(context.Context, *tree.Queue, Request) (Outcome, error)
	Log   *log.Logger
	Asker *prompt.Asker
}

// Runs returns the session's.
func (s *Session) Runs() Runs { return Runs{Run: s.Run, Log: s.Log, Asker: s.Asker} }

// Select returns the units that a Terraform command is for. With a generation, stacks are generated first. A
// command that takes its plans from outDir is for the units of that folder.
func (s *Session) Select(
	ctx context.Context, purpose load.Purpose, selection tree.Selection, generation *generate.Generation, outDir string,
) (_ *tree.Queue, err error) {
	ctx, span := s.startSpan(ctx, "runner_pool_discovery", purpose.Command)
	defer span.End(&err)
	selector, err := s.Tree(purpose).Selector(ctx, selection)
	if err != nil {
		return nil, err
	}
	typed := tfargs.Parse(purpose.Args)
	if len(selector.Queries.Ranges()) > 0 && (typed.Name != "plan" && typed.Name != "apply" || typed.Destroys(nil)) {
		return nil, fmt.Errorf("a git range works only with plan and apply, without -destroy, not with %q; "+
			"--filter-allow-destroy destroys the units that it removes", strings.Join(secret.Words(typed.Words()), " "))
	}
	if generation != nil && (typed.Name == "apply" || typed.Name == "show") {
		own := *generation
		own.ForSavedPlans = outDir != "" || len(typed.Operands()) > 0
		generation = &own
	}
	found, err := selector.Find(ctx, generation)
	if err != nil {
		return nil, err
	}
	if outDir != "" && takesPlan(typed) {
		return changeset.Queue(ctx, found, outDir)
	}
	return found.Queue(ctx)
}

// startSpan begins a span that is about all units of a Terraform command.
func (s *Session) startSpan(ctx context.Context, name, command string) (context.Context, *telemetry.Span) {
	return telemetry.Start(ctx, name,
		telemetry.Text("working_dir", s.WorkingDir), telemetry.Text("terraform_command", command))
}
