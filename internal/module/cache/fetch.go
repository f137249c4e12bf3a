package cache

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	digests "github.com/terragrunt/terragrunt/internal/base/digest"
	"github.com/terragrunt/terragrunt/internal/base/telemetry"
	"github.com/terragrunt/terragrunt/util"
)

// FetchHooks describes the hooks around a fetch.
type FetchHooks struct {
	Keys []string
	// Outputs has the dependencies' outputs that they are given, and Mocks those of them with a mock.
	Outputs, Mocks digests.Named
	// RanForPlan reports whether their last run has served the saved plan which is now to be used. It may be nil.
	RanForPlan func() bool
}

func (h FetchHooks) ranForPlan() bool { return h.RanForPlan != nil && h.RanForPlan() }

// Skipped is one more key for hooks that are not run. The next run with hooks finds it gone, and so fetches again.
const Skipped = "skipped"

// putOff stands among the keys in a record once the hooks are due, but have been left for the sake of a saved plan.
const putOff = "put off"

// hooksAreOutdated reports whether a hook of the last fetch is gone, or was given a mock that no longer holds.
func (s *syncer) hooksAreOutdated() bool {
	isGone := func(key string) bool { return !slices.Contains(s.Hooks.Keys, key) }
	hasRun := func() bool { return !slices.Contains(s.saved.Hooks, Skipped) && s.Hooks.ranForPlan() }
	return slices.ContainsFunc(s.saved.Hooks, isGone) && !hasRun() || s.Hooks.Outputs.Outdates(s.saved.Mocks)
}

// fetchWithHooks fetches the source. The record has no version until all of it has ended.
func (s *syncer) fetchWithHooks(ctx context.Context) error {
	isNewVersion, askForInit := s.isNewVersion(), RequireInit
	if !s.Update && s.saved.Version == s.version() {
		// Only a local file has changed. What its code needs of an init is noticed by itself.
		askForInit = SuggestInit
	}
	if s.saved.Version != "" {
		s.saved.Version = ""
		if err := s.saved.save(s.recordPath); err != nil {
			return err
		}
	}
	if s.HasMoved {
		// The modules that it calls may be on that branch too, and an init keeps those that it has.
		if err := os.RemoveAll(filepath.Join(s.guard.dataDir, "modules")); err != nil {
			return err
		}
	}
	fetchErr := fmt.Errorf("%s was not fetched", s.Source)
	fetch := func() error {
		fetchErr = s.fetch(ctx, isNewVersion)
		return fetchErr
	}
	if s.AroundFetch == nil {
		_ = fetch() // Its error is in fetchErr.
	} else if err := s.AroundFetch(fetch); err != nil {
		return err
	}
	if fetchErr != nil {
		return fetchErr
	}
	if err := s.takeInHookChanges(ctx); err != nil {
		return err
	}
	if isNewVersion {
		if err := askForInit(s.Place.Run); err != nil {
			return err
		}
	}
	s.current.Version, s.current.Hooks, s.current.Mocks = s.version(), s.Hooks.Keys, s.Hooks.Mocks
	return s.current.save(s.recordPath)
}

func (s *syncer) fetch(ctx context.Context, isNewVersion bool) (err error) {
	ctx, span := telemetry.Start(ctx, "download_terraform_source", telemetry.Text("sourceUrl", s.Source.String()))
	defer span.End(&err)
	s.Log.Debugf("fetching %s into %s", s.Source, s.Place.Root)
	wanted := s.Source
	// A fetch that only repairs the cache must not bring another release.
	if !s.Update && s.saved.ReleaseFor == s.version() {
		wanted = wanted.At(s.saved.Release)
	}
	moduleDir, err := s.Fetcher.Fetch(ctx, wanted, s.Access)
	if err != nil && wanted != s.Source {
		return fmt.Errorf("%w; that is the release which the cache has held, and --source-update chooses anew", err)
	}
	if err != nil {
		return err
	}
	s.current.Release, s.current.ReleaseFor = s.Fetcher.Release(moduleDir), s.version()
	if err := s.scan(ctx, moduleDir); err != nil {
		return err
	}
	if isNewVersion {
		if err := os.RemoveAll(filepath.Join(s.Place.Root, originalsDirName)); err != nil {
			return err
		}
	}
	if err := s.copy(ctx, moduleDir, true); err != nil || s.localDir != "" {
		return err
	}
	return replaceGitDir(moduleDir, s.Place.Root)
}

// prepareForFetch takes over a cache whose files we cannot account for, and empties one that is to be renewed. What
// the copy is about to bring stays, as another process's Terraform may be reading it.
func (s *syncer) prepareForFetch(ctx context.Context, c *copier, moduleDir string) error {
	c.beforeReplacing = func(it item) error {
		if !it.isModule || s.localDir != "" {
			return nil
		}
		// What changed this file in the cache, a hook perhaps, is likely to do so on every run.
		return keepOriginal(c.root, filepath.Join(moduleDir, it.name), it.Content.Sum)
	}
	if !s.saved.exists() || !util.IsFile(s.recordPath) {
		if err := s.takeOver(ctx, c.want); err != nil {
			return fmt.Errorf("taking over %s: %w", c.root, err)
		}
		s.current.Copies, c.old = s.saved.Copies, s.saved.Copies
	}
	if !s.Update {
		return nil
	}
	sweep := sweeper{guard: s.guard, leave: func(path string, entry fs.DirEntry) bool {
		isBackend := s.KeepsBackend && path == filepath.Join(s.guard.dataDir, stateName)
		return !entry.IsDir() && (c.want.has(util.Rel(c.root, path)) || isInputsFile(entry.Name()) || isBackend)
	}}
	if _, err := sweep.empty(c.root, false); err != nil {
		return fmt.Errorf("emptying %s: %w", c.root, err)
	}
	s.saved = loadRecord(s.recordPath)
	s.current.Copies, c.old = s.saved.Copies, s.saved.Copies
	return s.noteOwner()
}

// takeInHookChanges accepts what the fetch's hooks did to the module's files in the cache as part of the fetch,
// and copies what they wrote into the unit folder.
func (s *syncer) takeInHookChanges(ctx context.Context) error {
	for name, c := range changesIn(s.Place.Root, s.current.Copies, fetchHooks) {
		if c.Of == s.current.Module[name].digest() {
			s.current.Copies[name] = c
		}
	}
	if err := s.scan(ctx, s.localDir); err != nil {
		return err
	}
	return s.copy(ctx, s.localDir, false)
}
