// Package move renames a folder of units, with the paths that lead to and from it, and with its states. Prepare works
// out what that takes by evaluating the repository with the folder in each of the two places, and changes nothing.
package move

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/internal/base/fswrite"
	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/stack/trial"
	"github.com/terragrunt/terragrunt/internal/unit/command"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/util"
)

// Request is what the user has asked for.
type Request struct {
	trial.Move
	Purpose load.Purpose
	// Force goes on although a bucket has no versions, or does not exist.
	Force bool
}

// Starter returns the runner of a unit that load.Unit.OnlyBackend has made.
type Starter func(context.Context, *load.Unit) (*command.Runner, error)

// Plan is a move that has been checked. Close it.
type Plan struct {
	Request
	// tree is that of the working folder.
	tree    *tree.Tree
	starter Starter
	// top is the top of the repository.
	top string
	// hasMoved says that the folder is at its new place already.
	hasMoved bool
	journal  journal
	files    files
	edits    []*edit
	// units are those whose states or caches may be elsewhere afterwards.
	units []*unit
	// notes are what the user has to look at.
	notes []string
	// cleanUps remove temporary folders.
	cleanUps []func() error
}

// Prepare returns what a move takes, or why it is refused.
func Prepare(ctx context.Context, units *tree.Tree, starter Starter, request Request) (*Plan, error) {
	p := &Plan{Request: request, tree: units, starter: starter}
	if err := p.prepare(ctx); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (p *Plan) prepare(ctx context.Context) (err error) {
	if err := p.checkFolders(ctx); err != nil {
		return err
	}
	if p.hasMoved {
		if p.journal, err = readJournal(p.To); err != nil {
			return err
		}
	}
	present, err := p.newSide(ctx, trial.Move{}, nil)
	if err != nil {
		return err
	}
	p.files = filesBelow(p.top)
	if err := p.findEdits(ctx, present.View, present.Repository); err != nil {
		return err
	}
	toBefore, toAfter := trial.Move{}, p.Move
	if p.hasMoved {
		toBefore, toAfter = p.Reverse(), trial.Move{}
	}
	before, err := p.newSide(ctx, toBefore, func(e *edit) (string, []byte) { return p.Reverse().Apply(e.path), e.before })
	if err != nil {
		return err
	}
	after, err := p.newSide(ctx, toAfter, func(e *edit) (string, []byte) { return e.path, e.after })
	if err != nil {
		return err
	}
	if err := p.compare(ctx, before, after); err != nil {
		return err
	}
	return p.checkStates(ctx, after)
}

// checkFolders refuses a move that the two folders alone speak against, and sets hasMoved and top.
func (p *Plan) checkFolders(ctx context.Context) error {
	from, to := p.name(p.From), p.name(p.To)
	hasConfiguration := func(dir string) bool {
		found, _ := p.tree.Walker.Walk(dir) // The search of the repository reports a folder that cannot be read.
		return slices.ContainsFunc(slices.Concat(found.Units, found.Stacks), func(file string) bool {
			return !trial.IsGenerated(filepath.Dir(file))
		})
	}
	_, toErr := os.Lstat(p.To)
	info, fromErr := os.Lstat(p.From)
	p.hasMoved = !hasConfiguration(p.From)
	switch {
	case util.Within(p.From, p.To) || util.Within(p.To, p.From):
		return fmt.Errorf("%s and %s are one folder, or one lies in the other; move it by way of a third", from, to)
	case trial.IsGenerated(p.From) || trial.IsGenerated(p.To):
		return fmt.Errorf("a stack or a run makes %s or %s; move a whole stack, "+
			"or change the path in its stack file and use `terragrunt backend migrate`", from, to)
	case fromErr == nil && info.Mode()&fs.ModeSymlink != 0:
		return fmt.Errorf("%s is a link; move the folder that it leads to", from)
	case p.hasMoved && !hasConfiguration(p.To):
		return fmt.Errorf("there is no unit or stack in or below %s, nor in %s", from, to)
	case !p.hasMoved && toErr == nil:
		return fmt.Errorf("%s exists already; give the new path of %s itself", to, from)
	case !p.hasMoved && !errors.Is(toErr, fs.ErrNotExist):
		return toErr
	}
	p.top = trial.Top(ctx, p.tree, filepath.Dir(p.From), filepath.Dir(p.To), p.tree.Dir)
	if other, _ := gitrepo.Root(filepath.Dir(p.To)); !util.Within(p.top, p.To) || other != "" && other != p.top {
		return fmt.Errorf("%s lies in another repository than %s, or in none", to, from)
	}
	return cmp.Or(p.refuseLinkAbove(p.From), p.refuseLinkAbove(p.To))
}

// Run carries the move out. After an error, a new plan for the same request does the rest.
func (p *Plan) Run(ctx context.Context) error {
	if !p.hasMoved {
		if err := p.moveFolder(); err != nil {
			return err
		}
		p.hasMoved = true
	}
	if err := p.finish(ctx); err != nil {
		return fmt.Errorf("%w\nthe move is not finished, and nothing is lost; run the same command again before any other",
			err)
	}
	return nil
}

func (p *Plan) moveFolder() error {
	err := errors.Join(os.MkdirAll(filepath.Dir(p.To), 0o755), writeJournal(p.From, p.To, p.edits))
	if err == nil {
		err = os.Rename(p.From, p.To)
	}
	if err != nil {
		return errors.Join(err, fswrite.RemoveIfExists(filepath.Join(p.From, journalName)))
	}
	return nil
}

func (p *Plan) finish(ctx context.Context) error {
	for _, e := range p.edits {
		if err := e.write(); err != nil {
			return err
		}
	}
	if err := fswrite.RemoveIfExists(filepath.Join(p.To, journalName)); err != nil {
		return err
	}
	for _, u := range p.units {
		if err := errors.Join(context.Cause(ctx), u.moveStates(ctx)); err != nil {
			return err
		}
		if err := u.moveRecords(); err != nil {
			return err
		}
	}
	return nil
}

// Close removes the plan's temporary files.
func (p *Plan) Close() (err error) {
	for _, cleanUp := range p.cleanUps {
		err = errors.Join(err, cleanUp())
	}
	return err
}

// name returns a path from the working folder. Anything else, such as a URL, stays.
func (p *Plan) name(path string) string {
	if !filepath.IsAbs(path) || p.top != "" && !util.Within(p.top, path) {
		return path
	}
	return util.Rel(p.tree.Dir, path)
}

func (p *Plan) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(p.notes, text) {
		p.notes = append(p.notes, text)
	}
}
