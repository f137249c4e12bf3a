package cache

import (
	"encoding/hex"
	"maps"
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
		if c.Content.Sum == "" || tfcode.IsLoaded(path.Base(name)) {
			continue
		}
		for _, by := range c.By {
			if slices.Contains(hooks, by) {
				built[name] = plans.Build{Hook: string(by), Origin: c.originText()}
			}
		}
	}
	return built
}

// Lost returns the names of the built copies in root that have been put back, and of those that are in doubt: their
// origin has changed, or one of the hooks that may overwrite them has come last.
func (s *Seen) Lost(root string, built map[string]plans.Build, overwriting []Editor) (undone, doubtful []string) {
	for _, name := range slices.Sorted(maps.Keys(built)) {
		c, hook := s.in(root)[name], Editor(built[name].Hook)
		at := slices.Index(c.By, hook)
		switch {
		case c.originText() != built[name].Origin:
			doubtful = append(doubtful, name)
		case at < 0 && !slices.Contains(c.By, earlierHooks):
			undone = append(undone, name)
		case slices.ContainsFunc(c.By[at+1:], func(by Editor) bool { return slices.Contains(overwriting, by) }):
			doubtful = append(doubtful, name)
		}
	}
	return undone, doubtful
}

func (c copied) originText() string { return hex.EncodeToString([]byte(c.Of)) }
