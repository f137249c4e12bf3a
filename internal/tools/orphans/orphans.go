// Package orphans finds the states in a repository's buckets that belong to none of its units.
package orphans

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/stack/trial"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/tf/tfstate"
	"github.com/terragrunt/terragrunt/internal/ui/log"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/remote"
	"github.com/terragrunt/terragrunt/util"
)

// Orphan is a state that holds resources, or cannot be read.
type Orphan struct {
	Location string `json:"location"`
	// Resources is nil if it cannot be read.
	Resources *int      `json:"resources"`
	Changed   time.Time `json:"-"`
}

// Find returns the orphans in the buckets of the selected units, by location.
func Find(
	ctx context.Context, units *tree.Tree, purpose load.Purpose, selection tree.Selection,
) (found []Orphan, err error) {
	top := trial.Top(ctx, units, units.Dir)
	view, err := trial.New(units.Setup, purpose, units.Dir, trial.Move{})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, view.Close()) }()
	owners, err := ownersIn(ctx, units, purpose, view, top)
	if err != nil {
		return nil, fmt.Errorf("%w\nthe state of a unit that cannot be evaluated "+
			"would look like an orphan, so none is listed", err)
	}
	selected, err := view.Select(ctx, units.Dir, selection)
	if err != nil {
		return nil, err
	}
	s := search{log: units.Log, top: top, owners: map[string][]owner{}, listed: map[listing][]backend.Object{},
		seen: map[string]bool{}}
	for _, o := range owners {
		s.owners[o.bucket] = append(s.owners[o.bucket], o)
	}
	owners = slices.DeleteFunc(owners, func(o owner) bool { return !slices.Contains(selected, o.site.Dir) })
	if len(owners) == 0 {
		units.Log.Warnf("No selected unit keeps its state in an S3 or GCS bucket, or an Azure container")
	}
	for _, o := range owners {
		if err := s.around(ctx, o); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(s.found, func(a, b Orphan) int { return cmp.Compare(a.Location, b.Location) })
	// Two names of one server list the same objects.
	return slices.CompactFunc(s.found, func(a, b Orphan) bool {
		return a.Location == b.Location && a.Changed.Equal(b.Changed)
	}), nil
}

// search looks at each listing and each object once.
type search struct {
	log *log.Logger
	top string
	// owners are by bucket.
	owners map[string][]owner
	listed map[listing][]backend.Object
	// seen has each shape and each object, after its bucket and server.
	seen  map[string]bool
	found []Orphan
}

type listing struct{ bucket, server, prefix string }

// around finds the orphans whose names have the shape of a unit's own.
func (s *search) around(ctx context.Context, o owner) error {
	shapes := shapesOf(o.names, util.Rel(s.top, o.site.Dir))
	if shapes == nil {
		s.log.Warnf("The key of %s does not hold its path, so nothing is looked for around it", o.site.Dir)
	}
	for _, shape := range shapes {
		key := o.bucket + o.server + "\x00" + shape.pattern.String()
		if s.seen[key] {
			continue
		}
		s.seen[key] = true
		store, err := o.site.Store(ctx)
		if err != nil {
			return err
		}
		bucket, at := store.(backend.Bucket), listing{o.bucket, o.server, shape.prefix}
		objects, isListed := s.listed[at]
		if !isListed {
			if objects, err = bucket.Objects(ctx, shape.prefix); errors.Is(err, remote.ErrNoBucket) {
				s.log.WarnOnce(o.bucket, "The bucket %s does not exist", store.Bucket())
			} else if err != nil {
				return err
			}
			s.listed[at] = objects
		}
		if err := s.read(ctx, bucket, shape, s.strangers(o, shape, objects)); err != nil {
			return err
		}
	}
	return nil
}

// strangers returns the objects of a shape that no unit owns, and that it has not returned before.
func (s *search) strangers(o owner, shape shape, objects []backend.Object) (strangers []backend.Object) {
	for _, object := range objects {
		key := o.bucket + o.server + "\x01" + object.Name
		if !shape.fits(object.Name) || s.seen[key] {
			continue
		}
		s.seen[key] = true
		isOwner := func(other owner) bool { return owns(other.names, object.Name) }
		if !slices.ContainsFunc(s.owners[o.bucket], isOwner) {
			strangers = append(strangers, object)
		}
	}
	return strangers
}

const downloadsAtOnce = 8

// read adds those of the objects that are not known to be without resources.
func (s *search) read(ctx context.Context, bucket backend.Bucket, shape shape, objects []backend.Object) error {
	orphans := make([]Orphan, len(objects))
	var downloads errgroup.Group
	downloads.SetLimit(downloadsAtOnce)
	for i, object := range objects {
		downloads.Go(func() error {
			orphans[i] = Orphan{Location: object.URL, Changed: object.Changed}
			content, err := bucket.Download(ctx, object.Name)
			if errors.Is(err, remote.ErrNoState) || err == nil && len(content) == 0 {
				orphans[i].Resources = new(0)
			} else if count, countErr := tfstate.Resources(content); cmp.Or(err, countErr) == nil {
				orphans[i].Resources = &count
			}
			return context.Cause(ctx)
		})
	}
	err := downloads.Wait()
	for i, orphan := range orphans {
		if orphan.Resources == nil || *orphan.Resources > 0 {
			s.found = append(s.found, orphan)
			s.warnOfFolder(orphan, filepath.Join(s.top, shape.folderOf(objects[i].Name)))
		}
	}
	return err
}

// warnOfFolder warns if the folder that an orphan is named after has files that may be run in ways that no search sees.
func (s *search) warnOfFolder(orphan Orphan, dir string) {
	entries, _ := os.ReadDir(dir) // It is usually gone.
	for _, entry := range entries {
		name := entry.Name()
		if !entry.IsDir() && !strings.HasPrefix(name, ".") && (filepath.Ext(name) == ".hcl" || tfcode.IsCodeFile(name)) {
			s.log.WarnOnce(orphan.Location, "%s may be in use, as with --config or by Terraform alone: there is %s",
				orphan.Location, filepath.Join(dir, name))
			return
		}
	}
}
