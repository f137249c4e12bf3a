package filter

import (
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/internal/base/glob"
	"github.com/terragrunt/terragrunt/util"
)

// term is one step of a query.
type term interface {
	// pick returns what the term selects when it starts from the pool's members.
	pick(s *selection, from *pool) []Selected
}

type (
	nameTerm     struct{ glob.Pattern }
	pathTerm     struct{ glob.Path }
	typeTerm     struct{ stack bool }
	externalTerm struct{ external bool }
	readingTerm  struct{ glob.Path }
	sourceTerm   struct{ glob.Pattern }
	rangeTerm    Range
	negation     struct{ operand term }
)

func (t nameTerm) pick(_ *selection, from *pool) []Selected {
	if t.IsLiteral() {
		return from.named(t.Text)
	}
	return from.where(func(c Component) bool { return t.Matches(filepath.Base(c.Dir)) })
}

func (t pathTerm) pick(s *selection, from *pool) []Selected {
	if t.IsLiteral() && (!s.world.HasCheckouts() || !s.looksFromWorkTree(t.Path)) {
		return from.at(t.Text)
	}
	return from.where(func(c Component) bool { return s.matches(t.Path, c, c.Dir) })
}

func (t typeTerm) pick(_ *selection, from *pool) []Selected {
	return from.where(func(c Component) bool { return c.Stack == t.stack })
}

func (t externalTerm) pick(_ *selection, from *pool) []Selected {
	return from.where(func(c Component) bool { return c.External == t.external })
}

func (t readingTerm) pick(s *selection, from *pool) []Selected {
	return from.where(func(c Component) bool {
		return slices.ContainsFunc(s.world.Reads(c), func(file string) bool { return s.matches(t.Path, c, file) })
	})
}

func (t sourceTerm) pick(s *selection, from *pool) []Selected {
	return from.where(func(c Component) bool {
		source := s.world.Source(c)
		return source != "" && t.Matches(source)
	})
}

// pick returns the checkouts' components, also for members of the pool that are in the working tree.
func (t rangeTerm) pick(s *selection, from *pool) []Selected {
	present := s.places(from.members)
	return s.changed[Range(t)].where(func(c Component) bool { return present[s.place(c)] })
}

func (t negation) pick(s *selection, from *pool) []Selected {
	s.negations++
	defer func() { s.negations-- }()
	return s.without(from, s.places(t.operand.pick(s, from)))
}

// target returns what is left of a term without its negations and traversals.
func target(t term) term {
	switch t := t.(type) {
	case negation:
		return target(t.operand)
	case traversal:
		return target(t.start)
	}
	return t
}

// traverses reports whether the term follows edges.
func traverses(t term) bool {
	if negated, ok := t.(negation); ok {
		t = negated.operand
	}
	_, ok := t.(traversal)
	return ok
}

// evaluates reports whether the term's target has to evaluate a component to judge it.
func evaluates(t term) bool {
	switch target(t).(type) {
	case readingTerm, sourceTerm:
		return true
	}
	return false
}

// pool is a list of components with an index, so that thousands of literal queries cost one look-up each.
type pool struct {
	members []Selected
	byName  map[string][]Selected
	byDir   map[location][]Selected
	bases   []string
}

type location struct{ base, dir string }

func poolOf(components []Component) *pool {
	members := make([]Selected, len(components))
	for i, c := range components {
		members[i].Component = c
	}
	return &pool{members: members}
}

func (p *pool) where(accept func(Component) bool) []Selected {
	var accepted []Selected
	for _, member := range p.members {
		if accept(member.Component) {
			accepted = append(accepted, member)
		}
	}
	return accepted
}

func (p *pool) named(name string) []Selected {
	if p.byName == nil {
		p.byName = map[string][]Selected{}
		for _, member := range p.members {
			key := filepath.Base(member.Dir)
			p.byName[key] = append(p.byName[key], member)
		}
	}
	return p.byName[name]
}

// at returns the members in a folder, which is absolute or taken from each one's base.
func (p *pool) at(dir string) []Selected {
	if p.byDir == nil {
		p.byDir = map[location][]Selected{}
		for _, member := range p.members {
			key := location{member.Base, member.Dir}
			p.byDir[key] = append(p.byDir[key], member)
			if !slices.Contains(p.bases, member.Base) {
				p.bases = append(p.bases, member.Base)
			}
		}
	}
	var found []Selected
	for _, base := range p.bases {
		found = append(found, p.byDir[location{base, util.Abs(base, dir)}]...)
	}
	return found
}
