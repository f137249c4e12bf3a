package command

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/base/schema"
	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
	"github.com/terragrunt/terragrunt/util"
)

// An init that sets a backend up moves the states at Terraform's default paths there, and then empties those files. It
// spares them only if the backend has a default path letter for letter, not if it names the same file in another way.

// keepingState runs an init unless it is known to empty the unit's state. Where only Terraform can compute the
// backend's path, it puts back a state that the init has emptied.
func (c *call) keepingState(init func() error) error {
	before, _ := backend.Recorded(c.dataDir) // Terraform reports one that cannot be read.
	if c.asRead().SkipsBackend() || before.Type != "" && !c.asRead().Has("reconfigure") {
		return init()
	}
	used, isKnown := unitstate.UsedBackend(c.unit.Unit, c.typed, c.module)
	if err := c.checkOwnPaths(used); err != nil {
		return err
	}
	if isKnown {
		return init()
	}
	states := map[string][]byte{}
	for _, file := range cache.UsualStates(c.dir) {
		state, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		states[file] = state
	}
	err := init()
	after, _ := backend.Recorded(c.dataDir) // As above.
	for file, state := range states {
		setting := "workspace_dir"
		if filepath.Dir(file) == c.dir {
			setting = "path"
		}
		if after.Type == "local" && !isFilled(file) && c.leadsToUsual(setting, schema.Text(after.Values[setting])) {
			err = errors.Join(err, os.WriteFile(file, state, 0o600))
		}
	}
	return err
}

// leadsToUsual reports whether the value of a local backend's setting leads to the same file or folder as its default.
func (c *call) leadsToUsual(setting, value string) bool {
	return fsread.IsSame(util.Abs(c.dir, value), filepath.Join(c.dir, backend.KindOf("local").Default(setting)))
}

// checkOwnPaths refuses a backend that names a state at a default path in another way.
func (c *call) checkOwnPaths(used backend.Config) error {
	if used.Type != "local" {
		return nil
	}
	for _, setting := range []string{"path", "workspace_dir"} {
		usual := backend.KindOf("local").Default(setting)
		given := cmp.Or(schema.Text(used.Values[setting]), usual)
		if given == usual || setting == "workspace_dir" && filepath.Clean(given) == usual {
			return nil
		}
		if own := filepath.Join(c.dir, usual); c.leadsToUsual(setting, given) && isFilled(own) {
			return steps.Final(fmt.Errorf("%s: this init would empty %s, which Terraform takes for an older state to "+
				"move into the backend although it is the backend's own; set the backend's %s to just %q, or rename "+
				"it both there and on disk", c.unit.File, own, setting, usual))
		}
	}
	return nil
}

// checkNotEmptied returns an error if the call would take a local state that has lost its content for none at all, as
// after a full disk, or an init by another program. A state that is gone has been deleted on purpose.
func (c *call) checkNotEmptied() error {
	if c.Name != "plan" && c.Name != "apply" && c.Name != "destroy" && c.Name != "import" && c.Name != "refresh" {
		return nil
	}
	file := unitstate.Location(c.unit.Unit, c.typed, c.module)
	if !cache.IsTruncated(file) || !util.IsFile(file) {
		return nil
	}
	// A copy in the cache would come back from the unit's folder.
	if origin := util.Abs(c.unit.Dir, util.Rel(c.dir, file)); cache.IsTruncated(origin) && util.IsFile(origin) {
		file = origin
	}
	return fmt.Errorf("%s would start without its resources: the state %s is an empty file, but %[2]s.backup has some; "+
		"copy that over it, or to start afresh delete the empty file", c.unit.Dir, file)
}

// isFilled reports whether a path leads to a file or a folder that is not empty.
func isFilled(path string) bool {
	if entries, err := os.ReadDir(path); err == nil {
		return len(entries) > 0
	}
	info, err := os.Stat(path)
	return err == nil && info.Size() > 0
}
