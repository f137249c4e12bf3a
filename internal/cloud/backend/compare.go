package backend

import (
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/digest"
	"github.com/terragrunt/terragrunt/internal/base/secret"
)

// ChangeKind says how a configuration differs from the backend that Terraform has initialised.
type ChangeKind int

const (
	// Uninitialised means that Terraform has no record of a backend: init is needed.
	Uninitialised ChangeKind = iota
	// None means that nothing changed.
	None
	// Settings means that the state is where it was: init -reconfigure is needed, and safe.
	Settings
	// Location means that the configuration leads to another state. Only an init that AllowsMove may go on.
	Location
)

// Change is the result of Compare. It holds no secret.
type Change struct {
	Kind ChangeKind
	// IsOthers says that the old state or the new one may be another unit's, so that Message advises no migration.
	IsOthers    bool
	differences []string
}

// Message names each changed key with its old and new value and, for a Location, the two ways on.
// It is "" when no key changed. The caller adds the unit's name.
func (c Change) Message() string {
	switch c.Kind {
	case Settings:
		return "the backend's settings changed: " + strings.Join(c.differences, "; ")
	case Location:
		advice := "run `terragrunt init -migrate-state` to carry the state over,"
		if c.IsOthers {
			advice = "one of the two states may be another unit's, so do not migrate: correct the settings,"
		}
		return "the location of the state changed since the last init:\n  " + strings.Join(c.differences, "\n  ") +
			"\n" + advice + " or run `terragrunt init -reconfigure` to use what is at the new place"
	default:
		return ""
	}
}

// Compare tells how c differs from the backend recorded in dataDir, Terraform's data folder.
// last is what was passed at the last init, or nil if that is not known. Without it a removed key goes unnoticed,
// and a key that the user's own -backend-config overrode counts as changed.
func Compare(c Config, dataDir string, last *Passed) (Change, error) {
	if err := c.Validate(); err != nil {
		return Change{}, err
	}
	recorded, err := readRecord(dataDir)
	if err != nil || recorded.backend == "" {
		return Change{Kind: Uninitialised}, err
	}
	if !last.describes(recorded) || last.Type != c.Type {
		last = &Passed{}
	}
	if recorded.backend != c.Type && last.Type != c.Type {
		return Change{Kind: Location, differences: []string{fmt.Sprintf("backend: %q -> %q", recorded.backend, c.Type)}}, nil
	}

	kind, wanted := KindOf(c.Type), c.settings()
	passed := maps.Clone(wanted)
	maps.Copy(passed, last.Digests)
	change := Change{Kind: None}
	for _, key := range sortedKeys(passed) {
		before, after := lookUp(recorded.settings, key), lookUp(wanted, key)
		if before == after || after.set && last.Digests[key] == digest.Of([]byte(after.value)) {
			continue
		}
		change.Kind = max(change.Kind, Settings)
		if kind.LocatesState(key) && before.place(kind, key) != after.place(kind, key) {
			change.Kind = Location
		}
		change.differences = append(change.differences, key+": "+before.display(key)+" -> "+after.display(key))
	}
	return change, nil
}

// setting is the value of one key. It tells an empty value from none.
type setting struct {
	value string
	set   bool
}

func lookUp(settings map[string]string, key string) setting {
	value, set := settings[key]
	return setting{value, set}
}

// place returns what a location key leads to. Neither a default spelled out nor a new password in a URL changes it.
func (s setting) place(kind Kind, key string) string {
	switch {
	case !s.set:
		return kind.defaults[key]
	case secret.IsName(key):
		return s.value
	}
	return secret.URLPasswords(s.value)
}

func (s setting) display(key string) string {
	if !s.set {
		return "(not set)"
	}
	return display(key, s.value)
}

// display spells the value of a dotted key for a message.
func display(key, value string) string {
	if secret.IsName(key) {
		return secret.Hidden
	}
	return strconv.Quote(secret.URL(value))
}
