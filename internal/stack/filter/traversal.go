package filter

import "slices"

// traversal selects what its start matches, and what can be reached from there.
type traversal struct {
	start                    term
	withoutStart             bool
	dependents, dependencies direction
}

type direction struct {
	follow bool
	hops   int // 0 is no limit
	// boundary is a folder as the user wrote it, or "".
	boundary string
}

func (t traversal) pick(s *selection, from *pool) []Selected {
	matches := t.start.pick(s, from)
	var picked union
	down, up := t.dependencies.starts(s.world, matches), t.dependents.starts(s.world, matches)
	if !t.withoutStart {
		picked.add(slices.Concat(down, up))
	}
	picked.add(t.dependencies.reach(s.world, down, s.world.Dependencies))
	picked.add(t.dependents.reach(s.world, up, func(c Component) []Component {
		return append(s.world.Dependents(c, t.dependents.boundary), s.changedDependents(c, t.dependents)...)
	}))
	return picked.members
}

// changedDependents returns, for an exclusion or a negation, what a range has changed and depends on a component in its
// own checkout. A removed unit is a dependent nowhere else.
func (s *selection) changedDependents(of Component, d direction) []Component {
	if !s.excluding && s.negations == 0 {
		return nil
	}
	var found []Component
	isIt := func(dependency Component) bool { return s.place(dependency) == s.place(of) }
	for _, changed := range s.changed {
		for _, member := range changed.members {
			if d.admits(s.world, member.Component) && slices.ContainsFunc(s.world.Dependencies(member.Component), isIt) {
				found = append(found, member.Component)
			}
		}
	}
	return found
}

// starts returns the matches that a direction is followed from. One in the working folder was asked for itself, and
// stays whatever the boundary; one that a range or an earlier traversal has brought in from further away does not.
func (d direction) starts(world World, matches []Selected) []Selected {
	if !d.follow {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(matches), func(match Selected) bool {
		return (match.External || match.Elsewhere) && !d.admits(world, match.Component)
	})
}

func (d direction) admits(world World, c Component) bool {
	return d.boundary == "" || world.IsInside(c, d.boundary)
}

// reach searches breadth first from all matches at once. A match is in the result only if another match reaches it.
// Passing each component for at most two origins tells that apart from a cycle, and keeps the search linear.
func (d direction) reach(world World, matches []Selected, neighbours func(Component) []Component) []Selected {
	type visit struct {
		at           Component
		origin, hops int
	}
	var reached []Selected
	queue := make([]visit, len(matches))
	origins := make(map[Component][]int, len(matches))
	for i, match := range matches {
		queue[i] = visit{at: match.Component, origin: i}
		origins[match.Component] = []int{i}
	}
	for ; len(queue) > 0 && (d.hops == 0 || queue[0].hops < d.hops); queue = queue[1:] {
		current := queue[0]
		for _, next := range neighbours(current.at) {
			if seen := origins[next]; len(seen) < 2 && !slices.Contains(seen, current.origin) && d.admits(world, next) {
				origins[next] = append(seen, current.origin)
				reached = append(reached, Selected{next, &current.at})
				queue = append(queue, visit{next, current.origin, current.hops + 1})
			}
		}
	}
	return reached
}

// union holds each component once, with the first reason for it, except that a direct match beats a traversal.
type union struct {
	members  []Selected
	position map[Component]int
}

func (u *union) add(more []Selected) {
	if u.position == nil {
		u.position = make(map[Component]int, len(more))
	}
	for _, member := range more {
		if at, present := u.position[member.Component]; !present {
			u.position[member.Component] = len(u.members)
			u.members = append(u.members, member)
		} else if member.Via == nil {
			u.members[at].Via = nil
		}
	}
}
