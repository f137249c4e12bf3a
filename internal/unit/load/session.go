// Package load is the first stage of a unit: it gets the unit's credentials, evaluates its configuration, and works out
// where it runs and with which Terraform. It writes no file of the unit's.
package load

import (
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
	"github.com/terragrunt/terragrunt/internal/cloud/auth"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/module/source"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/ui/log"
	"github.com/terragrunt/terragrunt/internal/ui/prompt"
	"github.com/terragrunt/terragrunt/internal/unit/claims"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/remote"
	"github.com/terragrunt/terragrunt/shell"
	"github.com/terragrunt/terragrunt/util"
)

// Process is the surroundings that units run in.
type Process struct {
	Env map[string]string
	// Dir is the shell's folder.
	Dir   string
	Stdin io.Reader
	// Stdout and Stderr are the streams themselves, for a program that needs the terminal. All else goes through Log.
	Stdout, Stderr io.Writer
	Log            *log.Logger
	Asker          *prompt.Asker
	Runner         *shell.Runner
}

// Dependencies gives a unit the outputs of those that it depends on. That may take running them, which is the work of
// the later stages.
type Dependencies interface {
	// OutputsFor returns the outputs of the unit or stack that has this configuration file.
	OutputsFor(ctx context.Context, dependent *Unit, file string) (eval.Outputs, error)
}

// Evaluator evaluates the files of units and stacks. It is what the packages that find, order and explain units get
// of a Session, whose methods these are.
type Evaluator interface {
	Open(context.Context, Ref, Purpose) (*Unit, error)
	Survey(context.Context, Ref, Purpose) *Unit
	Glance(context.Context, Ref, Purpose, eval.Parts) *Unit
	Stack(context.Context, Ref, Purpose) (eval.Stack, error)
	Target(path string) (file string, exists bool)
	Refresh()
	NoteGenerated(dir string, own map[string][]byte)
}

// Session holds what the units of one run share while they are loaded. It is safe for concurrent use.
type Session struct {
	Process
	Settings Settings
	Loader   *eval.Loader
	Fetcher  source.Fetcher
	Sums     cache.Sums
	Backends remote.Pool
	Claims   claims.Register
	Copies   Copies

	dependencies Dependencies
	code         tfcode.Reader
	cloud        auth.Session
	programs     util.Memo[programKey, string]
	versions     util.Memo[string, Version]
	shims        util.Memo[string, bool]
	realDirs     util.Memo[string, string]
	tracked      util.Memo[string, map[string]bool]
	// generated has the digests of NoteGenerated, by folder.
	generated sync.Map
	// started has the programKey of each entry of programs, with the checkout in which a global one ran, or "".
	started sync.Map
	hasTofu atomic.Bool
}

// NewSession returns a session that has done nothing yet. Close it when the run is over.
func NewSession(process Process, settings Settings, dependencies Dependencies) *Session {
	s := &Session{Process: process, Settings: settings, dependencies: dependencies}
	s.Loader = eval.NewLoader(eval.Settings{
		StartDir:        process.Dir,
		Features:        settings.Features,
		ConfigName:      settings.ConfigName,
		SourceFlag:      settings.Source.Override,
		UnitCredentials: settings.Auth.Command != "",
		FollowLinks:     settings.FollowLinks,
		Conceal:         process.Log.Secrets().Quoted,
		Secret:          process.Log.Secrets().AddValue,
		Deprecated:      s.deprecated,
		Warn: func(format string, args ...any) {
			message := fmt.Sprintf(format, args...)
			process.Log.WarnOnce(message, "%s", message)
		},
	})
	return s
}

// Target returns the configuration file that a dependency's path leads to, and whether it exists.
func (s *Session) Target(path string) (file string, exists bool) { return s.Loader.Target(path) }

// Refresh has files looked at again, after something has written them.
func (s *Session) Refresh() { s.Loader.Refresh() }

// Access returns what a download needs that is for no unit.
func (s *Session) Access() source.Access {
	return source.Access{Env: s.Env, DefaultRegistry: s.DefaultRegistry, Warnf: s.Log.Warnf}
}

// Close removes the session's temporary downloads.
func (s *Session) Close() error { return s.Fetcher.Close() }

// Tracked returns the absolute paths of the files below a folder that git tracks. There are none outside a repository.
func (s *Session) Tracked(ctx context.Context, dir string) map[string]bool {
	paths, _ := s.tracked.Do(dir, func() (map[string]bool, error) {
		paths := map[string]bool{}
		if _, inRepository := gitrepo.Root(dir); inRepository {
			names, _ := gitrepo.Repo{Dir: dir, Env: s.Env}.Tracked(ctx) // A job may have a checkout, but no git.
			for _, name := range names {
				paths[util.Abs(dir, name)] = true
			}
		}
		return paths, nil
	})
	return paths
}

func (s *Session) deprecated(control, advice string) error {
	if s.Settings.IsStrict(control) {
		return fmt.Errorf("the strict control %s forbids this: %s", control, advice)
	}
	if control == "root-terragrunt-hcl" && !s.Settings.Legacy.AcceptsRootTerragruntHCL {
		s.Log.WarnOnce(control, "A shared terragrunt.hcl in a parent folder is deprecated: %s", advice)
	}
	return nil
}

// start runs a program. Any program may change files, so they are looked at afresh afterwards.
func (s *Session) start(ctx context.Context, command shell.Command) error {
	defer s.Refresh()
	return s.Runner.Run(ctx, command)
}

// console returns a console that writes to a log.
func (s *Session) console(logger *log.Logger) steps.Console {
	console := steps.Console{Start: s.start, Log: logger, Stdin: s.Stdin}
	if s.Asker.OnTerminal() {
		console.Stdout, console.Stderr = s.Stdout, s.Stderr
	}
	return console
}

// Bare runs a Terraform binary in a folder with no configuration involved, as for its version or its help.
func (s *Session) Bare(ctx context.Context, binary, dir string, words []string) error {
	command := shell.Command{Path: binary, Args: words, Dir: dir, Env: s.Env}
	return s.console(s.Log).Run(ctx, command, steps.Output{Call: log.Call{Path: binary, Args: words}})
}

// CheckStates returns an error if two units have claimed one state, unless the user allows that.
func (s *Session) CheckStates() error {
	if s.Settings.State.AllowShared {
		return nil
	}
	if shared := s.Claims.SharedStates(); shared != nil {
		return steps.Final(fmt.Errorf("%w\neach would destroy what the other has made, so the state is not changed; "+
			"give each unit its own, or go on with --allow-shared-state", shared))
	}
	return nil
}

// Bootstrap creates what a backend needs and lacks, asking first.
func (s *Session) Bootstrap(ctx context.Context, store remote.Backend) error {
	settings := s.Settings.State
	return store.Bootstrap(ctx, remote.Bootstrap{
		Confirm: s.Asker.Confirm, RequireExisting: settings.RequireExisting, NoUpdate: settings.NoUpdate,
	})
}
