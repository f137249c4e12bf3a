// Package filter parses the queries of --filter and selects components with them.
package filter

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/terragrunt/terragrunt/internal/base/glob"
)

// Component is a unit or a stack. Two are the same only if all their fields are.
type Component struct {
	// Dir is the absolute, clean folder.
	Dir   string
	Stack bool
	// Base is the folder that relative paths in a query start from: the working folder, or a checkout's root.
	Base string
	// External is set outside the working folder.
	External bool
	// Elsewhere is set in a checkout, outside the folder that stands for the working folder there.
	Elsewhere bool
	// Template is set for such a unit that a range has found to serve only as the source of stacks' units.
	Template bool
}

// Range is a pair of git refs, as the user wrote them.
type Range struct{ From, To string }

// World answers a selection's questions. It is asked only for what the queries need, from one goroutine, and may be
// asked about a component more than once.
type World interface {
	// Local returns the components at or below the working folder.
	Local() []Component
	// Dependencies returns the direct dependencies.
	Dependencies(Component) []Component
	// Dependents returns the direct dependents. They are searched for inside the boundary, unless that is "".
	Dependents(c Component, boundary string) []Component
	// IsInside reports whether the component lies at or below a boundary, which is a folder as the user wrote it.
	IsInside(c Component, boundary string) bool
	// Reads returns the absolute paths of the files that the component reads.
	Reads(Component) []string
	// Source returns the evaluated terraform.source, or "".
	Source(Component) string
	// Changed returns the components that the range affects, each with its checkout's root as Base.
	Changed(Range) ([]Component, error)
	// HasCheckouts reports whether some components may lie in the checkout of a range.
	HasCheckouts() bool
	// InWorkTree returns the working folder, and the path in its work tree of one in a component's checkout.
	InWorkTree(c Component, path string) (workingDir, inWorkTree string)
	// Templates returns those of a query's dependents that lie outside the working folder only for stacks to copy.
	Templates(dependents []Selected) []Component
	// LeftOut is told of the templates and changed components that a query has passed over because they lie elsewhere.
	LeftOut([]Component)
}

// Selected is a component that the queries chose.
type Selected struct {
	Component
	// Via is the neighbour through which a traversal reached it; nil for a direct match.
	Via *Component
}

// Query is one parsed filter: a chain of terms, each working on what the one before it selected.
type Query struct {
	text  string
	terms []term
}

// String returns the query as it was written.
func (q Query) String() string { return q.text }

// isExclusion reports whether all terms are negated.
func (q Query) isExclusion() bool {
	for _, t := range q.terms {
		if _, negated := t.(negation); !negated {
			return false
		}
	}
	return true
}

// Set is a list of queries. It selects the union of the positive ones, or without any all local components, less
// whatever a term of an exclusion names.
type Set []Query

// Ambiguous returns a query that starts with a negation but selects, and so adds to what the others do. Terragrunt 1.0
// subtracts that negation and ignores the rest.
func (s Set) Ambiguous() (Query, bool) {
	positive, _ := s.split()
	for _, q := range positive {
		if _, negated := q.terms[0].(negation); negated && len(positive) > 1 {
			return q, true
		}
	}
	return Query{}, false
}

// split returns the positive queries, and the terms whose matches the exclusions remove.
func (s Set) split() (positive []Query, unwanted []term) {
	for _, q := range s {
		if !q.isExclusion() {
			positive = append(positive, q)
			continue
		}
		for _, t := range q.terms {
			unwanted = append(unwanted, t.(negation).operand)
		}
	}
	return positive, unwanted
}

// Ranges returns the git ranges that the queries mention, each once, in order of appearance.
func (s Set) Ranges() []Range {
	var ranges []Range
	for _, q := range s {
		for _, t := range q.terms {
			if r, ok := target(t).(rangeTerm); ok && !slices.Contains(ranges, Range(r)) {
				ranges = append(ranges, Range(r))
			}
		}
	}
	return ranges
}

// Boundary is a folder, as the user wrote it, that a traversal does not leave.
type Boundary struct {
	Dir string
	// OfDependents says that it is searched for dependents.
	OfDependents bool
}

// Boundaries returns the boundaries of the query's traversals.
func (q Query) Boundaries() []Boundary {
	var all []Boundary
	for terms := slices.Clone(q.terms); len(terms) > 0; terms = terms[1:] {
		switch t := terms[0].(type) {
		case negation:
			terms = append(terms, t.operand)
		case traversal:
			terms = append(terms, t.start)
			all = append(all, Boundary{t.dependents.boundary, true}, Boundary{t.dependencies.boundary, false})
		}
	}
	return slices.DeleteFunc(all, func(b Boundary) bool { return b.Dir == "" })
}

// ForStacks returns the queries that choose which stacks are generated: those with a term type=stack or !type=unit.
func (s Set) ForStacks() Set {
	saysStack := func(t term) bool {
		return t == typeTerm{stack: true} || t == negation{typeTerm{stack: false}}
	}
	return slices.DeleteFunc(slices.Clone(s), func(q Query) bool { return !slices.ContainsFunc(q.terms, saysStack) })
}

// PathQuery returns the query {pattern}. Unlike a parsed one, its glob may hold alternatives: {a,b}.
func PathQuery(pattern string) (Query, error) {
	compiled, err := glob.CompilePath(pattern)
	return Query{"{" + pattern + "}", []term{pathTerm{compiled}}}, err
}

// ExcludePathQuery returns the negation of PathQuery.
func ExcludePathQuery(pattern string) (Query, error) {
	q, err := PathQuery(pattern)
	return Query{"!" + q.text, []term{negation{q.terms[0]}}}, err
}

// ReadingQuery returns the query reading=file, whatever characters file holds.
func ReadingQuery(file string) (Query, error) {
	pattern, err := glob.CompilePath(file)
	return Query{"reading=" + file, []term{readingTerm{pattern}}}, err
}

// ReadFile returns the lines of a filters or excludes file, trimmed, without blank lines and comments. The error for
// a missing file matches fs.ErrNotExist.
func ReadFile(path string) ([]string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(content))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var lines []string
	for line := range strings.Lines(strings.ReplaceAll(text, "\r", "\n")) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines, nil
}
