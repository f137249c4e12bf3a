package load

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/config"
	"github.com/terragrunt/terragrunt/internal/base/telemetry"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/module/source"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/ui/log"
	"github.com/terragrunt/terragrunt/internal/unit/datadir"
	"github.com/terragrunt/terragrunt/util"
)

// Ref names a unit by absolute paths.
type Ref struct {
	// Dir is the unit folder. File, its configuration, usually lies in it.
	Dir, File string
}

// RefOf returns the unit that has this configuration file.
func RefOf(file string) Ref { return Ref{Dir: filepath.Dir(file), File: file} }

// Purpose says why a unit is opened, which decides what its configuration sees.
type Purpose struct {
	// Command and Args are what the configuration sees as the command and the command line.
	Command string
	Args    []string
	// Added are the flags that a run over many units adds to Args. The configuration sees them too.
	Added []string
	// UserCommand decides about mocks. It is Command unless set.
	UserCommand string
	// IsForChange says that the unit is read for a command that changes state, as its name alone may not tell.
	IsForChange bool
	Outputs     eval.OutputPolicy
	// PlanFile is where --out-dir keeps the unit's plan, or "".
	PlanFile string
	// Planned gives the unit its dependencies' planned outputs where there are any.
	Planned bool
	// Discovery is set while units are being found and ordered, Many in a run over many units, and AsDependency while
	// the unit's outputs are read for another.
	Discovery, Many, AsDependency bool

	// WithoutCredentials leaves unknown what it would take credentials to evaluate.
	WithoutCredentials bool

	// StoredOnly takes the dependencies' outputs only from states that can be read without touching their units.
	StoredOnly bool

	// survey is set while a unit is evaluated ahead of its turn, and held while it also works then.
	survey *survey
	held   *log.Logger
}

// PurposeOf returns the purpose of a Terraform command with these words.
func PurposeOf(args ...string) Purpose {
	return Purpose{Command: AsDestroy(tfargs.Parse(args)).Name, Args: args}
}

// Offline returns the purpose with dependencies' outputs left unknown.
func (p Purpose) Offline() Purpose {
	p.Outputs = eval.UnknownOutputs
	return p
}

// Unit is a unit whose configuration is parsed, and is evaluated part by part as it is needed. It is not safe for
// concurrent use.
type Unit struct {
	Ref
	*eval.Evaluation
	// Config is what has been evaluated so far.
	Config  *config.Config
	Log     *log.Logger
	Session *Session
	Purpose Purpose
	// BaseEnv is the session's environment with the auth provider's answer. Env adds the unit's role, once assumed.
	BaseEnv, Env map[string]string

	// IsFilled says that the run folder has been filled.
	IsFilled bool

	place *Place
	// skipsOutputs says that Begin has left the outputs unread.
	skipsOutputs bool
	// spans starts the spans of the evaluation, and traced has the parts that have had one.
	spans  telemetry.Nest
	traced eval.Parts
}

// Open gets the unit's credentials and parses its configuration. Faults in that are reported by Evaluate.
func (s *Session) Open(ctx context.Context, ref Ref, purpose Purpose) (*Unit, error) {
	u, err := s.newUnit(ctx, ref, purpose)
	if err != nil {
		return nil, err
	}
	u.Evaluation = s.Loader.Open(u.request(ctx, 0))
	return u, nil
}

// Stack evaluates the stack file at ref.
func (s *Session) Stack(ctx context.Context, ref Ref, purpose Purpose) (eval.Stack, error) {
	u, err := s.newUnit(ctx, ref, purpose)
	if err != nil {
		return eval.Stack{}, err
	}
	stack, err := s.Loader.Stack(u.request(ctx, stackProbe))
	return stack, cmp.Or(s.checkGenerated(ref.Dir), err)
}

// Others returns what evaluates the other units and the stacks of the unit's session.
func (u *Unit) Others() Evaluator { return u.Session }

// Download returns the folder of the unit's module in a download of its source, and leaves the cache alone.
func (u *Unit) Download(ctx context.Context, from source.Source) (string, error) {
	root, err := u.Session.Fetcher.Fetch(ctx, from, u.Access(ctx))
	return filepath.Join(root, filepath.FromSlash(from.Subdir)), err
}

func (s *Session) newUnit(ctx context.Context, ref Ref, purpose Purpose) (*Unit, error) {
	purpose.UserCommand = cmp.Or(purpose.UserCommand, purpose.Command)
	if s.Settings.NoDependencyOutputs && purpose.Outputs != eval.UnknownOutputs && !purpose.AsDependency {
		purpose.Outputs = eval.MockOutputs
	}
	u := &Unit{Ref: ref, Log: cmp.Or(purpose.held, s.Log).For(ref.Dir), Session: s, Purpose: purpose}
	env, err := u.authenticate(ctx)
	if purpose.Many || purpose.AsDependency {
		env = datadir.WithOwn(env, ref.Dir)
	}
	u.BaseEnv, u.Env = env, env
	return u, err
}

func (u *Unit) request(ctx context.Context, probing probe) eval.Request {
	ctx, u.spans = telemetry.NewNest(ctx)
	u.traced = 0
	return eval.Request{
		Path: u.File, Env: u.BaseEnv, Host: newHost(ctx, u, probing),
		Command: u.Purpose.Command, Args: slices.Concat(u.Purpose.Args, u.Purpose.Added),
		UserCommand: u.Purpose.UserCommand, Outputs: u.Purpose.Outputs,
		Quiet: u.Purpose.StoredOnly, WithoutCredentials: u.Purpose.WithoutCredentials,
	}
}

// Evaluate fills in these parts of u.Config. After an error they hold what could be evaluated.
func (u *Unit) Evaluate(parts eval.Parts) (err error) {
	if parts&^u.traced != 0 {
		u.traced |= parts
		defer u.spans.Start("parse_config_file", telemetry.Text("config_path", u.File)).End(&err)
	}
	u.Config, err = u.Evaluation.Config(parts)
	return cmp.Or(u.Session.checkGenerated(u.Dir), err)
}

// Load reads the dependencies' outputs and evaluates the whole configuration.
func (u *Unit) Load() error {
	if err := u.Evaluate(eval.Early); err != nil {
		return err
	}
	if err := u.Resolve(); err != nil {
		return err
	}
	if err := u.Evaluate(eval.All); err != nil {
		return err
	}
	awaited := slices.ContainsFunc(u.Resolved(), func(dependency eval.Resolved) bool {
		return !dependency.Outputs.IsNull() && !dependency.Outputs.IsWhollyKnown()
	})
	if unknown := u.Unknowns(eval.All); len(unknown) > 0 && !awaited && u.Purpose.Outputs != eval.UnknownOutputs {
		return fmt.Errorf("%s: the value of %s cannot be determined; look for a null given to a function",
			unknown[0].Range, unknown[0].Attribute)
	}
	return nil
}

// Knows reports whether no attribute of these parts, as far as they are evaluated, waits for a dependency's outputs.
func (u *Unit) Knows(parts eval.Parts) bool { return len(u.Unknowns(parts)) == 0 }

// Terraform returns the terraform block, which is empty if the configuration has none.
func (u *Unit) Terraform() *config.Terraform { return cmp.Or(u.Config.Terraform, &config.Terraform{}) }

// Top returns the folder of the outermost file that the unit includes, if that lies around dir, and otherwise dir.
// Outside a git repository, that is as far as its neighbours are looked for.
func (u *Unit) Top(dir string) string {
	for _, file := range u.Includes() {
		if util.Within(filepath.Dir(file), dir) {
			dir = filepath.Dir(file)
		}
	}
	return dir
}

// ChangesState reports whether the command that a unit is opened for, or that it is read for, changes a state.
func (p Purpose) ChangesState() bool {
	return p.IsForChange || tfargs.Parse([]string{p.UserCommand}).ChangesState() || tfargs.Parse(p.Args).ChangesState()
}
