package orphans

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/stack/trial"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/util"
)

// owner is a unit whose states lie in a bucket.
type owner struct {
	site *trial.Site
	// bucket has the type and the name. One server may be reached under several names, so server only tells listings
	// apart, and has no say in who owns a state.
	bucket, server string
	names          backend.Names
}

// ownersIn returns all units below top that have a bucket. The view supplies the units of stack files.
func ownersIn(
	ctx context.Context, units *tree.Tree, purpose load.Purpose, view *trial.View, top string,
) ([]owner, error) {
	repository, err := view.Repository(ctx, top)
	if err != nil {
		return nil, err
	}
	actual := trial.Real(units.Setup, purpose)
	each, failures := make([][]owner, len(repository.Units)), make([]error, len(repository.Units))
	tree.Each(repository.Units, func(i int, node *tree.Node) {
		// A key may be made of the absolute path, which is another in the view.
		ref := view.OutRef(node.Ref)
		if util.IsFile(ref.File) {
			found, err := ownerAt(ctx, actual, ref)
			// What a stack has generated may be out of date, so both count.
			each[i] = found
			if err == nil && !trial.IsGenerated(ref.Dir) {
				return
			}
		}
		found, err := ownerAt(ctx, view, node.Ref)
		each[i] = append(each[i], found...)
		if err != nil && !repository.IsTemplate(ref.Dir) {
			failures[i] = fmt.Errorf("%s: %w", ref.Dir, err)
		}
	})
	for _, dir := range slices.Sorted(maps.Keys(repository.Ungenerated)) {
		failures = append(failures, repository.Ungenerated[dir])
	}
	if err := errors.Join(failures...); err != nil {
		return nil, err
	}
	owners := slices.Concat(each...)
	for _, file := range behindLinks(units, top) {
		found, _ := ownerAt(ctx, actual, load.RefOf(file)) // Most links to folders are not there to be run in.
		owners = append(owners, found...)
	}
	return owners, nil
}

// behindLinks returns the units that a search passes over since a link leads to them. A run can start there all the
// same, and then takes its key from the link's path.
func behindLinks(units *tree.Tree, top string) []string {
	walker := units.Walker
	// The search of the repository has reported the errors that matter.
	usual, _ := walker.Walk(top)
	walker.FollowLinks = true
	all, _ := walker.Walk(top)
	return slices.DeleteFunc(all.Units, func(file string) bool { return slices.Contains(usual.Units, file) })
}

// ownerAt returns the unit as the one owner, or none if it has no bucket.
func ownerAt(ctx context.Context, view *trial.View, ref load.Ref) ([]owner, error) {
	site, err := view.Site(ctx, ref)
	if err != nil || site.InCloud || site.Known && !backend.KindOf(site.Backend.Type).Bootstraps {
		return nil, err
	}
	if site.Location("") == "" {
		return nil, errors.New("only Terraform can tell where its state is")
	}
	store, err := site.Open(site.Backend)
	if err != nil {
		return nil, err
	}
	_, server, _ := strings.Cut(site.Location(""), " at ")
	return []owner{{site, site.Backend.Type + " " + store.Bucket(), server, store.(backend.Bucket).Names()}}, nil
}
