package dag

import (
	"context"
	"maps"
	"math"
	"slices"
)

// Walk visits a graph's nodes concurrently, each as soon as all that it waits for have ended.
type Walk struct {
	// Parallelism is the most visits at once; 0 is no limit.
	Parallelism int
	// IgnoreOrder lets no node wait for another, so a failure holds none back.
	IgnoreOrder bool
	// IgnoreFailures visits a node, in order, even if one that it waits for has failed.
	IgnoreFailures bool
	// FailFast starts nothing more after the first failure.
	FailFast bool
	// Visit does a node's work and reports whether it succeeded. Calls run at the same time.
	Visit func(node string) (ok bool)
	// Skipped is told of each node that is never started, on Run's goroutine. blockedBy is the direct dependency, first
	// by name, that failed or did not start. It is "" when only FailFast, cancellation or a cycle held the node back.
	Skipped func(node, blockedBy string)
	// Room, if not nil, says how many more nodes may start now. One always may.
	Room func() int
	// Ahead, if not nil, is offered each node that still waits, while no ready node does and fewer than AheadBelow are
	// at work. It counts as that node's work, and may still run when the node's Visit starts. Its context ends once the
	// node cannot be visited any more. It returns "", or a node after whose end it wants to be called again.
	Ahead      func(ctx context.Context, node string) (after string)
	AheadBelow int
}

// Run hands every node to either Visit or Skipped, once. Of the nodes that are ready it takes first the one with the
// longest chain of nodes waiting for it, then by name. Nothing starts once ctx is done, and Run returns only when all
// that it has started has ended.
func (w Walk) Run(ctx context.Context, g Graph) {
	s := &walking{
		Walk: w, queue: newQueue(g, w.IgnoreOrder), returns: make(chan returned, 2*len(g)), busy: map[string]int{},
		ahead: map[string]context.CancelFunc{}, ended: map[string]bool{}, doomed: map[string]bool{},
		after: map[string][]string{}, idle: make(chan func() returned),
	}
	defer close(s.idle)
	if w.Ahead != nil {
		s.offers = slices.Clone(s.queue.order)
	}
	for s.start(ctx); len(s.busy) > 0; s.start(ctx) {
		// All returns are taken before anything more starts, so that a failure is not overtaken.
		for s.note(<-s.returns); len(s.returns) > 0; {
			s.note(<-s.returns)
		}
	}
	for _, node := range s.queue.order {
		if s.queue.waiting[node] > 0 {
			w.Skipped(node, s.queue.blockedBy[node])
		}
	}
}

// walking is the state of one Run, which only its goroutine touches.
type walking struct {
	Walk
	queue   *queue
	returns chan returned
	// idle hands a call to a goroutine that has finished its last.
	idle chan func() returned
	// busy counts the calls of Visit and Ahead that are under way, by node.
	busy map[string]int
	// ahead has what cancels each call of Ahead that is under way.
	ahead map[string]context.CancelFunc
	// offers has the nodes that Ahead is yet to get, and after those that it wants again, by the node that they await.
	offers []string
	after  map[string][]string
	// doomed has the nodes that wait, at any depth, for one that has failed.
	ended, doomed map[string]bool
	failed        bool
}

// returned is what a call of Visit or of Ahead has returned.
type returned struct {
	node, after  string
	wasAhead, ok bool
}

// start starts all that may start now.
func (s *walking) start(ctx context.Context) {
	for _, node := range slices.Sorted(maps.Keys(s.ahead)) {
		// Such a node has its slot already.
		if s.queue.take(node) {
			s.visit(ctx, node)
		}
	}
	room := math.MaxInt
	if s.Room != nil {
		room = s.Room()
	}
	hasSlot := func(limit int) bool { return len(s.busy) == 0 || room > 0 && (limit <= 0 || len(s.busy) < limit) }
	for !s.queue.idle() && hasSlot(s.Parallelism) {
		node := s.queue.first()
		if s.queue.take(node); s.visit(ctx, node) {
			room--
		}
	}
	for len(s.offers) > 0 && s.queue.idle() && !s.isStopped(ctx) && hasSlot(s.Parallelism) && hasSlot(s.AheadBelow) {
		node := s.offers[0]
		s.offers = s.offers[1:]
		if s.queue.waiting[node] == 0 || s.doomed[node] {
			continue
		}
		early, cancel := context.WithCancel(ctx)
		s.ahead[node], s.busy[node], room = cancel, 1, room-1
		s.call(func() returned { return returned{node: node, wasAhead: true, after: s.Ahead(early, node)} })
	}
}

func (s *walking) isStopped(ctx context.Context) bool {
	return ctx.Err() != nil || s.failed && s.FailFast
}

// visit starts a node that is ready, or skips it. It reports whether it has started it.
func (s *walking) visit(ctx context.Context, node string) bool {
	if blockedBy, blocked := s.queue.blockedBy[node]; blocked || s.isStopped(ctx) {
		s.Skipped(node, blockedBy)
		s.queue.end(node, false)
		return false
	}
	s.busy[node]++
	s.call(func() returned { return returned{node: node, ok: s.Visit(node)} })
	return true
}

// call makes a call on another goroutine. It prefers a used one, whose stack need not grow again.
func (s *walking) call(do func() returned) {
	select {
	case s.idle <- do:
	default:
		go func() {
			for ; do != nil; do = <-s.idle {
				s.returns <- do()
			}
		}()
	}
}

func (s *walking) note(r returned) {
	if s.busy[r.node]--; s.busy[r.node] == 0 {
		delete(s.busy, r.node)
	}
	if r.wasAhead {
		s.ahead[r.node]()
		delete(s.ahead, r.node)
		if s.ended[r.after] {
			s.offers = slices.Insert(s.offers, 0, r.node)
		} else if r.after != "" {
			s.after[r.after] = append(s.after[r.after], r.node)
		}
		return
	}
	s.ended[r.node], s.failed = true, s.failed || !r.ok
	s.queue.end(r.node, r.ok || s.IgnoreFailures)
	s.offers = slices.Insert(s.offers, 0, s.after[r.node]...)
	if r.ok || s.Ahead == nil {
		return
	}
	if !s.IgnoreFailures {
		maps.Copy(s.doomed, s.queue.dependents.Reach(r.node))
	}
	for node, cancel := range s.ahead {
		if s.FailFast || s.doomed[node] {
			cancel()
		}
	}
}
