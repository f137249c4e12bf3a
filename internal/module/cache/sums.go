package cache

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/terragrunt/terragrunt/internal/module/source"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/util"
)

// Sums reads the content of folders. A file is read again only once it has changed. The zero value is ready, and it is
// safe for concurrent use.
type Sums struct {
	// trees has the last listing of each folder.
	trees sync.Map
}

// SumsRequest says what counts in a folder. Hidden files do not, unless Include has them, as in a copy.
type SumsRequest struct {
	Dir              string
	Include, Exclude []string
	DownloadDir      string
	// LeavesOut reports whether a file or folder below Dir is left out besides.
	LeavesOut func(path string) bool
}

// Of returns a text for the content of each file that would be copied from a folder, by its absolute path.
func (s *Sums) Of(ctx context.Context, req SumsRequest) (map[string]string, error) {
	copied, err := globFilter(req.Dir, req.Include, req.Exclude)
	if err != nil {
		return nil, err
	}
	folder := scanner{skip: []string{req.DownloadDir}, log: silent{}, choose: func(name string, parent choice) choice {
		chosen := copied(name, parent)
		if base := path.Base(name); chosen == leaveOut || base == dataDirName || base == gitDirName ||
			req.LeavesOut(below(req.Dir, name)) {
			return leaveOut
		}
		return chosen
	}}
	if known, ok := s.trees.Load(req.Dir); ok {
		folder.known = known.(tree)
	}
	found, err := folder.scan(ctx, req.Dir)
	if err != nil {
		return nil, err
	}
	s.trees.Store(req.Dir, found)
	sums := make(map[string]string, len(found))
	for name, n := range found {
		if n.Mode.IsRegular() {
			sums[below(req.Dir, name)] = fmt.Sprintf("%x %t", n.Content.Sum, n.Mode&0o100 != 0)
		}
	}
	return sums, nil
}

// IsWrittenByRuns reports whether a file is a state, a receipt, a saved plan, a lock file, or goes with one of those.
func IsWrittenByRuns(file string) bool {
	name := filepath.Base(file)
	if tfcode.IsLoaded(name) || strings.HasSuffix(name, ".hcl") {
		return name == lockFileName
	}
	return isBookkeeping(name) || plans.PlanOf(name) != name || name == plans.ChangeSetName ||
		new(guard).kindOf(strings.TrimSuffix(file, ".receipt")) != ordinary
}

// Fetched reports whether a cache holds this version of a download, so that Sync would not fetch it. If so, held names
// the very release that a registry gave for it. Otherwise it is s.
func Fetched(place Place, s source.Source) (held source.Source, ok bool) {
	saved := loadRecord(filepath.Join(place.Root, syncRecordName))
	if util.IsFile(filepath.Join(place.Root, foreignVersionName)) || !util.IsDir(place.Run) ||
		saved.Version != hashName(s.Query) {
		return s, false
	}
	return s.At(saved.Release), true
}
