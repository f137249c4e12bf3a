package move

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/util"
)

// effects are what a unit's whole configuration comes to on one side, as far as that is known without outputs,
// credentials or new programs.
type effects struct {
	errors hcl.Diagnostics
	// files are the real paths of the existing files that it reads or hands to programs, apart from its includes.
	files []string
	// settings are those that decide where and as whom it acts, by their names for the user.
	settings map[string]string
}

func (p *Plan) effectsOf(ctx context.Context, s side, node *tree.Node) effects {
	purpose := p.Purpose
	purpose.WithoutCredentials = true
	u := p.tree.Evaluator.Glance(ctx, node.Ref, purpose, eval.All)
	if u == nil {
		return effects{}
	}
	found := effects{settings: map[string]string{"iam_role": s.Out(u.Config.IAMRole)}}
	found.errors, _ = errors.AsType[hcl.Diagnostics](u.Err())
	for _, block := range u.Config.Generate {
		if !block.Disable {
			found.settings[fmt.Sprintf("generate %q", block.Name)] = s.Out(block.Contents)
		}
	}
	includes := slices.Collect(maps.Values(u.Includes()))
	for _, path := range slices.Concat(u.Reads().Marked, u.Reads().Other, handedOn(u)) {
		if path = util.Abs(u.Dir, path); util.IsFile(path) && !slices.Contains(includes, path) {
			found.files = append(found.files, s.Out(path))
		}
	}
	found.files = slices.Compact(slices.Sorted(slices.Values(found.files)))
	return found
}

// handedOn returns what may be paths among the words that a unit gives to Terraform and to its hooks.
func handedOn(u *load.Unit) []string {
	var words []string
	for _, hook := range slices.Concat(u.Terraform().BeforeHooks, u.Terraform().AfterHooks) {
		words = append(words, hook.Execute...)
	}
	for _, hook := range u.Terraform().ErrorHooks {
		words = append(words, hook.Execute...)
	}
	// A hook's relative path starts at the run folder, which is not there yet.
	words = slices.DeleteFunc(words, func(word string) bool { return !filepath.IsAbs(word) })
	return append(u.Arguments().VarFiles(u.Dir), words...)
}

// compareEffects notes what a unit will do differently. An optional file that is no longer found fails nothing, so
// only this tells of it.
func (p *Plan) compareEffects(ctx context.Context, before, after side, old, now *tree.Node) {
	name, was, is := p.name(after.Out(now.Dir)), p.effectsOf(ctx, before, old), p.effectsOf(ctx, after, now)
	fresh := slices.DeleteFunc(is.errors, func(diag *hcl.Diagnostic) bool {
		return slices.ContainsFunc(was.errors, func(other *hcl.Diagnostic) bool {
			return diag.Summary == other.Summary && (diag.Subject == nil || other.Subject == nil ||
				diag.Subject.Start.Line == other.Subject.Start.Line)
		})
	})
	if fresh.HasErrors() {
		p.note("%s will fail until you correct it: %s", name, after.Out(steps.Explain(fresh)))
		return
	}
	for i, file := range was.files {
		was.files[i] = p.Apply(file)
	}
	if lost := p.namesNotIn(was.files, is.files); lost != "" {
		p.note("%s will no longer use %s", name, lost)
	}
	if gained := p.namesNotIn(is.files, was.files); gained != "" {
		p.note("%s will start to use %s", name, gained)
	}
	var changed []string
	for _, key := range slices.Concat(slices.Collect(maps.Keys(was.settings)), slices.Collect(maps.Keys(is.settings))) {
		// A path into the folder has to change.
		if text := is.settings[key]; text != was.settings[key] &&
			text != strings.ReplaceAll(was.settings[key], filepath.ToSlash(p.From), filepath.ToSlash(p.To)) {
			changed = append(changed, key)
		}
	}
	if slices.Sort(changed); changed != nil {
		p.note("%s: these settings change with the path, which may mean another account or region: %s", name,
			strings.Join(slices.Compact(changed), ", "))
	}
}

// namesNotIn lists the paths that are not among the others.
func (p *Plan) namesNotIn(paths, others []string) string {
	var names []string
	for _, path := range paths {
		if !slices.Contains(others, path) {
			names = append(names, p.name(path))
		}
	}
	return strings.Join(names, ", ")
}
