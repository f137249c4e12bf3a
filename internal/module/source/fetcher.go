package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/terragrunt/terragrunt/internal/base/digest"
	"github.com/terragrunt/terragrunt/internal/base/secret"
	"github.com/terragrunt/terragrunt/util"
)

// Access is what a download needs from the unit that asks for it.
type Access struct {
	// Env is the whole environment of git, and the place to look for credentials and proxies.
	Env map[string]string
	// DefaultRegistry names the host of a tfr:/// source. It is called only for such a source, and only if Env
	// has no TG_TF_DEFAULT_REGISTRY_HOST.
	DefaultRegistry func() string
	// Warnf, if set, is told when a download is tried again.
	Warnf func(format string, args ...any)
	// OnlyFixed refuses a new download of what may be different later, such as a branch.
	OnlyFixed bool
}

// Fetcher downloads sources into temporary folders, each once, and a local file once for each content. The zero
// value is ready, and it is safe for concurrent use.
type Fetcher struct {
	scratch   scratch
	downloads util.Memo[string, string]
	revisions util.Memo[string, string]
	// commits has the commit of a clone, by its folder.
	commits util.Memo[string, string]
	// wanted has the key of each download that was asked for without OnlyFixed, and branches those that it has dropped.
	wanted, branches sync.Map
	// releases has the release of each download from a registry, by its folder.
	releases sync.Map
	// patience is usualPatience if zero.
	patience patience
}

// Fetch returns a folder that holds all of s.Root, and in it s.Subdir. Callers must not change it. It is a local
// source's own folder, or a download that lasts until Close. A failure is not remembered.
func (f *Fetcher) Fetch(ctx context.Context, s Source, access Access) (rootDir string, err error) {
	rootDir, isLocal := s.LocalDir()
	if !isLocal {
		download := f.downloadIfFixed
		if !access.OnlyFixed {
			download = f.downloadOnce
			f.wanted.Store(withQuery(s.Root, s.Query), true)
		}
		if rootDir, err = download(ctx, s, access); err != nil {
			return "", secret.Error(fmt.Errorf("fetching %s: %w", s, err), withQuery(s.Root, s.Query))
		}
	}
	if util.IsFile(rootDir) {
		return "", fmt.Errorf("source %s is a file without an extension; name the folder that holds it", s)
	}
	if !util.IsDir(rootDir) {
		return "", fmt.Errorf("source %s: there is no folder %s; "+
			"a module of a registry is written tfr:///NAMESPACE/NAME/SYSTEM?version=V", s, rootDir)
	}
	if !util.IsDir(filepath.Join(rootDir, s.Subdir)) {
		return "", fmt.Errorf("source %s has no folder %s", s, s.Subdir)
	}
	return rootDir, nil
}

func (f *Fetcher) downloadOnce(ctx context.Context, s Source, access Access) (string, error) {
	s, err := withRegistryHost(s, access)
	if err != nil {
		return "", err
	}
	key := withQuery(s.Root, s.Query)
	if file, isFile := s.LocalFile(); isFile {
		// A unit of this run may build it anew.
		content, err := os.ReadFile(file)
		if err != nil {
			return "", err
		}
		key += " " + digest.Of(content)
	}
	for ctx.Err() == nil {
		isOurs := false
		dir, err := f.downloads.Do(key, func() (string, error) {
			isOurs = true
			dir, err := f.downloadPatiently(ctx, s, access)
			if err != nil {
				f.downloads.Forget(key)
			}
			return dir, err
		})
		// Another caller's failure may come from its own credentials or its cancellation.
		if err == nil || isOurs {
			return dir, err
		}
	}
	return "", ctx.Err()
}

// downloadPatiently tries again after a failure that is likely to pass.
func (f *Fetcher) downloadPatiently(ctx context.Context, s Source, access Access) (string, error) {
	limits := cmp.Or(f.patience, usualPatience)
	for attempt := 1; ; attempt++ {
		workDir, err := f.scratch.newDir()
		if err != nil {
			return "", err
		}
		d := newDownload(ctx, access.Env, workDir, limits.stall)
		dir, err := d.root(s)
		d.client.CloseIdleConnections()
		if err == nil {
			f.releases.Store(dir, d.release)
			return dir, nil
		}
		err = errors.Join(err, os.RemoveAll(workDir))
		passing := d.setback.Load()
		if passing == nil || attempt == maxAttempts || ctx.Err() != nil {
			return "", err
		}
		if access.Warnf != nil {
			access.Warnf("The download of %s %s; trying again", s, passing.what)
		}
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-time.After(max(passing.wait, time.Duration(attempt)*limits.pause)):
		}
	}
}

// Close removes the downloads. It must be the Fetcher's last call.
func (f *Fetcher) Close() error {
	return f.scratch.remove()
}
