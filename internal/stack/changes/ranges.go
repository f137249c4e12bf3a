// Package changes finds the units and stacks that a git range affects, by checking out its two ends and comparing them.
package changes

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
	"github.com/terragrunt/terragrunt/internal/stack/filter"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/util"
)

// Ranges answers the git ranges of one tree. Close it when the command is over.
type Ranges struct {
	tree     *tree.Tree
	affected util.Memo[filter.Range, []*tree.Node]
	// checkouts are by commit.
	checkouts map[string]*checkout
}

// New returns the ranges of a tree.
func New(t *tree.Tree) *Ranges { return &Ranges{tree: t, checkouts: map[string]*checkout{}} }

// Close removes the checkouts.
func (r *Ranges) Close() error {
	var err error
	for _, checkout := range r.checkouts {
		err = errors.Join(err, checkout.remove(r.tree.Log))
	}
	return err
}

// Affected returns the units and stacks that a git range touches, each in its checkout and with the reasons.
func (r *Ranges) Affected(ctx context.Context, span filter.Range) ([]*tree.Node, error) {
	return r.affected.Do(span, func() ([]*tree.Node, error) { return r.compare(ctx, span) })
}

// RemovedAt implements tree.Ranges.
func (r *Ranges) RemovedAt(ctx context.Context, ref, path string) (*tree.Node, error) {
	place, ok := gitrepo.PlaceOf(r.tree.Dir)
	if !ok {
		return nil, fmt.Errorf("%s is not in a git repository", r.tree.Dir)
	}
	repository := gitrepo.Repo{Dir: place.Top, Env: r.tree.Env}
	commit, err := repository.Resolve(ctx, ref)
	if err != nil {
		return nil, err
	}
	older, err := r.checkOut(ctx, repository, commit, commit)
	if err != nil {
		return nil, err
	}
	node := r.tree.Known(util.Abs(older.dir, path))
	if node == nil || node.Missing || node.IsStack {
		return nil, fmt.Errorf("the commit %s has no unit at %s", commit, path)
	}
	node.Removed = true
	return node, nil
}

func (r *Ranges) compare(ctx context.Context, span filter.Range) ([]*tree.Node, error) {
	place, ok := gitrepo.PlaceOf(r.tree.Dir)
	if !ok {
		return nil, fmt.Errorf("the filter [%s...%s] needs a git repository, and %s is not in one",
			span.From, span.To, r.tree.Dir)
	}
	repository := gitrepo.Repo{Dir: place.Top, Env: r.tree.Env}
	from, err := repository.Resolve(ctx, span.From)
	if err != nil {
		return nil, err
	}
	to, err := repository.Resolve(ctx, span.To)
	if err != nil {
		return nil, err
	}
	changes, err := repository.Diff(ctx, from, to)
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	newer, err := r.checkOut(ctx, repository, span.To, to)
	if err != nil {
		return nil, err
	}
	c := &comparison{tree: r.tree, top: place.Top, newer: newer, reasons: map[*tree.Node][]string{}}
	c.markCopied(ctx, newer)
	c.addReaders(ctx, newer, changes)
	removals := slices.DeleteFunc(changes, func(change gitrepo.Change) bool { return change.Kind != gitrepo.Removed })
	if len(removals) > 0 || slices.ContainsFunc(newer.nodes, func(node *tree.Node) bool { return node.IsStack }) {
		older, err := r.checkOut(ctx, repository, span.From, from)
		if err != nil {
			return nil, err
		}
		c.markCopied(ctx, older)
		c.addReaders(ctx, older, removals)
		hasRemoved := c.addDifferences(ctx, older)
		c.warnOfUngenerated(older)
		c.warnOfSubmodules(ctx)
		c.addGeneratedReaders(ctx, older)
		if hasRemoved {
			renames, err := repository.Renames(ctx, from, to)
			if err != nil {
				return nil, err
			}
			c.addMoves(ctx, older, renames)
		}
		if hasRemoved && !repository.IsAncestor(ctx, from, to) {
			r.tree.Log.Warnf("%s is not an ancestor of %s, so units that were added to it since they parted "+
				"count as removed", span.From, span.To)
		}
	}
	if err := c.checkGenerated(ctx); err != nil {
		return nil, err
	}
	for node, reasons := range c.reasons {
		node.Why = slices.Compact(slices.Sorted(slices.Values(slices.Concat(node.Why, reasons))))
	}
	return tree.ByPath(slices.Collect(maps.Keys(c.reasons))), nil
}
