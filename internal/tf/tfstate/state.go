// Package tfstate reads outputs from a state file, or from what `output -json` prints.
// No error quotes its input, which holds secrets.
package tfstate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// State is what units need to know of a state. The zero value is that of a unit that was never applied.
type State struct {
	Outputs map[string]Output
	// HasResources reports a managed resource. It is false when the State came from ParseOutputs.
	HasResources bool
	// Version is the zero value when the State came from ParseOutputs.
	Version Version
}

// Version tells one snapshot of a state from all others. The zero value is that of a state that was never written.
type Version struct {
	Lineage string `json:"lineage"`
	Serial  uint64 `json:"serial"`
}

// IsAt reports whether nothing has been applied to the state since it had this version. An init may have written an
// empty one where there was none.
func (s State) IsAt(version Version) bool {
	return s.Version == version || version.Serial == 0 && s.IsEmpty() && s.Version.Serial <= 1
}

// IsEmpty reports whether the state has neither resources nor outputs.
func (s State) IsEmpty() bool { return !s.HasResources && len(s.Outputs) == 0 }

// Output is one output, with the type that Terraform reports.
type Output struct {
	Value     cty.Value
	Sensitive bool
}

// Values returns the outputs' values by name.
func (s State) Values() map[string]cty.Value {
	values := make(map[string]cty.Value, len(s.Outputs))
	for name, output := range s.Outputs {
		values[name] = output.Value
	}
	return values
}

// Secrets returns the values of the sensitive outputs.
func (s State) Secrets() []cty.Value {
	var values []cty.Value
	for _, output := range s.Outputs {
		if output.Sensitive {
			values = append(values, output.Value)
		}
	}
	return values
}

type storedOutput struct {
	Value     json.RawMessage `json:"value"`
	Type      json.RawMessage `json:"type"`
	Sensitive bool            `json:"sensitive"`
}

type storedState struct {
	Version   int                     `json:"version"`
	Lineage   string                  `json:"lineage"`
	Serial    uint64                  `json:"serial"`
	Encrypted *string                 `json:"encrypted_data"`
	Outputs   map[string]storedOutput `json:"outputs"`
	Resources []struct {
		Mode      string     `json:"mode"`
		Type      string     `json:"type"`
		Provider  string     `json:"provider"`
		Instances []struct{} `json:"instances"`
	} `json:"resources"`
}

// EncryptedError is the error for a state that OpenTofu has encrypted, which leaves its version readable.
type EncryptedError struct{ Version Version }

func (EncryptedError) Error() string { return "the state is encrypted" }

// ErrBlank is the error for a document of no bytes, which Terraform takes for no state.
var ErrBlank = errors.New("the state is an empty file")

func read(document []byte) (stored storedState, err error) {
	switch err := json.Unmarshal(document, &stored); {
	case len(document) == 0:
		return stored, ErrBlank
	case err != nil:
		return stored, errors.New("the state is not JSON in Terraform's format")
	case stored.Encrypted != nil:
		return stored, EncryptedError{Version{stored.Lineage, stored.Serial}}
	case stored.Version != 4:
		return stored, fmt.Errorf("the state has format version %d, not 4", stored.Version)
	}
	return stored, nil
}

// Parse reads a state file. It refuses one that is encrypted, or of a version other than 4.
func Parse(document []byte) (State, error) {
	stored, err := read(document)
	if err != nil {
		return State{}, err
	}
	state, err := decode(stored.Outputs)
	state.Version = Version{stored.Lineage, stored.Serial}
	for _, resource := range stored.Resources {
		state.HasResources = state.HasResources || resource.Mode == "managed" && len(resource.Instances) > 0
	}
	return state, err
}

// ParseOutputs reads what `output -json` printed, ignoring any text before and after the object.
func ParseOutputs(printed []byte) (State, error) {
	for _, object := range Objects(printed) {
		var stored map[string]storedOutput
		if json.Unmarshal(object, &stored) != nil {
			continue
		}
		if state, err := decode(stored); err == nil {
			return state, nil
		}
	}
	return State{}, errors.New("`output -json` did not print outputs as JSON")
}

// Objects returns the JSON objects in a program's output that begin a line, or failing those the first anywhere.
func Objects(printed []byte) []json.RawMessage {
	var found []json.RawMessage
	for rest := printed; len(rest) > 0; {
		var object json.RawMessage
		decoder := json.NewDecoder(bytes.NewReader(rest))
		if rest[0] == '{' && decoder.Decode(&object) == nil {
			found, rest = append(found, object), rest[decoder.InputOffset():]
		}
		_, rest, _ = bytes.Cut(rest, []byte("\n"))
	}
	if start := bytes.IndexByte(printed, '{'); found == nil && start >= 0 {
		var object json.RawMessage
		if json.NewDecoder(bytes.NewReader(printed[start:])).Decode(&object) == nil {
			found = append(found, object)
		}
	}
	return found
}

func decode(stored map[string]storedOutput) (State, error) {
	state := State{Outputs: make(map[string]Output, len(stored))}
	for name, output := range stored {
		valueType, err := ctyjson.UnmarshalType(output.Type)
		if err != nil {
			return State{}, fmt.Errorf("the output %q has no valid type", name)
		}
		value, err := ctyjson.Unmarshal(output.Value, valueType)
		if err != nil {
			return State{}, fmt.Errorf("the value of the output %q does not have its type", name)
		}
		if !value.IsNull() {
			state.Outputs[name] = Output{value, output.Sensitive}
		}
	}
	return state, nil
}

// ResourceIDs returns the type and id of each managed resource in a state file that has one. They outlast a migration,
// which may give the state another lineage.
func ResourceIDs(document []byte) []string {
	var stored struct {
		Resources []struct {
			Mode      string `json:"mode"`
			Type      string `json:"type"`
			Instances []struct {
				Attributes struct {
					ID json.RawMessage `json:"id"`
				} `json:"attributes"`
			} `json:"instances"`
		} `json:"resources"`
	}
	_ = json.Unmarshal(document, &stored) // What cannot be read has none.
	var ids []string
	for _, resource := range stored.Resources {
		for _, instance := range resource.Instances {
			if resource.Mode == "managed" && instance.Attributes.ID != nil {
				ids = append(ids, resource.Type+" "+string(instance.Attributes.ID))
			}
		}
	}
	return ids
}
