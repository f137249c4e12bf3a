package tree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/terragrunt/terragrunt/internal/base/dag"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/stack/discovery"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/util"
)

// Single returns the queue of a command on one unit.
func Single(ref load.Ref) (*Queue, error) {
	switch {
	case !util.IsDir(ref.Dir):
		return nil, fmt.Errorf("there is no folder %s", ref.Dir)
	case util.IsFile(ref.File):
	case discovery.IsObsolete(ref.Dir):
		return nil, discovery.ObsoleteError(ref.Dir)
	case util.IsFile(filepath.Join(ref.Dir, eval.StackFile)):
		return nil, fmt.Errorf("there is no %s: this folder is a stack, so use `terragrunt stack run`", ref.File)
	default:
		return nil, fmt.Errorf("there is no %s; go to a unit's folder, or add --all to run every unit below this one",
			ref.File)
	}
	node := &Node{Ref: ref, Base: ref.Dir, outline: &Outline{}}
	return &Queue{Units: []*Node{node}, Graph: dag.Graph{ref.Dir: nil}, Nodes: map[string]*Node{ref.Dir: node}}, nil
}

// CheckPaths makes sure that the paths of an evaluated unit's dependencies block exist. Those of its dependency blocks
// are checked when they are resolved, since some need not.
func CheckPaths(u *load.Unit) error {
	for _, edge := range u.Edges(u.Config) {
		if _, err := os.Stat(edge.Path); err != nil && edge.Name == "" {
			return hcl.Diagnostics{eval.MissingDependency(edge.At, edge.Path)}
		}
	}
	return nil
}

// CheckSingle makes sure, for a command on one unit, that its dependencies exist and that their dependency blocks form
// no cycle. It evaluates only the paths, and leaves other errors to whoever needs those units.
func CheckSingle(ctx context.Context, u *load.Unit) error {
	if err := u.Evaluate(eval.Edges); err != nil {
		return err
	}
	if err := CheckPaths(u); err != nil {
		return err
	}
	others, purpose := u.Others(), u.Purpose.Offline()
	purpose.Discovery = true
	graph := dag.Graph{}
	var mu sync.Mutex
	var visits sync.WaitGroup
	// newBeyond enters a unit's edges, and returns the files that no other has led to.
	newBeyond := func(u *load.Unit) (files []string) {
		for _, edge := range u.Edges(u.Config) {
			next, exists := others.Target(edge.Path)
			if edge.Name == "" || !exists || filepath.Base(next) == eval.StackFile {
				continue
			}
			mu.Lock()
			graph[u.File] = append(graph[u.File], next)
			if _, seen := graph[next]; !seen {
				graph[next], files = nil, append(files, next)
			}
			mu.Unlock()
		}
		return files
	}
	// A chain is followed on one goroutine, since growing a new one's stack for each unit costs as much as evaluating it.
	var follow func(files []string)
	follow = func(files []string) {
		for len(files) > 0 {
			for _, file := range files[1:] {
				visits.Go(func() { follow([]string{file}) })
			}
			other, err := others.Open(ctx, load.RefOf(files[0]), purpose)
			if err != nil {
				return
			}
			_ = other.Evaluate(eval.Edges) // What could be evaluated is enough here.
			files = newBeyond(other)
		}
	}
	follow(newBeyond(u))
	visits.Wait()
	return cycleError(graph, filepath.Dir)
}
