package load

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/terragrunt/terragrunt/config"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
)

// errSurvey is what run_cmd gives in a survey, for a program that has not been run.
var errSurvey = errors.New("a program may not run before its unit's turn")

// survey is what an evaluation ahead of a unit's turn has had to do without.
type survey struct {
	lacksProgram atomic.Bool
	// blocksLackProgram says the same of the terraform and generate blocks, which seldom say where the state is.
	blocksLackProgram bool
}

// WithoutPrograms returns the purpose of an evaluation that reads no outputs and starts no new run_cmd.
func (p Purpose) WithoutPrograms() Purpose {
	p.Discovery, p.Planned, p.survey = true, false, &survey{}
	return p.Offline()
}

// IsSurvey reports whether the unit is evaluated ahead of its turn.
func (p Purpose) IsSurvey() bool { return p.survey != nil }

// LacksProgram reports whether a survey has been refused a run_cmd, which a try may have hidden.
func (u *Unit) LacksProgram() bool {
	return u.Purpose.survey != nil && u.Purpose.survey.lacksProgram.Load()
}

// Survey evaluates a unit ahead of its turn, as far as its Place. It reads no outputs and starts no new run_cmd, since
// what those give may change before the turn. It returns nil if the place cannot be told so; the unit reports its
// errors when it runs.
func (s *Session) Survey(ctx context.Context, ref Ref, purpose Purpose) *Unit {
	u, err := s.Open(ctx, ref, purpose.WithoutPrograms())
	if err != nil {
		return nil
	}
	// An error in one block leaves the others usable, and its own values unknown.
	err = u.Evaluate(eval.Source | eval.DownloadDir | eval.RemoteState | eval.Binary | eval.Role | eval.RoleSession)
	if !u.Knows(eval.Source|eval.DownloadDir) || err != nil && !u.LacksProgram() {
		return nil
	}
	lacksProgram := u.evaluateApart(PlaceParts)
	u.Purpose.survey.blocksLackProgram = lacksProgram
	u.evaluateInputsForPlace()
	if _, err := u.Place(); err != nil {
		return nil
	}
	return u
}

// Glance evaluates some parts of a unit that is not in the run, without outputs and without a new run_cmd. It holds
// what could be evaluated so, and is nil if the unit cannot be opened.
func (s *Session) Glance(ctx context.Context, ref Ref, purpose Purpose, parts eval.Parts) *Unit {
	u, err := s.Open(ctx, ref, purpose.WithoutPrograms())
	if err != nil {
		return nil
	}
	_ = u.Evaluate(parts)
	return u
}

// BorrowedLate returns the Borrowed of a unit that Glance has given, if it reads a file outside its locals, and nil for
// any other.
func (u *Unit) BorrowedLate() []string {
	if u == nil || !u.ReadsOutsideLocals() {
		return nil
	}
	_ = u.Evaluate(eval.All) // The unit reports its errors when it runs.
	return u.Borrowed()
}

// evaluateInputsForPlace evaluates the inputs of a unit without a source, since they may keep it in its own folder.
// It starts no program for them.
func (u *Unit) evaluateInputsForPlace() {
	if u.Config.Source() == "" {
		u.evaluateApart(PlaceParts | eval.Inputs)
	}
}

// evaluateApart evaluates more parts without starting a program, and reports whether they lack one. The unit reports
// their errors when it runs.
func (u *Unit) evaluateApart(parts eval.Parts) bool {
	outer := u.Purpose.survey
	defer func() { u.Purpose.survey = outer }()
	u.Purpose.survey = &survey{}
	_ = u.Evaluate(parts | eval.Binary)
	return u.LacksProgram()
}

// MayChooseStateLater reports whether a surveyed unit may yet turn to another state before a command: by a hook that
// selects a workspace, or by a block that has not been evaluated.
func (u *Unit) MayChooseStateLater(command string) bool {
	return u.Purpose.survey.blocksLackProgram || len(steps.HooksOf(u.Terraform(), command).Before) > 0 ||
		u.HasHooks(steps.ReadConfig, steps.Fetch, "init")
}

// WorkspaceHooks returns the hooks on the way to a command whose own command line selects a workspace.
func (u *Unit) WorkspaceHooks() []config.Hook {
	hooks := slices.Clone(u.Terraform().BeforeHooks)
	for _, step := range []string{steps.ReadConfig, steps.Fetch, "init"} {
		hooks = append(hooks, steps.HooksOf(u.Terraform(), step).After...)
	}
	return slices.DeleteFunc(hooks, func(hook config.Hook) bool {
		line := strings.Join(hook.Execute, " ")
		return !strings.Contains(line, "workspace select") && !strings.Contains(line, "workspace new")
	})
}

// CodeAtHand returns the code that has the backend block of a unit with a Place, as far as that can be found without
// filling its run folder, or nil.
func (u *Unit) CodeAtHand() *tfcode.Module {
	return u.codeWithBackend(u.Dir, cmp.Or(u.place.Source.LocalModuleDir(), u.place.Run))
}

// codeWithBackend is CodeAtHand for the generated code and that in some folders.
func (u *Unit) codeWithBackend(dirs ...string) *tfcode.Module {
	var modules []*tfcode.Module
	for _, block := range u.Config.Generate {
		if !block.Disable && tfcode.IsCodeFile(block.Path) && strings.Contains(block.Contents, "backend") {
			modules = append(modules, u.Code().ReadText(block.Path, block.Contents))
		}
	}
	for _, dir := range dirs {
		if module, err := u.Code().Read(dir); err == nil {
			modules = append(modules, module)
		}
	}
	var found *tfcode.Module
	for _, module := range modules {
		if (module.Backend != nil || module.Cloud) && (found == nil || module.Backend != nil && module.Backend.Overrides) {
			found = module
		}
	}
	return found
}
