package commands

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/config"
	"github.com/terragrunt/terragrunt/internal/base/glob"
	"github.com/terragrunt/terragrunt/internal/invocation/flags"
	"github.com/terragrunt/terragrunt/internal/stack/generate"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tools/pipeline"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/manifest"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/util"
)

type ciOptions struct {
	pipeline.Options
	// check is the file to compare the output with, or "" to print it.
	check string
}

func ciCommand(s *flags.Shared) Command {
	o := &ciOptions{Options: pipeline.Options{Command: []string{"plan"}}}
	own := flags.Own(
		flags.CommandLine("command", &o.Command, "The Terraform command that the jobs run; plan by default."),
		flags.List("setup", &o.Setup, "COMMAND", "Run this first in each job."),
		flags.Text("workflow", &o.Workflow, "NAME", "For Atlantis, the workflow of a project that names none."),
		// TG_CHECK is for hcl fmt.
		flags.Path("check", &o.check, "FILE", "Print nothing, and fail unless this file is up to date.").
			NoVariable().Variable("TG_CI_CHECK"),
	)
	unit := flags.Group{Title: s.Unit.Title, Flags: append([]flags.Flag{s.Flag("config")}, s.Credentials...)}
	kinds := []string{"matrix", "github", "gitlab", "atlantis"}
	return Command{
		Name: "ci", Summary: "Print a CI pipeline that runs the units in order.",
		Operands:   Operands{Usage: strings.Join(kinds, "|"), Min: 1, Max: 1, Choices: kinds},
		Groups:     []flags.Group{own, unit, s.Filter, s.Stacks, s.Discovery, sourceMap(s), s.Queue, s.Feature, s.Backend},
		Intolerant: true, Settle: o.settle, run: o.run,
		Examples: []string{
			"ci gitlab --filter '...[main]' --command apply", "ci atlantis --workflow terragrunt",
			"ci github --check .github/workflows/units.yml",
		},
	}
}

func (o *ciOptions) run(ctx context.Context, a *app) error {
	if a.Config != "" {
		a.log.Warnf("The units are chosen and ordered by %s, but %s", a.Config, jobsAndConfig)
	}
	purpose := load.PurposeOf(o.Command...).Offline()
	found, err := a.find(ctx, purpose, a.generation(false))
	if err != nil {
		return err
	}
	queue, err := found.Queue(ctx)
	if err != nil {
		return err
	}
	units := found.Tree
	name := units.InRepository
	destroying := tfargs.Parse(o.Command).Destroys(nil)
	excluded := queue.Excluded(purpose.Command, destroying)
	members := generate.NewMembers(a.session, a.log, purpose)
	nodes := slices.DeleteFunc(slices.Clone(queue.Units), func(node *tree.Node) bool {
		if node.Removed {
			a.log.Warnf("%s was removed, so no job can run it; destroy it with run --all --filter-allow-destroy", node.Name())
		}
		// A job's fresh checkout lacks the folder of a unit that has left its stack.
		return excluded[node] || node.Removed || queue.Outline(node).Skip || members.Warn(ctx, node.File)
	})
	if err := checkLateExclusions(a, queue, nodes, purpose); err != nil {
		return err
	}
	queue.AddLateReads(ctx, purpose)
	order := queue.RunOrder(nodes, destroying)
	jobs := make([]pipeline.Unit, len(nodes))
	errs := make([]error, len(nodes))
	tree.Each(nodes, func(i int, node *tree.Node) {
		jobs[i].Path = name(node, node.Dir)
		for _, dir := range order[node.Dir] {
			jobs[i].Dependencies = append(jobs[i].Dependencies, name(queue.Nodes[dir], dir))
		}
		if a.Args[0] == "atlantis" {
			jobs[i].Watches, jobs[i].Atlantis, errs[i] = watches(ctx, units, queue, order, node)
		}
	})
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("ci %s: %w", a.Args[0], err)
	}
	// A job also needs the generated units that its own depends on.
	for _, node := range queue.Nodes {
		if stacks, _ := units.Origins(ctx, node); len(stacks) > 0 && !node.Removed && !a.NoStackGenerate {
			o.StackDirs = append(o.StackDirs, name(node, stacks[len(stacks)-1].Dir))
		}
	}
	o.StackDirs = slices.Compact(slices.Sorted(slices.Values(o.StackDirs)))
	o.Warn = a.log.Warnf
	if err := o.deliver(a, joinSameUnits(jobs)); err != nil {
		return fmt.Errorf("ci %s: %w", a.Args[0], err)
	}
	return nil
}

// checkLateExclusions finds the units whose exclude block rests on outputs. ci reads none, and a job, which runs one
// unit, heeds such a block only with no_run. A command that changes state is refused.
func checkLateExclusions(a *app, queue *tree.Queue, nodes []*tree.Node, purpose load.Purpose) error {
	late := slices.DeleteFunc(slices.Clone(nodes), func(node *tree.Node) bool {
		outline := queue.Outline(node)
		if !outline.ExcludesLate || steps.IsTrue(outline.Exclude.NoRun) {
			return true
		}
		ifTrue := config.Exclude{If: true, Actions: outline.Exclude.Actions}
		return len(ifTrue.Actions) > 0 && !ifTrue.AppliesTo(purpose.Command)
	})
	if len(late) == 0 {
		return nil
	}
	err := fmt.Errorf("ci %s: the exclude block of %s rests on a dependency, so a job would run what `run --all` may "+
		"leave out; add no_run = true to the block, or filter the unit out", a.Args[0], tree.Listed(tree.Names(late)))
	if purpose.ChangesState() {
		return err
	}
	a.log.Warnf("%v", err)
	return nil
}

// deliver prints the configuration, or compares it with the file of --check.
func (o *ciOptions) deliver(a *app, jobs []pipeline.Unit) error {
	if o.check == "" {
		return pipeline.Write(a.log.Stdout(), a.Args[0], jobs, o.Options)
	}
	var want bytes.Buffer
	if err := pipeline.Write(&want, a.Args[0], jobs, o.Options); err != nil {
		return err
	}
	return pipeline.Check(o.check, want.Bytes())
}

// joinSameUnits makes one job of a unit that was selected both in the working tree and in a checkout.
func joinSameUnits(jobs []pipeline.Unit) []pipeline.Unit {
	var joined []pipeline.Unit
	index := map[string]int{}
	for _, job := range jobs {
		job.Dependencies = slices.DeleteFunc(job.Dependencies, func(path string) bool { return path == job.Path })
		if i, seen := index[job.Path]; seen {
			joined[i].Dependencies = append(joined[i].Dependencies, job.Dependencies...)
		} else {
			index[job.Path], joined = len(joined), append(joined, job)
		}
	}
	return joined
}

// watches returns the files that a unit, and those of its dependencies that have no project, are
// made from, and what the unit asks of its own project.
func watches(
	ctx context.Context, units *tree.Tree, queue *tree.Queue, projects map[string][]string, node *tree.Node,
) (watched pipeline.Watches, own pipeline.Atlantis, err error) {
	sources := []*tree.Node{node}
	for i := 0; i < len(sources); i++ {
		for _, dir := range queue.Graph[sources[i].Dir] {
			if _, isProject := projects[dir]; !isProject && !slices.Contains(sources, queue.Nodes[dir]) {
				sources = append(sources, queue.Nodes[dir])
			}
		}
	}
	// Globs hold the names of folders escaped, so they are moved to the repository's root by way of the unit's folder.
	absolute, fromRoot := glob.Join(node.Dir, ""), units.InRepository(node, node.Dir)
	for _, source := range sources {
		all, asked, failure := madeFrom(ctx, units, source)
		if source == node {
			own, err = asked, failure
		}
		for _, file := range all.Files {
			watched.Files = append(watched.Files, units.InRepository(node, file))
		}
		for _, dir := range all.Dirs {
			watched.Dirs = append(watched.Dirs, units.InRepository(node, dir))
		}
		for _, pattern := range all.Globs {
			watched.Globs = append(watched.Globs, glob.Join(fromRoot, util.Rel(absolute, pattern)))
		}
	}
	return watched, own, err
}

// madeFrom returns the files whose change should make Atlantis plan a unit, and what it asks of its project.
func madeFrom(ctx context.Context, units *tree.Tree, node *tree.Node) (manifest.Manifest, pipeline.Atlantis, error) {
	all, files := units.Manifest(ctx, node)
	stacks, sources := units.Origins(ctx, node)
	for i, stack := range stacks {
		own, _ := units.Manifest(ctx, stack)
		all.Files, all.Globs = append(all.Files, own.Files...), append(all.Globs, own.Globs...)
		if sources[i] != "" {
			all.Dirs = append(all.Dirs, sources[i])
		}
	}
	all.Files = slices.DeleteFunc(all.Files, util.IsDir)
	below := func(other *tree.Node) bool { return other != node && util.Within(node.Dir, other.Dir) }
	if !slices.ContainsFunc(units.Around(node), below) {
		all.Dirs = append(all.Dirs, node.Dir)
	}
	if files == nil {
		return all, pipeline.Atlantis{}, fmt.Errorf("%s: its locals cannot be read; see hcl validate", node.Name())
	}
	asked, err := pipeline.AtlantisLocals(files, node.Dir)
	if err != nil {
		err = fmt.Errorf("%s: %w", node.Name(), err)
	}
	all.Globs = slices.Concat(all.Globs, asked.Globs)
	return all, asked, err
}
