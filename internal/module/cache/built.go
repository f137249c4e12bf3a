package cache

import (
	"encoding/hex"
	"path"
	"slices"

	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
)

// This file follows the copies that hooks have built for a saved plan, up to its apply.

// BuiltBy returns the copies in root that one of these hooks has changed, by name. Code and variable files are left
// out, since a saved plan holds what they say.
func (s *Seen) BuiltBy(root string, hooks []Editor) map[string]plans.Build {
	built := map[string]plans.Build{}
	for name, c := range s.in(root) {
		if base := path.Base(name); c.Content.Sum == "" || tfcode.IsCodeFile(base) || tfcode.IsVarFile(base) {
			continue
		}
		for _, by := range c.By {
			if slices.Contains(hooks, by) {
				built[name] = plans.Build{Hook: string(by), Origin: hex.EncodeToString([]byte(c.Of))}
			}
		}
	}
	return built
}

// Holds reports whether a copy in root is as a build has left it, or as Terraform or one of these hooks has since.
func (s *Seen) Holds(root, name string, build plans.Build, hooks []Editor) bool {
	by := s.in(root)[name].By
	if len(by) > 1 && by[len(by)-1] == earlierHooks {
		by = by[:len(by)-1]
	}
	allowed := append([]Editor{Editor(build.Hook), Terraform, Planner, earlierHooks}, hooks...)
	return len(by) > 0 && slices.Contains(allowed, by[len(by)-1])
}

// HasOrigin reports whether a copy in root is of the file that a build started from.
func (s *Seen) HasOrigin(root, name string, build plans.Build) bool {
	return hex.EncodeToString([]byte(s.in(root)[name].Of)) == build.Origin
}
