package plans

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/digest"
	"github.com/terragrunt/terragrunt/internal/base/fswrite"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfstate"
	"github.com/terragrunt/terragrunt/util"
)

// recordFormat is the version of the records that this program writes, and the newest that it reads.
const recordFormat = 1

// Kind says how far a propagated plan can be relied on.
type Kind string

const (
	// Exact means that no dependency, direct or not, has changes.
	Exact Kind = "exact"
	// Forwarded means that a dependency has changes, and that every input is known.
	Forwarded Kind = "forwarded"
	// Preview means that an input is known only after apply. Its plan file is only for `show`.
	Preview Kind = "preview"
	// Deferred means that the unit cannot be planned before a dependency is applied.
	Deferred Kind = "deferred"
	// Unfinished stands in a record until planning the unit has succeeded, so it stays if that fails or never starts.
	Unfinished Kind = "unfinished"
)

// Wait names an output that a deferred unit needs to know.
type Wait struct {
	Unit   string `json:"unit"`
	Output string `json:"output"`
}

// Upstream is a dependency that was planned in the same run, by relative paths.
type Upstream struct {
	// Config is its configuration file, from the dependent's folder.
	Config string `json:"config"`
	// Plan is its plan file, from the folder of the dependent's.
	Plan string `json:"plan"`
}

// Mock notes a dependency whose mock outputs went into a plan.
type Mock struct {
	// Path is the dependency's folder, relative.
	Path string `json:"path"`
	// Digest is that of the outputs as the plan saw them.
	Digest string `json:"digest"`
}

// Build notes a file of the source or the unit that a hook had changed in the cache when a plan was made.
type Build struct {
	// Hook identifies the last hook that had.
	Hook string `json:"hook"`
	// Origin is the digest of the file that was copied there, and Content that of the result, or "" if it was deleted.
	Origin  string `json:"origin"`
	Content string `json:"content"`
}

// Record says how a saved plan was made. It must hold no absolute path, so that it can move to another checkout.
type Record struct {
	FormatVersion int `json:"format_version"`
	// PlanDigest ties the record to its plan file. It is "" when there is none.
	PlanDigest string `json:"plan_digest"`
	Destroy    bool   `json:"destroy,omitempty"`
	// Maker is nil in the records of the first release.
	Maker *Maker `json:"maker,omitempty"`
	// State has a digest of each name of the state that the backend's settings gave, if those were known.
	State []string `json:"state,omitempty"`
	// Workspace is the one that the plan was made in, if that is known.
	Workspace string `json:"workspace,omitempty"`
	// Scope has a digest of the values of each flag in the Scope of the plan's command.
	Scope digest.Named `json:"scope,omitempty"`
	// Mocks is keyed by the dependency's name.
	Mocks map[string]Mock `json:"mocks,omitempty"`
	// Built is keyed by the file's path in the cache.
	Built map[string]Build `json:"built,omitempty"`
	// NamesCheckout says that an input is a path in the temporary checkout of a git range, which is gone by the apply.
	NamesCheckout bool `json:"names_checkout,omitempty"`
	// Overridden names the inputs that the plan's own flags gave other values.
	Overridden []string `json:"overridden,omitempty"`
	// Manifest is a salted digest of the unit's manifest, if the plan was made with --skip-unchanged and covers it all.
	Manifest string `json:"manifest,omitempty"`
	// Receipt identifies the receipt by which the unit was skipped. There is no plan file then.
	Receipt string `json:"receipt,omitempty"`
	// Configured has, beside a Receipt, a salted digest of each variable that extra_arguments gave the plan.
	Configured map[string]string `json:"configured,omitempty"`

	// Config is the name of the unit's configuration file, if --config gave that.
	Config string `json:"config,omitempty"`
	// Supersedes is the digest of the plan that had this name in the cache, for a unit that runs in its own folder.
	Supersedes string `json:"supersedes,omitempty"`
	// Spent says that a single unit has applied the plan. It is noted only of one without changes, which leaves the state
	// as it was, so that Terraform would apply it again.
	Spent bool `json:"spent,omitempty"`

	// Denied lists what --deny has found in the plan, which is therefore never applied.
	Denied []string `json:"denied,omitempty"`
	// LeftOut names the inputs that --no-dependency-outputs kept from the plan, which is therefore never applied.
	LeftOut []string `json:"left_out,omitempty"`
	// RemovedAt is the last commit that had the unit, if the plan destroys it because a git range has removed it.
	RemovedAt string `json:"removed_at,omitempty"`

	// Kind is "" for a plan made without propagation.
	Kind Kind `json:"kind,omitempty"`
	// Args are the plan's flags, to plan again. They are stored as given.
	Args []string `json:"args,omitempty"`
	// Basis is nil in the records of the first release.
	Basis *Basis `json:"basis,omitempty"`
	// Code maps the relative path of each file of the unit's code and configuration to its digest. Beside a Basis, only
	// a unit whose source is downloaded has it.
	Code map[string]string `json:"code,omitempty"`
	// Inputs has the Digest of each input of a plan that was saved.
	Inputs map[string]string `json:"inputs,omitempty"`
	// Follows are the direct dependencies that were planned with it and that will or may change.
	Follows []Upstream `json:"follows,omitempty"`
	// Applied is set once the plan has been applied from this very folder.
	Applied bool `json:"applied,omitempty"`
	// MadeOn is the state that the plan was made on, and LeftAt the one that an apply from this very folder has left,
	// whether or not it has succeeded. Either may be unknown.
	MadeOn *tfstate.Version `json:"made_on,omitempty"`
	LeftAt *tfstate.Version `json:"left_at,omitempty"`
	// Dependencies maps each dependency's name to the Digest of the outputs used.
	Dependencies map[string]string `json:"dependencies,omitempty"`
	HasChanges   bool              `json:"has_changes,omitempty"`
	ReadsData    bool              `json:"reads_data,omitempty"`
	WaitsFor     []Wait            `json:"waits_for,omitempty"`
	Reviewed     *Reviewed         `json:"reviewed,omitempty"`
}

// ScopeOf returns the Scope of a record, from the plan's command as the user gave it and as Terraform got it. Where the
// configuration has added to a flag, an apply may have the values of either, so both digests are joined.
func ScopeOf(given, composed tfargs.Command) digest.Named {
	scope := scopeDigests(given)
	for flag, sum := range scopeDigests(composed) {
		if scope[flag] != sum {
			scope[flag] += " " + sum
		}
	}
	return scope
}

func scopeDigests(command tfargs.Command) digest.Named {
	scope := digest.Named{}
	for flag, values := range command.Scope() {
		scope[flag] = digest.Of([]byte(strings.Join(values, "\x00")))
	}
	return scope
}

// Unplanned returns a flag in the Scope of an apply that the plan is known to have lacked or to have had otherwise,
// or "".
func (r *Record) Unplanned(apply tfargs.Command) string {
	if r.Maker == nil || r.PlanDigest == "" && r.Receipt == "" {
		return ""
	}
	scope := scopeDigests(apply)
	for _, flag := range slices.Sorted(maps.Keys(scope)) {
		if !slices.Contains(strings.Fields(r.Scope[flag]), scope[flag]) {
			return "-" + flag
		}
	}
	return ""
}

// WithoutPlan returns the record of a unit that is Deferred or Unfinished. In a repository it names the unit, for a
// folder whose change set does not.
func WithoutPlan(kind Kind, unitDir, planFile string) Record {
	record := Record{Kind: kind, HasChanges: true}
	if maker := MakerOf(unitDir, planFile, nil); maker.InRepository {
		record.Maker = maker
	}
	return record
}

// ChangeSetName is the file that lists the units of a folder of plans.
const ChangeSetName = "terragrunt.changeset"

// A record is named after its plan file, with one of these endings.
const (
	usualEnding     = ".terragrunt.json"
	amongJSONEnding = ".terragrunt-record"
)

// PlanOf returns the plan file that a path would be the record of, or else the path itself.
func PlanOf(path string) string {
	return strings.TrimSuffix(strings.TrimSuffix(path, usualEnding), amongJSONEnding)
}

// RecordPath returns where the record of a plan file lies. That of a link lies beside what it leads to, unless only the
// link has one.
func RecordPath(planFile string) string {
	path := recordBeside(planFile)
	if _, err := os.Readlink(planFile); err != nil {
		return path
	}
	target, err := filepath.EvalSymlinks(planFile)
	if err == nil && (util.IsFile(recordBeside(target)) || !util.IsFile(path)) {
		return recordBeside(target)
	}
	return path
}

func recordBeside(planFile string) string {
	if util.IsFile(planFile + amongJSONEnding) {
		return planFile + amongJSONEnding
	}
	return planFile + usualEnding
}

// RenameRecordAmongJSON gives the record of a plan, if it has one, a name that policy tools do not take for a plan's.
func RenameRecordAmongJSON(planFile string) error {
	if !util.IsFile(planFile + usualEnding) {
		return nil
	}
	return os.Rename(planFile+usualEnding, planFile+amongJSONEnding)
}

// WriteRecord writes the record, readable by its owner only, and ties it to planFile as that is now. So save the plan
// first; for a unit that has no plan file, first remove any older one.
// Each of copies is another path to write it to.
func WriteRecord(planFile string, record Record, copies ...string) (err error) {
	record.FormatVersion = recordFormat
	if record.PlanDigest, err = planDigest(planFile); err != nil {
		return err
	}
	content, err := json.Marshal(record)
	if err != nil {
		return fmt.Errorf("encoding the record of %s: %w", planFile, err)
	}
	for _, path := range append(copies, RecordPath(planFile)) {
		err = errors.Join(err, util.WriteFile(path, append(content, '\n'), 0o600))
	}
	return err
}

// ReadRecord returns the record of planFile. It returns nil if there is none, or if it is stale: written for another
// plan file than the one that is there now.
func ReadRecord(planFile string) (*Record, error) {
	return ReadRecordAt(RecordPath(planFile), planFile)
}

// ReadRecordAt is ReadRecord for a record that lies somewhere else.
func ReadRecordAt(path, planFile string) (*Record, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the plan record: %w", err)
	}
	// A field of the wrong type does not stop the decoding, so a newer format still tells its version.
	var record Record
	err = json.Unmarshal(content, &record)
	if record.FormatVersion > recordFormat {
		return nil, fmt.Errorf("%s has format version %d, and this terragrunt reads up to %d; upgrade it or plan again",
			path, record.FormatVersion, recordFormat)
	}
	kinds := []Kind{"", Exact, Forwarded, Preview, Deferred, Unfinished}
	if err != nil || record.FormatVersion < 1 || !slices.Contains(kinds, record.Kind) {
		return nil, fmt.Errorf("%s is not a plan record; plan again", path)
	}
	if now, err := planDigest(planFile); err != nil || now != record.PlanDigest {
		return nil, err
	}
	return &record, nil
}

// RemoveRecord removes the record of planFile, if it has one.
func RemoveRecord(planFile string) error {
	return errors.Join(fswrite.RemoveIfExists(planFile+usualEnding), fswrite.RemoveIfExists(planFile+amongJSONEnding))
}

// Remove removes a plan and its record, as far as they exist.
func Remove(planFile string) error {
	if err := fswrite.RemoveIfExists(planFile); err != nil {
		return err
	}
	return RemoveRecord(planFile)
}

// Rename moves a plan and its record, as far as they exist, over any that lie at the new place.
func Rename(planFile, to string) error {
	err := Remove(to)
	for _, ending := range []string{"", usualEnding, amongJSONEnding} {
		if err == nil && util.IsFile(planFile+ending) {
			err = errors.Join(os.MkdirAll(filepath.Dir(to), 0o755), os.Rename(planFile+ending, to+ending))
		}
	}
	return err
}

func planDigest(planFile string) (string, error) {
	content, err := os.ReadFile(planFile)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("reading the plan: %w", err)
	}
	return digest.Of(content), nil
}
