// Package backend turns a unit's remote_state into what Terraform is given, and tells when that has changed.
// It makes no network call.
package backend

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/base/schema"
)

// Config is an evaluated remote_state.
type Config struct {
	// Type is the backend's name, such as "s3".
	Type string
	// Values is remote_state.config as the user wrote it.
	Values map[string]cty.Value
	// Encryption is remote_state.encryption, or empty.
	Encryption map[string]cty.Value
}

// Validate reports what makes c unfit to hand to Terraform. File and Compare call it.
func (c Config) Validate() error {
	if c.Type == "" {
		return errors.New("remote_state.backend must not be empty")
	}
	if err := requireKnown("config", c.Values); err != nil {
		return err
	}
	if err := requireKnown("encryption", c.Encryption); err != nil {
		return err
	}
	if len(c.Encryption) > 0 && schema.Text(c.Encryption[keyProvider]) == "" {
		return errors.New(`remote_state.encryption needs key_provider, such as "pbkdf2" or "aws_kms"`)
	}
	return nil
}

func requireKnown(field string, values map[string]cty.Value) error {
	for _, key := range sortedKeys(values) {
		if !values[key].IsWhollyKnown() {
			return fmt.Errorf("remote_state.%s.%s is not known yet: apply what it depends on first", field, key)
		}
	}
	return nil
}

// InitArgs returns one -backend-config=KEY=VALUE for each key that Terraform takes, sorted. Nulls are left out.
func (c Config) InitArgs() []string {
	values := c.forTerraform()
	var args []string
	for _, key := range sortedKeys(values) {
		if value := values[key]; isSet(value) {
			args = append(args, "-backend-config="+key+"="+argument(value))
		}
	}
	return args
}

// ForbidsCreation reports whether the configuration keeps a bootstrap from creating its bucket.
func (c Config) ForbidsCreation() bool {
	key := KindOf(c.Type).noCreationKey
	return key != "" && argument(unmarked(c.Values)[key]) == "true"
}

// Warnings returns what deserves a word to the user: a deprecated key, or a state location that looks mistyped.
func (c Config) Warnings() []string {
	var warnings []string
	kind, settings := KindOf(c.Type), c.settings()
	for _, old := range sortedKeys(kind.renamedKeys) {
		if isSet(c.Values[old]) {
			warnings = append(warnings, "remote_state: "+old+" is deprecated; rename it "+kind.renamedKeys[old])
		}
	}
	const mistyped = "remote_state: %s = %s %s; it is used as written"
	for _, key := range sortedKeys(settings) {
		value := settings[key]
		if kind.LocatesState(key) && !bracesMatch(value) {
			warnings = append(warnings, fmt.Sprintf(mistyped, key, display(key, value), "has an unmatched brace"))
		}
		if kind.LocatesState(key) && strings.TrimSpace(value) != value {
			warnings = append(warnings, fmt.Sprintf(mistyped, key, display(key, value), "starts or ends with white space"))
		}
	}
	return warnings
}

func bracesMatch(value string) bool {
	depth := 0
	for _, r := range value {
		switch r {
		case '{':
			depth++
		case '}':
			if depth--; depth < 0 {
				return false
			}
		}
	}
	return depth == 0
}

// forTerraform returns the values less the keys that only Terragrunt reads, with old spellings translated.
func (c Config) forTerraform() map[string]cty.Value {
	kind, values := KindOf(c.Type), unmarked(c.Values)
	for _, key := range kind.ownKeys {
		delete(values, key)
	}
	for old, key := range kind.renamedKeys {
		if isSet(values[old]) && schema.Text(values[key]) == "" {
			values[key] = values[old]
		}
		delete(values, old)
	}
	for _, key := range kind.boolKeys {
		if word := schema.Text(values[key]); word == "true" || word == "false" {
			values[key] = cty.BoolVal(word == "true")
		}
	}
	return values
}

func sortedKeys[V any](m map[string]V) []string {
	return slices.Sorted(maps.Keys(m))
}
