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
		if tfcode.IsLoaded(path.Base(name)) {
			continue
		}
		for _, by := range c.By {
			if slices.Contains(hooks, by) {
				built[name] = plans.Build{Hook: string(by), Origin: c.Of.text(), Content: c.Content.Sum.text()}
			}
		}
	}
	return built
}

// Lost returns the names of the built copies in root that have been put back, and of those that are in doubt: their
// origin has changed, or an editor other than the expected ones has changed them last.
func (s *Seen) Lost(root string, built map[string]plans.Build, expected []Editor) (undone, doubtful []string) {
	copies := s.in(root)
	for _, name := range slices.Sorted(maps.Keys(built)) {
		c, build := copies[name], built[name]
		editors := slices.DeleteFunc(slices.Clone(c.By), func(by Editor) bool { return by == earlierHooks })
		switch {
		case c.Of.text() != build.Origin:
			doubtful = append(doubtful, name)
		case c.Content.Sum.text() == build.Content:
		case !slices.Contains(c.By, Editor(build.Hook)) && !slices.Contains(c.By, earlierHooks):
			undone = append(undone, name)
		case len(editors) == 0 || !slices.Contains(expected, editors[len(editors)-1]):
			doubtful = append(doubtful, name)
		}
	}
	return undone, doubtful
}

func (d digest) text() string { return hex.EncodeToString([]byte(d)) }
