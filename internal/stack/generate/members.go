package generate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/ui/log"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/util"
)

// Members tells whether generated units are still in their stack files. It is safe for concurrent use.
type Members struct {
	log *log.Logger
	// evaluator is nil where no stack file is to be evaluated, and only those that were learned prove anything.
	evaluator load.Evaluator
	purpose   load.Purpose
	// declared has the members, by stack file.
	declared util.Memo[string, []*eval.Member]
	// mirrors is nil while stacks are being generated.
	mirrors *cache.Mirrors
}

// NewMembers returns a Members that evaluates stack files for a command.
func NewMembers(evaluator load.Evaluator, logger *log.Logger, purpose load.Purpose) *Members {
	purpose.Discovery, purpose.Many = true, true
	return &Members{log: logger, evaluator: evaluator, purpose: purpose.Offline(), mirrors: &cache.Mirrors{}}
}

// Check returns an error, which says what to do, for a configuration file that has left its stack: the stack file that
// generated it no longer declares it, is gone, or has itself left. If it cannot be evaluated, what the last generation
// found holds.
func (m *Members) Check(ctx context.Context, file string) error {
	if !m.hasLeft(ctx, file, nil) {
		return nil
	}
	// The way back to the stack file may not be the way that a link has led here.
	dir := filepath.Dir(file)
	realDir, err := filepath.EvalSymlinks(dir)
	if err == nil && realDir != dir && !m.hasLeft(ctx, filepath.Join(realDir, filepath.Base(file)), nil) {
		return nil
	}
	adoption := "move it out of " + eval.StackDir
	if copies := m.mirrors.Of(file); len(copies) > 0 {
		adoption += " and "
		if stackAround(dir) == "" {
			adoption = ""
		}
		adoption += "delete its " + util.Rel(dir, copies[0].Record)
	}
	if util.IsFile(filepath.Join(dir, eval.AutoincludeFile)) {
		adoption += "; also delete its " + eval.AutoincludeFile + " unless that is still to win over the unit's own file"
	}
	return fmt.Errorf("%s is no longer in its stack file, so it is not created or updated; destroy it and delete the "+
		"folder, or put its block back; to keep it as an ordinary unit or stack, %s", dir, adoption)
}

// Warn reports whether Check refuses a file, and logs why, once.
func (m *Members) Warn(ctx context.Context, file string) (hasLeft bool) {
	err := m.Check(ctx, file)
	if err != nil {
		m.log.WarnOnce("left its stack: "+file, "%v", err)
	}
	return err != nil
}

// StacksOf returns the stack files that have led to a configuration file, the outermost first.
func StacksOf(file string) []string {
	var mirrors cache.Mirrors
	var stacks []string
	for range maxDepth {
		stack := stackAround(filepath.Dir(file))
		if copies := mirrors.Of(file); len(copies) > 0 {
			stack = cmp.Or(copies[0].Stack, stack)
		}
		if !util.IsFile(stack) || slices.Contains(stacks, stack) {
			break
		}
		stacks, file = slices.Insert(stacks, 0, stack), stack
	}
	return stacks
}

// placeNow returns the folder in which the blocks that have made a file would make it now, or "" if one is gone. depth
// bounds the stacks around it.
func (m *Members) placeNow(ctx context.Context, file string, depth int) string {
	copies := m.mirrors.Of(file)
	if len(copies) == 0 {
		return filepath.Dir(file)
	}
	copied := copies[0]
	if copied.Stack == "" || depth == 0 {
		return ""
	}
	stackDir := m.placeNow(ctx, copied.Stack, depth-1)
	if stackDir == "" {
		return ""
	}
	declared, _ := m.declaredBy(ctx, filepath.Join(stackDir, eval.StackFile)) // A broken stack proves nothing.
	i := slices.IndexFunc(declared, func(member *eval.Member) bool {
		return copied.Name != "" && blockName(member) == copied.Name || copied.Name == "" && member.Dir == copied.Dir
	})
	if i < 0 {
		return ""
	}
	return filepath.Join(declared[i].Dir, util.Rel(copied.Dir, filepath.Dir(file)))
}

// blockName tells a member from the others of its stack file. It is "" for one whose path is computed, which may well
// have a folder for each environment.
func blockName(member *eval.Member) string {
	if !member.HasFixedPath() {
		return ""
	}
	return member.Kind() + " " + member.Label
}

// Surroundings returns the folder in which another unit may have taken a generated one's place: its git repository, or
// else the outermost folder around it that has a stack file.
func Surroundings(file string) string {
	top := filepath.Dir(file)
	if root, ok := gitrepo.Root(top); ok {
		return root
	}
	for dir := top; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if util.IsFile(filepath.Join(dir, eval.StackFile)) {
			top = dir
		}
	}
	return top
}

// hasLeft is the answer of Check. inner are the files whose stack this one is.
func (m *Members) hasLeft(ctx context.Context, file string, inner []string) bool {
	if slices.Contains(inner, file) {
		return false
	}
	inner = append(slices.Clip(inner), file)
	holds := func(stack string, isIt func(*eval.Member) bool) bool {
		if _, err := os.Stat(stack); os.IsNotExist(err) || m.hasLeft(ctx, stack, inner) {
			return false
		}
		declared, err := m.declaredBy(ctx, stack)
		if err != nil {
			return !cache.HadLeftStack(filepath.Dir(file))
		}
		return slices.ContainsFunc(declared, isIt)
	}
	copies := m.mirrors.Of(file)
	if len(copies) == 0 {
		// What Terragrunt has generated has no record of ours, and is known only by its place.
		stack := stackAround(filepath.Dir(file))
		return util.IsFile(stack) && !holds(stack, func(in *eval.Member) bool { return util.Within(in.Dir, file) })
	}
	for _, copied := range copies {
		stacks := stacksOf(copied)
		if len(stacks) == 0 || slices.ContainsFunc(stacks, func(stack string) bool {
			return holds(stack, func(member *eval.Member) bool { return member.Dir == copied.Dir })
		}) {
			return false
		}
	}
	return true
}

// stacksOf returns the stack file that made a copy, or where the record does not name it, those that may have.
func stacksOf(copied cache.Mirrored) []string {
	if copied.Stack != "" {
		return []string{copied.Stack}
	}
	var stacks []string
	around := stackAround(copied.Dir)
	for dir := copied.Dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if file := filepath.Join(filepath.Dir(dir), eval.StackFile); file == around || util.IsFile(file) {
			stacks = append(stacks, file)
		}
	}
	return stacks
}

// stackAround returns the stack file, which need not exist, of the closest StackDir above a folder, or "".
func stackAround(dir string) string {
	for above := filepath.Dir(dir); above != filepath.Dir(above); above = filepath.Dir(above) {
		if filepath.Base(above) == eval.StackDir {
			return filepath.Join(filepath.Dir(above), eval.StackFile)
		}
	}
	return ""
}

func (m *Members) declaredBy(ctx context.Context, file string) ([]*eval.Member, error) {
	return m.declared.Do(file, func() ([]*eval.Member, error) {
		if m.evaluator == nil {
			return nil, errors.ErrUnsupported
		}
		stack, err := m.evaluator.Stack(ctx, load.RefOf(file), m.purpose)
		if stack.IsEmpty {
			return nil, nil
		}
		return stack.Members, err
	})
}

// learn takes in the members of a stack file that has just been evaluated.
func (m *Members) learn(file string, members []*eval.Member) {
	m.declared.Forget(file)
	_, _ = m.declared.Do(file, func() ([]*eval.Member, error) { return members, nil }) // It cannot fail.
}
