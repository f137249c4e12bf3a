package backend

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/terragrunt/terragrunt/internal/base/digest"
	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/base/schema"
)

const passedVersion = 1

// Passed is what Terraform was given at an init. It is meant to be stored as JSON, and holds only digests.
type Passed struct {
	// Version is the format. Compare disregards a Passed of another version.
	Version int    `json:"version"`
	Type    string `json:"type"`
	// Digests has the SHA-256 of each dotted key's value.
	Digests map[string]string `json:"digests,omitempty"`
	// Record is the SHA-256 of the backend that Terraform recorded in return. With it, Compare tells a value that the
	// user overrode in that init from one that another program's init put there later.
	Record string `json:"record,omitempty"`
}

// Passed returns what to store once an init with c has succeeded in dataDir, Terraform's data folder.
func (c Config) Passed(dataDir string) (Passed, error) {
	digests := c.settings()
	for key, value := range digests {
		digests[key] = digest.Of([]byte(value))
	}
	recorded, err := readRecord(dataDir)
	return Passed{Version: passedVersion, Type: c.Type, Digests: digests, Record: recorded.digest()}, err
}

// describes reports whether p comes from the init that made this record.
func (p *Passed) describes(recorded record) bool {
	return p != nil && p.Version == passedVersion && (p.Record == "" || p.Record == recorded.digest())
}

// record is the backend that Terraform last initialised. The zero value means none.
type record struct {
	backend  string
	settings map[string]string
}

func (r record) digest() string {
	return digest.Of(fmt.Appendf(nil, "%q %q", r.backend, r.settings))
}

func readRecord(dataDir string) (record, error) {
	recorded, err := Recorded(dataDir)
	if recorded.Values == nil {
		return record{backend: recorded.Type}, err
	}
	return record{backend: recorded.Type, settings: recorded.settings()}, nil
}

// IsRelative reports whether c is a local backend that has a workspace's state at a path from the run folder.
func (c Config) IsRelative(workspace string) bool {
	key := "workspace_dir"
	if workspace == DefaultWorkspace {
		key = "path"
	}
	return c.Type == "local" && !filepath.IsAbs(schema.Text(c.Values[key]))
}

// IsInRunFolder reports whether c is relative in every workspace.
func (c Config) IsInRunFolder() bool {
	return c.IsRelative(DefaultWorkspace) && c.IsRelative("any other")
}

// Recorded returns the backend that Terraform last initialised in dataDir. Its Type is "" if there is none.
func Recorded(dataDir string) (Config, error) {
	path := filepath.Join(dataDir, "terraform.tfstate")
	content, err := fsread.File(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Config{}, fmt.Errorf("read the backend record: %w", err)
	}
	if len(bytes.TrimSpace(content)) == 0 {
		return Config{}, nil
	}
	var file struct {
		Backend struct {
			Type   string                   `json:"type"`
			Config map[string]recordedValue `json:"config"`
		} `json:"backend"`
	}
	// The decoder's error could quote a secret.
	if json.Unmarshal(content, &file) != nil {
		return Config{}, fmt.Errorf("%s is no backend record: delete it and run init", path)
	}
	recorded := Config{Type: file.Backend.Type}
	for key, value := range file.Backend.Config {
		if recorded.Values == nil {
			recorded.Values = map[string]cty.Value{}
		}
		recorded.Values[key] = value.Value
	}
	return recorded, nil
}

// recordedValue is a setting in Terraform's record. Nearly all are null or strings, for which cty's decoder is slow.
type recordedValue struct{ ctyjson.SimpleJSONValue }

func (v *recordedValue) UnmarshalJSON(text []byte) error {
	var plain *string
	switch {
	case json.Unmarshal(text, &plain) != nil:
		return v.SimpleJSONValue.UnmarshalJSON(text)
	case plain == nil:
		v.Value = cty.NullVal(cty.DynamicPseudoType)
	default:
		v.Value = cty.StringVal(*plain)
	}
	return nil
}
