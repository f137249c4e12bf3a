package cmd

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/engine"
	"github.com/terragrunt/terragrunt/internal/estate"
	"github.com/terragrunt/terragrunt/internal/gitrepo"
	"github.com/terragrunt/terragrunt/internal/pipeline"
	"github.com/terragrunt/terragrunt/internal/schema"
	"github.com/terragrunt/terragrunt/internal/tfargs"
	"github.com/terragrunt/terragrunt/util"
)

func (c *command) ci(ctx context.Context) error {
	purpose := engine.Purpose(c.CI.Command).Offline()
	units := c.estate(purpose)
	if err := units.Discover(ctx, c.selection(), c.generation(false)); err != nil {
		return err
	}
	queue, err := units.Queue(ctx, c.selection())
	if err != nil {
		return err
	}
	top, ok := gitrepo.Root(c.dir)
	if !ok {
		top = c.dir
	}
	// name gives a path of the working tree or of a checkout from the top of the repository.
	name := func(node *estate.Node, path string) string {
		if node.Commit != "" && util.Within(node.Base, path) {
			return util.Rel(node.Base, path)
		}
		return util.Rel(top, path)
	}
	destroying := tfargs.Parse(c.CI.Command).Destroys(nil)
	excluded := queue.Excluded(purpose.Command, destroying)
	nodes := slices.DeleteFunc(slices.Clone(queue.Units), func(node *estate.Node) bool {
		if node.Removed {
			c.log.Warnf("%s was removed, so no job can run it; destroy it with run --all --filter-allow-destroy", node.Name())
		}
		return excluded[node] || node.Removed || queue.Outline(node).Skip
	})
	order := queue.Among(nodes)
	if destroying {
		order = order.Reversed()
	}

	jobs := make([]pipeline.Unit, len(nodes))
	estate.Each(nodes, func(i int, node *estate.Node) {
		jobs[i].Path = name(node, node.Dir)
		for _, dir := range order[node.Dir] {
			jobs[i].Dependencies = append(jobs[i].Dependencies, name(node, dir))
		}
		if c.Args[0] != "atlantis" {
			return
		}
		watched, skip := watches(ctx, units, queue, order, node)
		for _, path := range watched {
			if path = name(node, path); filepath.IsLocal(path) {
				jobs[i].Watches = append(jobs[i].Watches, path)
			}
		}
		jobs[i].AtlantisSkip = skip
	})
	options := pipeline.Options{Command: c.CI.Command, Setup: c.CI.Setup, Workflow: c.CI.Workflow}
	if units.HasStacks() {
		options.StacksDir = util.Rel(top, c.dir)
	}
	if err := pipeline.Write(c.log.Stdout(), c.Args[0], joinTwins(jobs), options); err != nil {
		return fmt.Errorf("ci %s: %w", c.Args[0], err)
	}
	return nil
}

// joinTwins makes one job of a unit that was selected both in the working tree and in a checkout.
func joinTwins(jobs []pipeline.Unit) []pipeline.Unit {
	var joined []pipeline.Unit
	index := map[string]int{}
	for _, job := range jobs {
		if i, seen := index[job.Path]; seen {
			joined[i].Dependencies = append(joined[i].Dependencies, job.Dependencies...)
		} else {
			index[job.Path], joined = len(joined), append(joined, job)
		}
	}
	return joined
}

// watches returns the absolute paths and globs that a unit, and those of its dependencies that have no project, are
// made from, and whether the unit asks to have no project itself.
func watches(ctx context.Context, units *estate.Estate, queue *estate.Queue, projects map[string][]string, node *estate.Node) (paths []string, skip bool) {
	sources := []*estate.Node{node}
	for i := 0; i < len(sources); i++ {
		for _, dir := range queue.Graph[sources[i].Dir] {
			if _, isProject := projects[dir]; !isProject && !slices.Contains(sources, queue.Nodes[dir]) {
				sources = append(sources, queue.Nodes[dir])
			}
		}
	}
	for _, source := range sources {
		inputs := units.Inputs(ctx, source)
		paths = slices.Concat(paths, slices.DeleteFunc(inputs.Files, util.IsDir), inputs.Globs)
		for _, dir := range inputs.Dirs {
			paths = append(paths, filepath.Join(dir, "**", "*"))
		}
		if extra := inputs.Locals["extra_atlantis_dependencies"]; schema.IsSequence(extra) {
			for _, path := range extra.AsValueSlice() {
				if path.IsKnown() && !path.IsNull() && path.Type() == cty.String {
					paths = append(paths, util.Abs(source.Dir, path.AsString()))
				}
			}
		}
		if source != node {
			paths = append(paths, filepath.Join(source.Dir, "*"))
		} else if flag := inputs.Locals["atlantis_skip"]; !flag.IsNull() {
			skip = flag.RawEquals(cty.True) || flag.RawEquals(cty.StringVal("true"))
		}
	}
	return paths, skip
}
