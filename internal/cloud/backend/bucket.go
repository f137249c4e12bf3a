package backend

import (
	"context"
	"errors"
	"strings"
	"time"
)

// ErrForeignNotFound is the error for a 404 that something on the way has given. Terraform would take it for a missing
// state, and on GCS write an empty one over the real one, so it must not be asked instead.
var ErrForeignNotFound = errors.New("a request for it got a 404 that is not the storage service's own")

// Bucket is the bucket or container around a state. The backends of package remote that have one are such.
type Bucket interface {
	// Names says what the state is called in each workspace.
	Names() Names
	// Objects lists all whose names start with prefix.
	Objects(ctx context.Context, prefix string) ([]Object, error)
	// Download returns an object's content.
	Download(ctx context.Context, name string) ([]byte, error)
}

// Object is an entry of a bucket's listing.
type Object struct {
	Name, URL string
	Changed   time.Time
}

// Names are the names of one unit's states in a bucket.
type Names struct {
	// Default is the name in the default workspace. In any other, the workspace stands between Before and After.
	Default, Before, After string
}

// Workspace returns the workspace whose state has this name, and reports whether there is one.
func (n Names) Workspace(name string) (string, bool) {
	if name == n.Default {
		return DefaultWorkspace, true
	}
	rest, starts := strings.CutPrefix(name, n.Before)
	workspace, ends := strings.CutSuffix(rest, n.After)
	return workspace, starts && ends && workspace != "" && workspace != DefaultWorkspace &&
		!strings.Contains(workspace, "/")
}
