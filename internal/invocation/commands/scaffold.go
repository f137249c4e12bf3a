package commands

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/internal/invocation/flags"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/tools/scaffold"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/util"
)

type scaffoldOptions struct {
	scaffold.Options
	listing scaffold.Listing
}

func scaffoldCommand(s *flags.Shared) Command {
	o := &scaffoldOptions{}
	own := o.flags(
		flags.List("var", &o.Vars, "NAME=VALUE", "Set a variable of the template."),
		flags.List("var-file", &o.VarFiles, "FILE", "Read the template's variables from a YAML file."),
		flags.Path("output-folder", &o.OutputDir, "DIR", "Write the unit here.").FromShellDir(),
		flags.Switch("no-dependency-prompt", &o.NoDependencyPrompt, "Do not ask before a template's dependencies."),
	)
	return Command{
		Name: "scaffold", Summary: "Write a new unit for a module.",
		Operands: Operands{Usage: "MODULE_URL [TEMPLATE_URL]", Min: 1, Max: 2},
		Groups:   []flags.Group{own, s.Feature, s.Backend}, run: o.scaffold,
		Examples: []string{"scaffold ../../modules/vpc --output-folder vpc"},
	}
}

func catalogCommand() Command {
	o := &scaffoldOptions{}
	own := o.flags(append([]flags.Flag{
		flags.Text("format", &o.listing.Format, "FORMAT", "tui (default; a list to choose from), jsonl or md.").
			OneOf(scaffold.List, scaffold.JSONLines, scaffold.Markdown),
		flags.Text("ignore-file", &o.listing.IgnoreFile, "FILE", "Leave out the paths that this file lists."),
	}, flags.OfContentStore()...)...)
	return Command{
		Name: "catalog", Summary: "Choose a module from a repository and scaffold it.",
		Operands: Operands{Usage: "[REPO_URL]", Max: 1}, Groups: []flags.Group{own}, run: o.catalog,
	}
}

// flags returns one command's own flags, then those of both.
func (o *scaffoldOptions) flags(own ...flags.Flag) flags.Group {
	return flags.Own(append(own,
		flags.Text("root-file-name", &o.RootFileName, "NAME", "The root configuration that the unit includes."),
		flags.Switch("no-include-root", &o.NoIncludeRoot, "Include no root configuration."),
		flags.Switch("no-shell", &o.NoShell, "Let templates run no shell commands."),
		flags.Switch("no-hooks", &o.NoHooks, "Let templates run no hooks."),
	)...)
}

func (o *scaffoldOptions) scaffold(ctx context.Context, a *app) error {
	o.ModuleURL, o.TemplateURL = a.Args[0], append(a.Args, "")[1]
	return scaffold.Run(ctx, o.complete(ctx, a))
}

func (o *scaffoldOptions) catalog(ctx context.Context, a *app) error {
	o.listing.URLs = a.Args
	if len(a.Args) == 0 {
		var err error
		if o.listing.UnitSources, err = unitSources(ctx, a); err != nil {
			a.log.Warnf("The repositories that units use are not listed: %s", steps.Explain(err))
		}
	}
	return scaffold.Catalog(ctx, o.complete(ctx, a), o.listing)
}

// unitSources returns terraform.source, by folder, of the units below the working folder. It evaluates nothing else.
func unitSources(ctx context.Context, a *app) (map[string]string, error) {
	purpose := a.purpose(eval.UnknownOutputs)
	purpose.Discovery, purpose.Many = true, true
	found, err := a.session.Tree(purpose).Walker.Walk(a.WorkingDir)
	sources := map[string]string{}
	for _, file := range found.Units {
		u, err := a.session.Open(ctx, load.RefOf(file), purpose.Offline())
		if err == nil {
			err = u.Evaluate(eval.Source)
		}
		if err != nil {
			// The units of a catalog need values that only a stack gives them.
			a.log.Debugf("The source of %s is not listed: %s", file, steps.Explain(err))
		} else if address := u.Config.Source(); address != "" {
			sources[u.Dir] = address
		}
	}
	return sources, err
}

// complete returns the options with all that no flag gives.
func (o *scaffoldOptions) complete(ctx context.Context, a *app) scaffold.Options {
	if a.Strict("root-terragrunt-hcl") {
		o.RootFileName = cmp.Or(o.RootFileName, "root.hcl")
	}
	o.WorkingDir, o.Catalog, o.FollowLinks = a.WorkingDir, o.catalogBlock(ctx, a), a.Unit.FollowLinks
	o.Access = a.session.Access()
	o.Runner, o.Asker, o.Log = a.session.Runner, a.session.Asker, a.log
	return o.Options
}

// catalogBlock returns the block of the working folder's configuration, or else of the root file at or above it.
func (o *scaffoldOptions) catalogBlock(ctx context.Context, a *app) scaffold.CatalogBlock {
	roots := a.session.Loader.Nearest(a.WorkingDir, cmp.Or(o.RootFileName, "root.hcl"), eval.UnitFile)
	for _, file := range slices.Insert(roots, 0, eval.ConfigIn(a.WorkingDir)) {
		if !util.IsFile(file) {
			continue
		}
		u, err := a.session.Open(ctx, load.RefOf(file), a.purpose(eval.UnknownOutputs))
		if err == nil {
			err = u.Evaluate(eval.Catalog)
		}
		if err != nil {
			a.log.Warnf("The catalog block of %s, if it has one, is not used: %s", file, steps.Explain(err))
			continue
		}
		for _, layer := range u.Layers() {
			if block := layer.Config.Catalog; block != nil {
				return scaffold.CatalogBlock{
					Dir: filepath.Dir(layer.Path), URLs: block.URLs, DefaultTemplate: block.DefaultTemplate,
					NoShell: block.NoShell, NoHooks: block.NoHooks,
				}
			}
		}
	}
	return scaffold.CatalogBlock{}
}
