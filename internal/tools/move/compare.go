package move

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/module/source"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/stack/trial"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/util"
)

// side is the repository with the folder in one of its two places.
type side struct {
	*trial.View
	trial.Repository
}

// newSide returns the repository after a move, with what edited gives for each edit written to it.
func (p *Plan) newSide(ctx context.Context, move trial.Move, edited func(*edit) (string, []byte)) (side, error) {
	view, err := trial.New(p.tree.Setup, p.Purpose, p.top, move)
	if err != nil {
		return side{}, err
	}
	p.cleanUps = append(p.cleanUps, view.Close)
	for _, e := range p.edits {
		if err := view.Write(edited(e)); err != nil {
			return side{}, err
		}
	}
	repository, err := view.Repository(ctx, p.top)
	return side{view, repository}, err
}

// compare finds the units that the move concerns, and notes the paths that will no longer lead where they did.
func (p *Plan) compare(ctx context.Context, before, after side) error {
	if err := p.compareStacks(before, after); err != nil {
		return err
	}
	p.compareLinks(before)
	for _, old := range before.Units {
		dir := before.Out(old.Dir)
		now, isMoved := after.Tree.At(after.In(p.Apply(dir))), p.Holds(dir)
		mayFail := !isMoved || before.IsTemplate(dir)
		switch {
		case now.Missing && !mayFail:
			return fmt.Errorf("%s would be no unit at %s, so its state has no place", p.name(dir), p.name(p.Apply(dir)))
		case now.Missing:
			p.note("%s will no longer be a unit", p.name(dir))
			continue
		}
		was, is := before.pathsOf(ctx, old), after.pathsOf(ctx, now)
		name := p.name(after.Out(now.Dir))
		if err := after.Tree.Outline(ctx, now).Err; err != nil && before.Tree.Outline(ctx, old).Err == nil {
			p.note("%s will fail until you correct it: %s", name, after.Out(steps.Explain(err)))
		} else {
			p.compareEffects(ctx, before, after, old, now)
		}
		p.comparePaths(before, name, was, is)
		usesFolder := func(path usedPath) bool {
			return !path.isEdge && (p.Holds(path.target) || p.Reverse().Holds(path.target))
		}
		if !isMoved && !slices.ContainsFunc(slices.Concat(was, is), usesFolder) {
			continue
		}
		u, err := p.newUnit(ctx, before, after, old, now)
		switch {
		case err != nil && mayFail:
			p.note("%s: its state is left where it is: %v", p.name(dir), err)
		case err != nil:
			return err
		default:
			u.isTemplate, p.units = before.IsTemplate(dir), append(p.units, u)
		}
	}
	return nil
}

// compareStacks refuses to move a stack that cannot be generated in both places, since its units have states.
func (p *Plan) compareStacks(before, after side) error {
	for _, s := range []side{before, after} {
		for _, dir := range slices.Sorted(maps.Keys(s.Ungenerated)) {
			if p.Holds(dir) || p.Reverse().Holds(dir) {
				return fmt.Errorf("the stack cannot be generated at %s, so its states cannot be found: %w",
					p.name(dir), s.Ungenerated[dir])
			}
			p.note("the stack %s cannot be generated, so its units are not checked: %v", p.name(dir), s.Ungenerated[dir])
		}
	}
	return nil
}

// compareLinks notes the links that will lead elsewhere.
func (p *Plan) compareLinks(before side) {
	for _, path := range p.files.links {
		text, err := os.Readlink(path)
		if err != nil {
			continue // It has gone meanwhile.
		}
		oldPath, newPath := p.Reverse().Apply(path), p.Apply(path)
		was, is := util.Abs(filepath.Dir(oldPath), text), util.Abs(filepath.Dir(newPath), text)
		if p.isLost(before, was, is) {
			p.note("the link %s has to lead to %s", p.name(newPath), p.name(p.Apply(was)))
		}
	}
}

// isLost reports whether a path that led to something, and now leads to is, no longer leads to that.
func (p *Plan) isLost(before side, was, is string) bool {
	if is == p.Apply(was) {
		return false
	}
	_, wasErr := os.Stat(before.In(was))
	return wasErr == nil
}

// usedPath is a path that a unit has evaluated.
type usedPath struct {
	// what names the setting, and at its place if that is known.
	what, at string
	target   string
	isEdge   bool
}

// pathsOf returns a unit's dependencies, includes and local source, and then the files that it reads.
func (s side) pathsOf(ctx context.Context, node *tree.Node) []usedPath {
	var paths []usedPath
	outline, own := s.Tree.Outline(ctx, node), s.Out(node.File)
	for i, edge := range outline.Edges {
		what := fmt.Sprintf("the config_path of %q", edge.Name)
		if edge.Name == "" {
			what = fmt.Sprintf("path %d of its dependencies",
				1+i-slices.IndexFunc(outline.Edges, func(e tree.Edge) bool { return e.Name == "" }))
		}
		at := fmt.Sprintf("%s:%d", s.Out(edge.At.Filename), edge.At.Start.Line)
		paths = append(paths, usedPath{what, at, s.Out(edge.Path), true})
	}
	for _, label := range slices.Sorted(maps.Keys(outline.Includes)) {
		paths = append(paths, usedPath{what: fmt.Sprintf("the include %q", label), at: own,
			target: s.Out(outline.Includes[label])})
	}
	if module, err := source.Parse(outline.Source, node.Dir); err == nil && module.LocalModuleDir() != "" {
		paths = append(paths, usedPath{what: "its source", at: own, target: s.Out(module.LocalModuleDir())})
	}
	for _, file := range outline.Reads {
		paths = append(paths, usedPath{target: s.Out(file)})
	}
	return paths
}

// comparePaths notes the paths of a unit that are not rewritten and have to be.
func (p *Plan) comparePaths(before side, name string, oldPaths, paths []usedPath) {
	for _, was := range oldPaths {
		i := slices.IndexFunc(paths, func(is usedPath) bool { return is.what == was.what })
		if was.what != "" && i >= 0 && p.isLost(before, was.target, paths[i].target) {
			p.note("%s: %s (%s) cannot be rewritten; it will lead to %s and no longer to %s", name, was.what,
				p.name(paths[i].at), p.name(paths[i].target), p.name(p.Apply(was.target)))
		}
	}
}

// compareInputs notes the inputs that change with a unit's path.
func (p *Plan) compareInputs(u *unit) {
	was, is := u.before.Inputs(), u.after.Inputs()
	both := map[string]cty.Value{}
	maps.Copy(both, was)
	maps.Copy(both, is)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		a, hasA := was[name]
		b, hasB := is[name]
		if hasA != hasB || !a.RawEquals(b) {
			u.changedInputs = append(u.changedInputs, name)
		}
	}
	if u.changedInputs != nil {
		p.note("%s: these inputs change with the path, which may replace resources: %s", p.name(u.after.Dir),
			strings.Join(u.changedInputs, ", "))
	}
}
