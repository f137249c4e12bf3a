package unitstate

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/terragrunt/terragrunt/internal/base/digest"
	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/tf/tfstate"
	"github.com/terragrunt/terragrunt/internal/unit/claims"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/shell"
	"github.com/terragrunt/terragrunt/util"
)

// Claim notes which state the unit uses for a command, in the place of what was noted before. It returns that
// state's location, or "" if that cannot be told.
func Claim(ctx context.Context, u *load.Unit, typed tfargs.Command, module *tfcode.Module, runs bool) string {
	claim := claims.State{Dir: u.Dir, File: u.File, Owner: u.Session.Copies.InWorkTree(u.Dir), Runs: runs}
	locate := locator(u, typed, module)
	if u.Purpose.IsSurvey() {
		claim.Location = locate(comingWorkspace(u, typed.Name))
	} else {
		claim.Location = locate(u.Arguments().Workspace(typed.Name))
	}
	switch {
	case claim.Location == "" || u.Purpose.IsSurvey() && len(u.WorkspaceHooks()) > 0:
		return ""
	case u.Purpose.IsSurvey() && (u.MayChooseStateLater(typed.Name) || u.Binary().MayBeWrapper()):
		// The unit is checked again in its turn. Until then, another can only do harm to a state that has resources.
		claim.Settle = sync.OnceValue(func() string {
			if hasResources(ctx, u, typed) {
				return claim.Location
			}
			return ""
		})
	case u.IsFilled && u.Binary().MayBeWrapper():
		ask := workspaceQuestion(u, typed.Name)
		claim.Settle = sync.OnceValue(func() string { return cmp.Or(locate(ask(ctx)), claim.Location) })
	}
	if u.Purpose.IsSurvey() && filepath.IsAbs(claim.Location) {
		claim.Content = stateContent(u, claim.Location)
	}
	u.Session.Claims.ClaimState(claim)
	return claim.Location
}

// ClaimUnread notes the states of the dependencies that a loaded unit reads, unless reading them for a command that
// changes state has done so. One that only gives order may have a key that only its own job can tell.
func ClaimUnread(ctx context.Context, u *load.Unit) {
	claimsByItself := u.Purpose.ChangesState() && !u.Session.Settings.NoDependencyOutputs
	for _, block := range u.Config.Dependency {
		file, exists := u.Session.Target(util.Abs(u.Dir, block.ConfigPath))
		isThis := func(read eval.Resolved) bool { return read.Path == file }
		if isClaimed := claimsByItself && slices.ContainsFunc(u.Resolved(), isThis); exists && !isClaimed &&
			u.ReadsDependency(block) {
			claimDependency(ctx, u, file)
		}
	}
	for _, read := range u.Resolved() {
		// These may come from a file that is read.
		if !claimsByItself && !read.Mocked && !read.Outputs.IsNull() {
			claimDependency(ctx, u, read.Path)
		}
	}
}

// claimDependency notes the state of the unit that has a configuration file, or those of a stack's units.
func claimDependency(ctx context.Context, dependent *load.Unit, file string) {
	s, purpose := dependent.Session, load.PurposeOf("output")
	purpose.AsDependency = true
	if filepath.Base(file) == eval.StackFile {
		stack, _ := s.Stack(ctx, load.RefOf(file), purpose.Offline()) // Whoever reads the stack reports its errors.
		for _, member := range stack.Members {
			if member.File() != file && util.IsFile(member.File()) {
				claimDependency(ctx, dependent, member.File())
			}
		}
	} else if other := s.Survey(ctx, load.RefOf(file), purpose); other != nil && other.Dir != dependent.Dir {
		Claim(ctx, other, applyCommand, other.CodeAtHand(), false)
	}
}

// stateContent returns the content of a claim to a local state. If the run folder lacks the file, a fill brings that of
// the unit's folder or of its module.
func stateContent(u *load.Unit, file string) string {
	place := u.Located()
	name := util.Rel(place.Run, file)
	for _, dir := range []string{u.Dir, place.Source.LocalModuleDir()} {
		if dir != "" && filepath.IsLocal(name) && !util.IsFile(file) {
			file = filepath.Join(dir, name)
		}
	}
	document, _ := fsread.File(file) // Terraform reports a state that cannot be read.
	if state, err := tfstate.Parse(document); err != nil || !state.HasResources {
		return ""
	}
	return digest.Of(document)
}

// hasResources reports whether the state that a command would use is known to manage something.
func hasResources(ctx context.Context, u *load.Unit, typed tfargs.Command) bool {
	state, err := storedState(ctx, u, typed)
	return err == nil && state.HasResources
}

// workspaceQuestion returns a function, for any goroutine, that asks the unit's binary which workspace it uses.
func workspaceQuestion(u *load.Unit, command string) func(context.Context) string {
	path, _ := u.Binary().Path() // The unit fails without its binary.
	arguments := u.Arguments()
	show := shell.Command{Path: path, Args: []string{"workspace", "show"}, Dir: arguments.RunDir, WholeStdout: true}
	show.Env = tfargs.WithoutEnvWords(arguments.Env(command))
	selected := arguments.Workspace(command)
	return func(ctx context.Context) string {
		var printed strings.Builder
		show.Stdout = &printed
		err := u.Session.Runner.Run(ctx, show)
		if words := strings.Fields(printed.String()); err == nil && len(words) > 0 {
			return words[len(words)-1]
		}
		return selected
	}
}
