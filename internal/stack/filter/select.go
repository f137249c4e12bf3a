package filter

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
	"github.com/terragrunt/terragrunt/internal/base/glob"
)

// Select returns the chosen components, sorted by Dir. It fails only if World.Changed does.
//
// A component that an exclusion names by path, name or type is not evaluated, unless a traversal needs it.
func (s Set) Select(world World) ([]Selected, error) {
	sel := newSelection(world)
	for _, r := range s.Ranges() {
		changed, err := world.Changed(r)
		if err != nil {
			return nil, err
		}
		sel.changed[r] = poolOf(changed)
	}
	positive, unwanted := s.split()
	for _, t := range unwanted {
		if traverses(t) || evaluates(t) {
			sel.costly = append(sel.costly, t)
		} else {
			sel.cheap = append(sel.cheap, t)
		}
	}

	var chosen union
	if len(positive) == 0 {
		chosen.add(sel.local().members)
	}
	var outside []Component
	for _, q := range positive {
		members := sel.run(q)
		if len(Set{q}.Ranges()) > 0 && !slices.ContainsFunc(q.terms, isPath) {
			isBeyond := slices.ContainsFunc(q.terms, isTraversal)
			members = slices.DeleteFunc(slices.Clone(members), func(member Selected) bool {
				isLeftOut := member.Elsewhere && (!isBeyond || member.Template)
				if isLeftOut {
					outside = append(outside, member.Component)
				}
				return isLeftOut
			})
		}
		if q.takesAnyDependent() {
			templates := world.Templates(members)
			outside = append(outside, templates...)
			members = (&pool{members: members}).where(func(c Component) bool { return !slices.Contains(templates, c) })
		}
		chosen.add(members)
	}
	world.LeftOut(outside)
	selected := sel.exclude(sel.exclude(&pool{members: chosen.members}, sel.cheap), sel.costly).members
	slices.SortStableFunc(selected, func(a, b Selected) int { return cmp.Compare(a.Dir, b.Dir) })
	return selected, nil
}

// MayTake reports whether a query that has to evaluate components would take one of the working tree, were that to
// match it. The query's paths, names and types after its last traversal may rule that out.
func (s Set) MayTake(world World, c Component) bool {
	sel := newSelection(world)
	positive, _ := s.split()
	return slices.ContainsFunc(positive, func(q Query) bool {
		left := poolOf([]Component{c})
		for _, t := range slices.Backward(q.terms) {
			if _, isRange := target(t).(rangeTerm); isRange || traverses(t) {
				break
			} else if !evaluates(t) {
				left = &pool{members: t.pick(sel, left)}
			}
		}
		return len(left.members) > 0 && (slices.ContainsFunc(q.terms, evaluates) || slices.ContainsFunc(q.terms, traverses))
	})
}

// Traverses reports whether a query that adds to the selection follows dependencies or dependents.
func (s Set) Traverses() bool {
	return slices.ContainsFunc(s, func(q Query) bool { return slices.ContainsFunc(q.terms, isTraversal) })
}

// takesAnyDependent reports whether the query follows dependents, and does not go on to name some by a path.
func (q Query) takesAnyDependent() bool {
	i := slices.IndexFunc(q.terms, func(t term) bool { walk, ok := t.(traversal); return ok && walk.dependents.follow })
	return i >= 0 && !slices.ContainsFunc(q.terms[i+1:], isPath)
}

// A path takes what a range has changed outside the working folder too. So does a traversal, but for templates.
func isPath(t term) bool {
	if walk, ok := t.(traversal); ok {
		t = walk.start
	}
	_, ok := t.(pathTerm)
	return ok
}

func isTraversal(t term) bool {
	_, ok := t.(traversal)
	return ok
}

// Exclusions returns the queries that only take away.
func (s Set) Exclusions() Set {
	return slices.DeleteFunc(slices.Clone(s), func(q Query) bool { return !q.isExclusion() })
}

// Negations is Exclusions with the negated terms of other queries too, where those have to evaluate a component.
func (s Set) Negations() Set {
	var negations Set
	for _, q := range s {
		for _, t := range q.terms {
			if _, negated := t.(negation); negated && (q.isExclusion() || evaluates(t)) {
				negations = append(negations, Query{text: q.text, terms: []term{t}})
			}
		}
	}
	return negations
}

// selection is the state of one Select.
type selection struct {
	world   World
	local   func() *pool
	changed map[Range]*pool
	// roots maps a Base to where it lies in its repository.
	roots map[string]gitrepo.Place
	// cheap and costly are the terms that the exclusions remove. The cheap ones evaluate nothing.
	cheap, costly []term
	// excluding is set while those pick.
	excluding bool
	// negations counts those around the term that picks.
	negations int
}

func newSelection(world World) *selection {
	return &selection{
		world:   world,
		local:   sync.OnceValue(func() *pool { return poolOf(world.Local()) }),
		changed: map[Range]*pool{},
		roots:   map[string]gitrepo.Place{},
	}
}

// matches reports whether a pattern names a path of a component. In a checkout, a relative one starts at the top.
func (s *selection) matches(pattern glob.Path, c Component, path string) bool {
	return pattern.MatchesFrom(c.Base, path) ||
		s.looksFromWorkTree(pattern) && pattern.MatchesFrom(s.world.InWorkTree(c, path))
}

// looksFromWorkTree reports whether a pattern also names in a checkout what it would in the work tree, whether or not
// that is still there. An absolute one does, and one that is negated.
func (s *selection) looksFromWorkTree(pattern glob.Path) bool {
	return s.excluding || s.negations%2 == 1 || filepath.IsAbs(pattern.Text)
}

func (s *selection) run(q Query) []Selected {
	current := s.start(q)
	for i, t := range q.terms {
		if evaluates(t) && !slices.ContainsFunc(q.terms[i:], traverses) {
			current = s.exclude(current, s.cheap)
		}
		current = &pool{members: t.pick(s, current)}
	}
	return current.members
}

// start returns what the query's first term works on. That is a range's components wherever in the chain the range
// stands, so that ./live/** | [main] means the same as [main] | ./live/**. A traversal before the range needs more
// than what changed, so it starts in the working tree.
func (s *selection) start(q Query) *pool {
	for _, t := range q.terms {
		core := t
		if walk, ok := t.(traversal); ok {
			core = walk.start
		}
		if r, ok := core.(rangeTerm); ok {
			return s.changed[Range(r)]
		}
		if traverses(t) {
			break
		}
	}
	return s.local()
}

// exclude returns the pool without what the terms name. Terms look at the working folder as well as at the pool: a
// traversal may start outside the selection, and a path in the working tree also names that folder in a checkout.
func (s *selection) exclude(from *pool, terms []term) *pool {
	if len(terms) == 0 {
		return from
	}
	var everything union
	everything.add(from.members)
	everything.add(s.local().members)
	wide := &pool{members: everything.members}
	named := map[place]bool{}
	s.excluding = true
	defer func() { s.excluding = false }()
	for _, t := range terms {
		scope := wide
		if evaluates(t) && !traverses(t) {
			scope = from
		}
		maps.Copy(named, s.places(t.pick(s, scope)))
	}
	return &pool{members: s.without(from, named)}
}

// place identifies a component across the working tree and the checkouts of its repository.
type place struct {
	fromRoot string
	stack    bool
}

func (s *selection) place(c Component) place {
	root, known := s.roots[c.Base]
	if !known {
		root, _ = gitrepo.PlaceOf(c.Base)
		s.roots[c.Base] = root
	}
	return place{root.Name(c.Dir), c.Stack}
}

func (s *selection) places(members []Selected) map[place]bool {
	places := make(map[place]bool, len(members))
	for _, member := range members {
		places[s.place(member.Component)] = true
	}
	return places
}

func (s *selection) without(from *pool, unwanted map[place]bool) []Selected {
	return from.where(func(c Component) bool { return !unwanted[s.place(c)] })
}

// Files applies the queries to files instead of components, and returns whether a file is chosen. It refuses a query
// with anything but paths and their negations.
func (s Set) Files(workingDir string) (func(absPath string) bool, error) {
	for _, q := range s {
		for _, t := range q.terms {
			if _, isPath := target(t).(pathTerm); !isPath || traverses(t) {
				return nil, fmt.Errorf("filter %q selects units, not files; use paths, such as ./dev/** or !./dev/db/*", q)
			}
		}
	}
	positive, unwanted := s.split()
	return func(absPath string) bool {
		matches := func(t term) bool {
			_, negated := t.(negation)
			return target(t).(pathTerm).MatchesFrom(workingDir, absPath) != negated
		}
		chooses := func(q Query) bool {
			return !slices.ContainsFunc(q.terms, func(t term) bool { return !matches(t) })
		}
		return (len(positive) == 0 || slices.ContainsFunc(positive, chooses)) && !slices.ContainsFunc(unwanted, matches)
	}, nil
}
