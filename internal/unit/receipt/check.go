package receipt

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/tf/tfstate"
	"github.com/terragrunt/terragrunt/internal/unit/initrecord"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/manifest"
	"github.com/terragrunt/terragrunt/internal/unit/rundir"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
	"github.com/terragrunt/terragrunt/remote"
	"github.com/terragrunt/terragrunt/util"
)

// Standing is where a unit stands, as `status` words it.
type Standing string

// The standings. Check never gives Waiting, which is about a unit's dependencies.
const (
	Applied Standing = "applied"
	Changed Standing = "changed"
	Waiting Standing = "waiting"
	New     Standing = "new"
	Unknown Standing = "unknown"
)

// Verdict is what a unit's state and receipt say of it.
type Verdict struct {
	Standing Standing
	// Reasons are for the user. Applied has none.
	Reasons []string
	// Differing has the entries of the manifest that have Changed.
	Differing []string
	// Receipt is nil unless there is one for the present state.
	Receipt *Receipt
	// Fault is a failure to read the receipt, or to tell what the unit is made from.
	Fault error
}

func unknown(format string, args ...any) Verdict {
	return Verdict{Standing: Unknown, Reasons: []string{fmt.Sprintf(format, args...)}}
}

func faulty(what string, err error) Verdict {
	verdict := unknown("%s: %v", what, err)
	verdict.Fault = fmt.Errorf("%s: %w", what, err)
	return verdict
}

// Find reads the state and the receipt of a unit that has a place. It gives Applied if the two belong together.
func Find(ctx context.Context, u *load.Unit, typed tfargs.Command) Verdict {
	store, err := openStore(ctx, u, typed)
	if err != nil {
		return unknown("%v", err)
	}
	if unitstate.MayInherit(u, typed.Name) || unitstate.CheckSelection(ctx, u, typed.Name) != nil {
		return unknown("it has used another workspace or state under another path or source")
	}
	document, err := store.Read(ctx, store.Workspace)
	if errors.Is(err, remote.ErrNoState) && !errors.Is(err, remote.ErrNoBucket) {
		if place, _ := u.Place(); len(u.History().Formers()) > 0 || store.Bucket() == "" && len(place.Homes) > 0 {
			return unknown("it has no state here, but may have one from another path or source")
		}
		return Verdict{Standing: New, Reasons: []string{"no state"}}
	}
	var state tfstate.State
	if err == nil {
		state, err = tfstate.Parse(document)
	}
	if err != nil {
		return unknown("its state cannot be read: %v", err)
	}
	// A unit that is skipped has no plan that would tell a summary of these.
	for _, value := range state.Secrets() {
		u.Log.Secrets().AddValue(value)
	}
	switch receipt, err := read(ctx, store); {
	case errors.Is(err, remote.ErrNoState):
		return unknown("no receipt")
	case err != nil:
		return faulty("its receipt cannot be read", err)
	case receipt.State != receipt.Salt.of(document):
		return unknown("the state was written after the receipt")
	default:
		return Verdict{Standing: Applied, Receipt: receipt}
	}
}

// openStore returns the storage of a unit's state, if a direct read is sure to find what Terraform would.
func openStore(ctx context.Context, u *load.Unit, typed tfargs.Command) (unitstate.Store, error) {
	settings := u.Session.Settings.State
	switch state := u.Config.RemoteState; {
	case settings.NoDirectReads || state != nil && state.DisableDependencyOptimization:
		return unitstate.Store{}, errors.New("direct reads are turned off")
	case !settings.DirectReads && u.Binary().MayBeWrapper():
		return unitstate.Store{}, errors.New("its binary may be a wrapper; " +
			"--dependency-fetch-output-from-state reads its state")
	}
	store, err := unitstate.OpenStore(ctx, u, typed)
	if configured, _ := unitstate.BackendConfig(u); err == nil && configured != nil {
		dataDir := u.Arguments().DataDir(typed.Name)
		change, err := backend.Compare(*configured, dataDir, initrecord.Read(dataDir).Passed)
		if err != nil || change.Kind == backend.Location {
			return unitstate.Store{}, errors.New("it was initialised with another state")
		}
	}
	return store, err
}

// Compare goes on from a Find that gave Applied, for a loaded unit.
func (v Verdict) Compare(ctx context.Context, u *load.Unit, typed tfargs.Command, settings Settings) Verdict {
	if v.Standing != Applied {
		return v
	}
	receipt := v.Receipt
	entries, err := manifest.Take(ctx, u, typed)
	if err == nil {
		err = addVersions(ctx, u, entries, !u.Session.Settings.Source.Update && !rundir.FollowsRef(u, u.Located()))
	}
	if err != nil && receipt.NeverSkipped == "" {
		return faulty("what it is made from cannot be told", err)
	}
	v.Differing = receipt.Salt.ofEach(entries.Without(receipt.Ephemeral)).Differing(receipt.Entries)
	if lock := committedLock(u); lock != "" && receipt.Salt.of(lockedVersions(lock)) != receipt.Lock {
		v.Differing = append(v.Differing, tfcode.LockFile)
	}
	switch {
	case len(v.Differing) > 0:
		v.Standing, v.Reasons = Changed, manifest.Shown(v.Differing)
	case receipt.NeverSkipped != "":
		v.Standing, v.Reasons = Unknown, []string{receipt.NeverSkipped}
	case settings.MaxAge > 0 && time.Since(receipt.Time) > settings.MaxAge:
		v.Standing, v.Reasons = Unknown, []string{"the receipt is older than " + settings.MaxAge.String()}
	}
	return v
}

// addVersions adds the binary and what a remote source leads to. A cache that has the source may answer for that,
// but not before a generated unit has followed its ref.
func addVersions(ctx context.Context, u *load.Unit, entries manifest.Entries, trustsCache bool) error {
	binary, err := u.Binary().Version(ctx)
	if err != nil {
		return err
	}
	entries["binary"] = fmt.Sprint(binary.IsOpenTofu, binary.Number)
	place, _ := u.Place() // The entries have been taken by it.
	_, isFolder := place.Source.LocalDir()
	if _, isFile := place.Source.LocalFile(); isFolder || isFile {
		return nil
	}
	address, clone := place.Source, ""
	if held, ok := cache.Fetched(place.Place, place.Source); ok && trustsCache {
		address, clone = held, place.Root
	}
	revision, err := u.Session.Fetcher.Revision(ctx, address, u.Access(ctx), clone)
	entries["source"] += revision
	return err
}

// committedLock returns the lock file that the checkout gives a unit, or "".
func committedLock(u *load.Unit) string {
	place, _ := u.Place() // The entries have been taken by it.
	for _, dir := range []string{u.Dir, place.Source.LocalModuleDir()} {
		if file := filepath.Join(dir, tfcode.LockFile); dir != "" && util.IsFile(file) {
			return file
		}
	}
	return ""
}

// lockedVersions returns the providers and versions of a lock file. Its checksums differ from platform to platform.
func lockedVersions(file string) []byte {
	providers, err := tfcode.ReadLock(file)
	if err != nil && util.IsFile(file) {
		return []byte("damaged")
	}
	var versions []string
	for _, provider := range providers {
		versions = append(versions, provider.Address+" "+provider.Version)
	}
	return fmt.Append(nil, slices.Sorted(slices.Values(versions)))
}

// asRead returns a command as Terraform would read it.
func asRead(u *load.Unit, typed tfargs.Command) tfargs.Command {
	command, _ := u.Arguments().Compose(typed)
	return command.WithEnv(u.Arguments().Env(typed.Name))
}

// isWhole reports whether a plan or an apply brings all of a unit in line with its manifest, and does nothing else.
func isWhole(command tfargs.Command) bool {
	return command.CoversAll() && !command.Has("replace") && !command.Has("state-out")
}

// WhyNotSkipped returns why a command has to run although the unit may be unchanged, or "". It is given without the
// plan file of --out-dir.
func WhyNotSkipped(u *load.Unit, typed tfargs.Command, settings Settings) string {
	command := asRead(u, typed)
	switch {
	case !isWhole(command):
		return "its flags ask for more than its code says"
	case len(command.Operands()) > 0 || slices.ContainsFunc([]string{"out", "json", "json-into"}, command.Has) ||
		command.Has("generate-config-out") || u.Session.Settings.InputsDebug:
		return "its flags ask for a file or for JSON"
	case u.OutputsWithheld():
		return "its dependencies' outputs are not read"
	case !settings.DespiteHooks && u.HasHooks(steps.Fetch, "init", typed.Name):
		return "it has a hook"
	}
	return ""
}
