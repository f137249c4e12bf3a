package moved

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
	"github.com/terragrunt/terragrunt/internal/unit/initrecord"
	"github.com/terragrunt/terragrunt/util"
)

// Origin says what a unit has to do with the path for which its data folder was last initialised.
type Origin int

const (
	// Stayed is the unit's own path, or its place in another checkout, as when a job's cache is restored.
	Stayed Origin = iota
	// Moved is a path that the unit has left.
	Moved
	// Taken is a path at which there is another unit, or this one under another name.
	Taken
	// Copied is the path of the unit that this one is a copy of, which has such a data folder too.
	Copied
)

// Origin returns what the unit has to do with a path, which may be "".
func (c Call) Origin(then string) Origin {
	dir := c.Unit.Dir
	if then == "" || then == dir {
		return Stayed
	}
	other, otherErr := os.Stat(then)
	own, ownErr := os.Stat(dir)
	if otherErr == nil && ownErr == nil && util.IsFile(filepath.Join(then, filepath.Base(c.Unit.File))) {
		theirs := filepath.Join(then, util.Rel(dir, c.DataDir))
		switch {
		case os.SameFile(other, own) || !util.Within(dir, c.DataDir) || !util.IsDir(theirs):
			return Taken
		case initrecord.Read(theirs).UnitDir != dir:
			return Copied
		}
		// The two folders have been swapped, so each has moved.
	}
	top := c.top()
	hasItsPlace := top == dir || strings.HasSuffix(filepath.ToSlash(then), "/"+util.Rel(top, dir))
	if hasItsPlace && !util.Within(top, then) {
		return Stayed
	}
	return Moved
}

// top returns the top of the unit's repository, or without one the folder that has all that it includes.
func (c Call) top() string {
	if top, inRepository := gitrepo.Root(c.Unit.Dir); inRepository {
		return top
	}
	return c.Unit.Top(filepath.Dir(c.Unit.Dir))
}
