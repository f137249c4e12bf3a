package tree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
	"github.com/terragrunt/terragrunt/internal/stack/filter"
	"github.com/terragrunt/terragrunt/internal/stack/generate"
	"github.com/terragrunt/terragrunt/util"
)

const (
	defaultFiltersFile  = ".terragrunt-filters"
	defaultExcludesFile = ".terragrunt-excludes"
)

// Selection says which units and stacks a command is for. Paths and globs start at the working folder.
// The zero value takes all that lie there, less what its filters file and excludes file say.
type Selection struct {
	Queries       []string
	FiltersFile   string
	NoFiltersFile bool
	// Affected adds the range from the default branch to HEAD.
	Affected bool
	// Boundary is the folder that the traversals of queries stay in, unless they name their own. It may be "".
	Boundary string

	IncludeDirs, ExcludeDirs []string
	ExcludesFile             string
	// Reading names files whose readers are taken; in a legacy invocation, whose includers alone are.
	Reading       []string
	StrictInclude bool
	// AllowMissing makes a dependency that does not exist a warning.
	AllowMissing bool

	IncludeExternal, ExcludeExternal bool
	// Graph takes the working folder's unit and its dependents below GraphRoot, or else in its repository.
	Graph     bool
	GraphRoot string
}

// Selector is a selection whose queries have been read, for one tree.
type Selector struct {
	Tree      *Tree
	selection Selection
	// Queries are those that were written as queries, and not as older flags.
	Queries filter.Set
}

// Selector reads the queries of a selection.
func (t *Tree) Selector(ctx context.Context, selection Selection) (*Selector, error) {
	texts := selection.Queries
	if !selection.NoFiltersFile {
		lines, err := filter.ReadFile(util.Abs(t.Dir, cmp.Or(selection.FiltersFile, defaultFiltersFile)))
		if err != nil && (selection.FiltersFile != "" || !errors.Is(err, fs.ErrNotExist)) {
			return nil, fmt.Errorf("reading the filters file: %w", err)
		}
		texts = slices.Concat(texts, lines)
	}
	if selection.Affected {
		repository := gitrepo.Repo{Dir: t.Dir, Env: t.Env}
		if repository.Dirty(ctx) {
			t.Log.Warnf("There is uncommitted work, which --filter-affected does not see")
		}
		texts = append(slices.Clone(texts), "["+repository.DefaultBranch(ctx)+"...HEAD]")
	}
	if selection.Boundary != "" {
		isGraphRoot := selection.Graph && selection.GraphRoot == ""
		if err := t.checkBoundary(filter.Boundary{Dir: selection.Boundary, OfDependents: isGraphRoot}); err != nil {
			return nil, err
		}
	}
	selection.GraphRoot = cmp.Or(selection.GraphRoot, selection.Boundary)
	s := &Selector{Tree: t, selection: selection}
	for _, text := range texts {
		query, err := filter.Parse(text, selection.Boundary)
		if err != nil {
			return nil, err
		}
		for _, boundary := range query.Boundaries() {
			if err := t.checkBoundary(boundary); err != nil {
				return nil, fmt.Errorf("filter %q: %w", text, err)
			}
		}
		s.Queries = append(s.Queries, query)
	}
	if query, found := s.Queries.Ambiguous(); found {
		t.Log.WarnOnce("ambiguous query", "The filter %q adds to what the others select, although it starts with a "+
			"negation; to subtract, give the negation a query of its own", query)
	}
	return s, nil
}

// allQueries returns the queries, followed by those that the older flags and the excludes file stand for.
func (s *Selector) allQueries() (filter.Set, error) {
	excluded, err := s.excludedDirs()
	set := slices.Clone(s.Queries)
	add := func(values []string, asQuery func(string) (filter.Query, error)) {
		for _, value := range values {
			query, invalid := asQuery(value)
			set, err = append(set, query), cmp.Or(err, invalid)
		}
	}
	add(s.selection.IncludeDirs, filter.PathQuery)
	add(excluded, filter.ExcludePathQuery)
	add(s.selection.Reading, filter.ReadingQuery)
	if err != nil || s.Tree.Legacy.SelectsByFolders {
		return set, err
	}
	// Since Terragrunt 1.0 a line of the file is a query too, so that a bare name matches at any depth.
	for _, line := range excluded[len(s.selection.ExcludeDirs):] {
		if query, err := filter.Parse("!"+line, s.selection.Boundary); err == nil && !strings.ContainsAny(line, "[|!") {
			set = append(set, query)
		}
	}
	return set, nil
}

// excludedDirs returns the globs of the flags, followed by the lines of the excludes file.
func (s *Selector) excludedDirs() ([]string, error) {
	lines, err := filter.ReadFile(util.Abs(s.Tree.Dir, cmp.Or(s.selection.ExcludesFile, defaultExcludesFile)))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading the excludes file: %w", err)
	}
	if err != nil && cmp.Or(s.selection.ExcludesFile, defaultExcludesFile) != defaultExcludesFile {
		// A script may name the file for every folder, so it is not refused.
		s.Tree.Log.WarnOnce("no excludes file", "There is no excludes file %s in %s, so it excludes nothing",
			s.selection.ExcludesFile, s.Tree.Dir)
	}
	return slices.Concat(s.selection.ExcludeDirs, lines), nil
}

// IsFiltered reports whether a filter or a flag may leave out units.
func (s *Selector) IsFiltered() bool {
	return len(s.Queries)+len(s.selection.IncludeDirs)+len(s.selection.ExcludeDirs)+len(s.selection.Reading) > 0 ||
		s.selection.ExcludesFile != "" || s.selection.StrictInclude
}

// NamesUnits reports whether the selection asks for certain units, as opposed to leaving some out.
func (s *Selector) NamesUnits() bool {
	return len(s.Queries)-len(s.Queries.Exclusions())+len(s.selection.IncludeDirs)+len(s.selection.Reading) > 0
}

// NoteEmpty warns that the selection has taken no units, or files, if a filter or a flag may be the cause.
func (s *Selector) NoteEmpty(things string) {
	if s.IsFiltered() {
		s.warnOfNo(things)
	}
}

func (s *Selector) warnOfNo(things string) {
	s.Tree.Log.WarnOnce("no "+things, "The selection takes no %s", things)
}

// Files returns whether the selection chooses a file, for a command that works on files and not units.
func (s *Selector) Files() (func(path string) bool, error) {
	chosen, err := s.Queries.Files(s.Tree.Dir)
	included, excluded := s.matcher(s.selection.IncludeDirs), s.matcher(s.selection.ExcludeDirs)
	return func(path string) bool {
		dir := filepath.Dir(path)
		return chosen(path) && !excluded(dir) && (len(s.selection.IncludeDirs) == 0 || included(dir))
	}, err
}

// Stacks returns the generator of those stacks of the working folder that the queries choose.
func (s *Selector) Stacks(ctx context.Context) generate.Generator {
	t := s.Tree
	stacks, queries := t.StacksIn(t.Dir), s.Queries.ForStacks()
	if len(queries) == 0 {
		return stacks
	}
	stacks.Choose = func(all []string) (files []string, err error) {
		chosen, err := t.filter(ctx, queries, t.nodesOf(t.Dir, all))
		for _, node := range chosen {
			if node.IsStack && node.Commit == "" {
				files = append(files, node.File)
			}
		}
		if err == nil && len(files) == 0 {
			s.warnOfNo("stacks")
		}
		return files, err
	}
	return stacks
}
