package command

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/base/schema"
	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/unit/datadir"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
	"github.com/terragrunt/terragrunt/util"
)

// checkInitKeepsState refuses an init that would empty the unit's state. An init that sets a backend up moves the states
// at Terraform's default paths there, and then empties those files. It spares them only if the backend has a default
// path letter for letter, not if it names the same file in another way.
func (c *call) checkInitKeepsState() error {
	if init := c.asRead(); init.SkipsBackend() || datadir.HasBackend(c.dataDir) && !init.Has("reconfigure") {
		return nil
	}
	used, _ := unitstate.UsedBackend(c.unit.Unit, c.typed, c.module) // What is known of it may be enough.
	if used.Type != "local" {
		return nil
	}
	for _, setting := range []string{"path", "workspace_dir"} {
		usual := backend.KindOf("local").Default(setting)
		given := cmp.Or(schema.Text(used.Values[setting]), usual)
		if given == usual || setting == "workspace_dir" && filepath.Clean(given) == usual {
			return nil
		}
		if own := filepath.Join(c.dir, usual); fsread.IsSame(util.Abs(c.dir, given), own) && isFilled(own) {
			return steps.Final(fmt.Errorf("%s: this init would empty %s, which Terraform takes for an older state to "+
				"move into the backend although it is the backend's own; set the backend's %s to just %q, or rename "+
				"it both there and on disk", c.unit.File, own, setting, usual))
		}
	}
	return nil
}

// isFilled reports whether a path leads to a file or a folder that is not empty.
func isFilled(path string) bool {
	if entries, err := os.ReadDir(path); err == nil {
		return len(entries) > 0
	}
	info, err := os.Stat(path)
	return err == nil && info.Size() > 0
}
