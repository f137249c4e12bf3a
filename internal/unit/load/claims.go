package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/terragrunt/terragrunt/internal/base/digest"
	"github.com/terragrunt/terragrunt/internal/base/envlist"
	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/tf/tfstate"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/shell"
	"github.com/terragrunt/terragrunt/util"
)

// claims records which units of a session use which state, plan file and data folder.
type claims struct {
	mu sync.Mutex
	// states has the claim of each unit, by owner.
	states map[string]stateClaim
	// paths has the unit folder that uses each file or folder.
	paths map[string]string
	// checkouts maps the folder of each temporary checkout to the top of its repository.
	checkouts sync.Map
	// apart has the configuration files that ClaimApart was given.
	apart sync.Map
}

type stateClaim struct {
	location, dir string
	// runs is false for a unit that is only read.
	runs bool
	// content is the digest of the local state with resources that the unit starts a run with, or "".
	content string
	// settle, if not nil, says that the location is in doubt. It takes a closer look, and returns "" if that shows
	// nothing. It is called only for a location that two units claim.
	settle func() string
}

// AddCheckout names a temporary checkout of the repository at top, whose units are those of the work tree.
func (s *Session) AddCheckout(dir, top string) {
	s.Log.AddCheckout(dir)
	s.claims.checkouts.Store(dir, top)
}

// ClaimApart says that a configuration file is another unit than the one whose folder it lies in.
func (s *Session) ClaimApart(file string) { s.claims.apart.Store(file, true) }

// owner returns the unit's folder in the work tree.
func (u *Unit) owner() string {
	for dir, top := range u.Session.claims.checkouts.Range {
		if util.Within(dir.(string), u.Dir) {
			return filepath.Join(top.(string), util.Rel(dir.(string), u.Dir))
		}
	}
	return u.Dir
}

// ClaimState notes which state the unit uses for a command, in the place of what was noted before.
func (u *Unit) ClaimState(ctx context.Context, typed tfargs.Command, module *tfcode.Module, runs bool) {
	claim := stateClaim{location: u.StateLocation(typed, module), dir: u.Dir, runs: runs}
	if u.Purpose.survey != nil {
		claim.location = u.locator(typed, module)(u.comingWorkspace(typed.Name))
	}
	switch {
	case claim.location == "" || u.Purpose.survey != nil && len(u.WorkspaceHooks()) > 0:
		return
	case u.Purpose.survey != nil && (u.mayChooseStateLater(typed.Name) || u.Binary().MayBeWrapper()):
		// The unit is checked again in its turn. Until then, another can only do harm to a state that has resources.
		claim.settle = sync.OnceValue(func() string {
			if u.hasResources(ctx, typed) {
				return claim.location
			}
			return ""
		})
	case u.filled && u.Binary().MayBeWrapper():
		locate, ask := u.locator(typed, module), u.workspaceQuestion(typed.Name)
		claim.settle = sync.OnceValue(func() string { return cmp.Or(locate(ask(ctx)), claim.location) })
	}
	if u.Purpose.survey != nil && filepath.IsAbs(claim.location) {
		claim.content = u.stateContent(claim.location)
	}
	owner, c := u.owner(), &u.Session.claims
	if _, isApart := c.apart.Load(u.File); isApart {
		owner, claim.dir = u.File, u.File
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.states == nil {
		c.states = map[string]stateClaim{}
	}
	claim.runs = claim.runs || c.states[owner].runs
	c.states[owner] = claim
}

// stateContent returns the content of a claim to a local state. If the run folder lacks the file, a fill brings that of
// the unit's folder or of its module.
func (u *Unit) stateContent(file string) string {
	name := util.Rel(u.place.Run, file)
	for _, dir := range []string{u.Dir, u.place.Source.LocalModuleDir()} {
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
func (u *Unit) hasResources(ctx context.Context, typed tfargs.Command) bool {
	state, err := u.storedState(ctx, typed)
	return err == nil && state.HasResources
}

// workspaceQuestion returns a function, for any goroutine, that asks the unit's binary which workspace it uses.
func (u *Unit) workspaceQuestion(command string) func(context.Context) string {
	path, _ := u.Binary().Path() // The unit fails without its binary.
	arguments := u.Arguments()
	show := shell.Command{Path: path, Args: []string{"workspace", "show"}, Dir: arguments.RunDir, WholeStdout: true}
	show.Env = envlist.With(arguments.Env(command), map[string]string{"TF_CLI_ARGS": ""})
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

// settled returns the claims, after a closer look at those that are in doubt and share their location.
func (c *claims) settled() []stateClaim {
	c.mu.Lock()
	all, claimants := slices.Collect(maps.Values(c.states)), map[string]int{}
	c.mu.Unlock()
	for _, claim := range all {
		claimants[claim.location]++
	}
	for i, claim := range all {
		if claim.settle != nil && claimants[claim.location] > 1 {
			all[i].location = claim.settle()
		}
	}
	return slices.DeleteFunc(all, func(claim stateClaim) bool { return claim.location == "" })
}

// CheckStates returns an error if two units have claimed one state, unless the user allows that.
func (s *Session) CheckStates() error {
	if s.Settings.State.AllowShared {
		return nil
	}
	first, firstWith := map[string]stateClaim{}, map[string]stateClaim{}
	var shared []error
	for _, claim := range s.claims.settled() {
		if other, taken := firstWith[claim.content]; !taken && claim.content != "" {
			firstWith[claim.content] = claim
		} else if taken && other.location != claim.location && !fsread.IsSame(claim.dir, other.dir) {
			shared = append(shared, fmt.Errorf("%s and %s have copies of one local state, as when their source has one",
				min(claim.dir, other.dir), max(claim.dir, other.dir)))
		}
		other, taken := first[claim.location]
		if !taken {
			first[claim.location] = claim
		} else if claim.runs && other.runs || !fsread.IsSame(claim.dir, other.dir) {
			shared = append(shared, fmt.Errorf("%s and %s have one state, %s",
				min(claim.dir, other.dir), max(claim.dir, other.dir), claim.location))
		}
	}
	if shared == nil {
		return nil
	}
	slices.SortFunc(shared, func(a, b error) int { return cmp.Compare(a.Error(), b.Error()) })
	return steps.Final(fmt.Errorf("%w\neach would destroy what the other has made, so the state is not changed; "+
		"give each unit its own, or go on with --allow-shared-state", errors.Join(shared[:min(len(shared), 10)]...)))
}

// ClaimPath notes that the unit writes to a file or folder. It returns the folder of another unit that does, or "".
func (u *Unit) ClaimPath(path string) (other string) {
	c := &u.Session.claims
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.paths == nil {
		c.paths = map[string]string{}
	}
	if other = c.paths[path]; other != "" && !fsread.IsSame(other, u.Dir) {
		return other
	}
	c.paths[path] = u.Dir
	return ""
}
