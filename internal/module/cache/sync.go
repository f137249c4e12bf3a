package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/internal/module/source"
	"github.com/terragrunt/terragrunt/util"
)

// SyncRequest describes one unit's cache. Its folders are absolute.
type SyncRequest struct {
	Place                Place
	UnitDir, DownloadDir string
	Source               source.Source
	// Sourceless says that the unit folder is its own source.
	Sourceless bool
	// Include and Exclude are include_in_copy and exclude_from_copy.
	Include, Exclude []string
	// Update is --source-update. It deletes Terraform's data folder too, so set it once a unit and run.
	Update bool
	// HasMoved says that the source's branch has another commit than the cache, which then counts as another version.
	HasMoved bool
	// KeepsBackend spares Terraform's record of the backend from an Update, for an init that migrates the state.
	KeepsBackend bool
	// StatePaths are the local backend's path and workspace_dir, absolute or relative to the run folder.
	StatePaths []string
	// DataDir is TF_DATA_DIR, if set: absolute or relative to the run folder.
	DataDir string
	// Generated and Yielding are GeneratedPaths and YieldingPaths of the files that the caller passes to Generate next.
	Generated, Yielding []string
	// HasInitHooks makes Sync ask for an init when it writes or removes a file that they may change.
	HasInitHooks bool
	Hooks        FetchHooks
	// MayApplyPlan keeps, in a cache that Terragrunt has filled, the changes to a module's files until they are undone.
	MayApplyPlan bool
	// HasPlanHooks extends that to the files of a unit that is its own source.
	HasPlanHooks bool
	// InUse, if set, reports whether another command runs in the cache. Sync then leaves changes that no Editor is known
	// for, since that command may be making them.
	InUse func() bool
	// MayWait has Sync return ErrInUse in place of bringing another version, since a command may run or start meanwhile.
	MayWait bool
	// Homes are the folders in which the unit runs under its real path or its configured source, if those are others.
	// While it has no local state here, it uses that of the first one that has some.
	Homes []string
	// SelectsWith, if not empty, is the run folder whose selected workspace this one follows, wherever the state is.
	SelectsWith string
	// MaySelect says that the command may be the first to select one.
	MaySelect bool
	Fetcher   *source.Fetcher
	Access    source.Access
	// Listings may be nil.
	Listings *Listings
	// AroundFetch, if set, is called when a fetch is needed. It may call fetch again after a failure. The fetch
	// counts only if the last call and AroundFetch both return nil.
	AroundFetch func(fetch func() error) error
	// Log may be nil.
	Log Logger
	// Seen, if not nil, is set to what Sync leaves in the cache.
	Seen *Seen
}

// ErrInUse asks for another Sync once no command runs in the cache.
var ErrInUse = errors.New("another command may run in the cache")

// Sync makes the cache hold the source with the unit folder laid over it, fetching the source if need be.
// If nothing has changed it writes nothing. The caller holds Lock on Place.Root.
func Sync(ctx context.Context, req SyncRequest) error {
	s := newSyncer(req)
	if err := cmp.Or(s.readArchive(), s.noteOwner()); err != nil {
		return err
	}
	if req.HasMoved && s.saved.Version != "" {
		s.saved.Version = "an earlier commit"
	}
	if req.MayWait && s.saved.Version != "" && s.saved.Version != s.version() {
		return ErrInUse
	}
	err := errFetchNeeded
	if !req.Update && s.saved.Version == s.version() && util.IsDir(req.Place.Run) && !s.hooksAreOutdated() {
		err = s.refresh(ctx)
	}
	if errors.Is(err, errFetchNeeded) {
		err = s.fetchWithHooks(ctx)
	}
	if err != nil {
		return err
	}
	if req.Seen != nil {
		*req.Seen = Seen{Changed: s.changed, copies: s.current.Copies, origins: s.current}
	}
	return s.shareState()
}

// syncer holds the state of one call of Sync.
type syncer struct {
	SyncRequest
	// localDir is the source's folder, or empty for a source that is downloaded.
	localDir   string
	recordPath string
	// saved is the record as it is on disk, and current what we know now.
	saved, current record
	guard          *guard
	// changed says that a file has been written or removed.
	changed bool
}

func newSyncer(req SyncRequest) *syncer {
	req.Log = &warnOnce{Logger: cmp.Or[Logger](req.Log, silent{})}
	s := &syncer{SyncRequest: req, recordPath: filepath.Join(req.Place.Root, syncRecordName)}
	s.localDir, _ = req.Source.LocalDir()
	dataDir := util.Abs(req.Place.Run, cmp.Or(req.DataDir, dataDirName))
	s.guard = newGuard(req.Place.Run, dataDir, req.StatePaths)
	if slices.Contains(req.StatePaths, filepath.Join(req.UnitDir, stateName)) {
		s.guard.releaseDefault(req.Place.Run)
	}
	// If Terragrunt has fetched here since we did, our record no longer lists all that was copied.
	if !util.IsFile(filepath.Join(req.Place.Root, foreignVersionName)) {
		s.saved = loadRecord(s.recordPath)
	}
	s.current = s.saved
	return s
}

// version identifies what a fetch would bring, as far as that can be told without one.
func (s *syncer) version() string { return hashName(s.Source.Query + string(s.current.Archive.Sum)) }

// readArchive notes the content of a source that is a local file.
func (s *syncer) readArchive() (err error) {
	s.current.Archive = content{}
	if file, ok := s.Source.LocalFile(); ok {
		var now copied
		now, err = look(realPath(file), copied{Content: s.saved.Archive})
		s.current.Archive = now.Content
	}
	return err
}

// refresh brings a fetched cache up to date, or returns errFetchNeeded.
func (s *syncer) refresh(ctx context.Context) error {
	if s.localDir != "" && !util.IsDir(s.localDir) {
		return errFetchNeeded
	}
	if err := s.scan(ctx, s.localDir); err != nil {
		return err
	}
	// Even if a hook has deleted it all, the code comes back. A plan without it would destroy everything.
	lost := s.lostCode()
	for _, name := range lost {
		s.current.Copies[name] = copied{}
	}
	needsHooks := len(s.Hooks.Keys) > 0 && s.hasLeftUnit()
	if needsHooks && s.Hooks.ranForPlan() {
		needsHooks, s.current.Hooks = false, append(slices.Clip(s.saved.Hooks), putOff)
	}
	if len(lost) > 0 || needsHooks || s.hasLocalChanges(func(string) bool { return true }) {
		return errFetchNeeded
	}
	if err := s.copy(ctx, s.localDir, false); err != nil {
		return err
	}
	return s.current.saveOver(s.saved, s.recordPath)
}

// scan lists the unit folder, and the module if it is at hand in moduleDir.
func (s *syncer) scan(ctx context.Context, moduleDir string) (err error) {
	unitInclude := append([]string{".tflint.hcl"}, s.Include...)
	if s.current.Unit, err = s.scanLocal(ctx, s.UnitDir, unitInclude, s.current.Unit); err != nil {
		return err
	}
	switch {
	case s.Sourceless:
		s.current.Module = nil
	case s.localDir != "":
		s.current.Module, err = s.scanLocal(ctx, moduleDir, s.Include, s.current.Module)
	case moduleDir != "":
		choose := allBut(func(name string) bool { return name == gitDirName })
		s.current.Module, err = scanner{choose: choose, keepLinks: true, log: s.Log}.scan(ctx, moduleDir)
	}
	return err
}

func (s *syncer) scanLocal(ctx context.Context, dir string, include []string, known tree) (tree, error) {
	choose, err := globFilter(dir, include, s.Exclude)
	if err != nil {
		return nil, err
	}
	// The unit's own cache is named too, for a download folder that is the very folder being copied.
	skip := []string{s.DownloadDir, filepath.Dir(s.Place.Root)}
	folder := scanner{choose: choose, skip: skip, known: known, log: s.Log}
	if dir != s.UnitDir {
		folder.listings = s.Listings
	}
	return folder.scan(ctx, dir)
}

// newCopier lays the unit over the module, whose files are in moduleDir if that is not empty.
func (s *syncer) newCopier(moduleDir string, isFetch bool) (*copier, error) {
	want := moduleLayout(s.current.Module, moduleDir)
	runName, ok := want.folder(s.Source.Subdir)
	if !ok && !isFetch {
		return nil, errFetchNeeded
	}
	if !ok {
		return nil, fmt.Errorf("the folder %s of %s is not copied: "+
			"it is hidden, excluded or behind a link that leaves the source", s.Source.Subdir, s.Source)
	}
	want.overlay(runName, s.current.Unit, s.UnitDir)

	rewrittenLater := map[string]bool{}
	for _, file := range absolutePaths(s.Place.Run, s.Generated) {
		rewrittenLater[cacheName(s.Place.Root, file)] = true
	}
	// Terraform adds to the module's lock file, and without a copy in the unit its additions stay.
	if lock := path.Join(runName, lockFileName); want[lock].isModule && util.IsFile(filepath.Join(s.Place.Root, lock)) {
		rewrittenLater[lock] = true
	}
	return &copier{
		root: s.Place.Root, want: want, old: s.current.Copies, origins: s.saved.Unit, rewrittenLater: rewrittenLater,
		isFetch: isFetch, inUse: s.InUse, guard: s.guard, log: s.Log,
	}, nil
}

// copy brings the cache in line with the last scan.
func (s *syncer) copy(ctx context.Context, moduleDir string, isFetch bool) error {
	c, err := s.newCopier(moduleDir, isFetch)
	if err != nil {
		return err
	}
	if isFetch {
		if err := s.prepareForFetch(ctx, c, moduleDir); err != nil {
			return err
		}
	}
	if err := c.announce(&s.saved, s.recordPath); err != nil {
		return err
	}
	if err := s.keepOriginals(c, moduleDir); err != nil {
		return err
	}
	copies, err := c.run(ctx)
	if err != nil {
		s.current.Copies = s.saved.Copies
		return fmt.Errorf("filling %s: %w", s.Place.Root, err)
	}
	s.current.Copies = copies
	return s.afterCopy(c)
}

// afterCopy tells Terragrunt, init and Generate of what the copy has changed.
func (s *syncer) afterCopy(c *copier) error {
	s.changed = s.changed || c.isFetch || len(c.replaced) > 0
	if c.isFetch || len(c.replaced) > 0 || !s.saved.NamesEditors {
		if err := s.writeManifest(c.want); err != nil {
			return err
		}
	}
	if err := s.askForInitHooks(c); err != nil {
		return err
	}
	// A copy that has taken the place of a generated file must not be removed as one.
	return loadLedger(s.Place.Root).forget(func(name string) bool {
		return c.replaced[name] || c.want.has(name) && !c.rewrittenLater[name]
	})
}

// askForInitHooks has the init hooks run again if the copy has changed a file that concerns them.
func (s *syncer) askForInitHooks(c *copier) error {
	if !s.HasInitHooks {
		return nil
	}
	isConcerned := s.hasLeftUnit()
	for name := range c.replaced {
		if s.concernsInitHooks(name, c.old[name]) {
			if c.old[name].By != nil {
				return RequireInit(s.Place.Run)
			}
			isConcerned = true
		}
	}
	if isConcerned {
		return SuggestInit(s.Place.Run)
	}
	return nil
}

// keepOriginals saves the files of a download that the unit, Generate or Terraform is about to replace.
func (s *syncer) keepOriginals(c *copier, moduleDir string) error {
	if s.localDir != "" {
		return nil
	}
	for name, n := range s.current.Module {
		if n.Mode.IsRegular() && (c.rewrittenLater[name] || !c.want[name].isModule) {
			if err := keepOriginal(c.root, filepath.Join(cmp.Or(moduleDir, c.root), name), n.Content.Sum); err != nil {
				return err
			}
		}
	}
	return nil
}

// Logger receives what the user should know. It must be safe for concurrent use.
type Logger interface {
	Warnf(format string, args ...any)
	Debugf(format string, args ...any)
}

type silent struct{}

func (silent) Warnf(string, ...any)  {}
func (silent) Debugf(string, ...any) {}

// warnOnce drops repeated warnings, since a fetch goes over the folders more than once.
type warnOnce struct {
	Logger
	seen []string
}

func (w *warnOnce) Warnf(format string, args ...any) {
	if message := fmt.Sprintf(format, args...); !slices.Contains(w.seen, message) {
		w.seen = append(w.seen, message)
		w.Logger.Warnf("%s", message)
	}
}
