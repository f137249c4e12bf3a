package tfstate

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/zclconf/go-cty/cty"
)

func TestParseKeepsTypesAndDigits(t *testing.T) {
	state, err := Parse([]byte(`{"version": 4, "outputs": {
		"set":  {"type": ["set", "string"], "value": ["a"], "sensitive": true},
		"big":  {"type": "number", "value": 9007199254740993},
		"none": {"type": "string", "value": null}}}`))
	require.NoError(t, err)

	assert.Len(t, state.Values(), 2)
	assert.Equal(t, Output{Value: cty.SetVal([]cty.Value{cty.StringVal("a")}), Sensitive: true}, state.Outputs["set"])
	assert.Equal(t, "9007199254740993", state.Values()["big"].AsBigFloat().Text('f', -1))
}

func TestHasResources(t *testing.T) {
	for resources, want := range map[string]bool{
		``:                                     false,
		`{"mode": "data", "instances": [{}]}`:  false,
		`{"mode": "managed", "instances": []}`: false,
		`{"mode": "managed", "instances": [{"attributes": {}}]}, {"mode": "data"}`: true,
	} {
		state, err := Parse([]byte(`{"version": 4, "resources": [` + resources + `]}`))
		require.NoError(t, err)
		assert.Equal(t, want, state.HasResources, resources)
	}
}

func TestParseRefusesWithoutQuoting(t *testing.T) {
	for document, want := range map[string]string{
		``:                               "empty file",
		`{"version": 4, "hunter2`:        "not JSON",
		`{"encrypted_data": "hunter2"}`:  "encrypted",
		`{"version": 3, "x": "hunter2"}`: "version 3",
		`{"version": 4, "outputs": {"a": {"value": "hunter2"}}}`:                   "no valid type",
		`{"version": 4, "outputs": {"a": {"type": "number", "value": "hunter2"}}}`: "does not have its type",
	} {
		_, err := Parse([]byte(document))
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestParseOutputsAmongOtherText(t *testing.T) {
	const outputs = "{\n  \"id\": {\"type\": \"string\", \"value\": \"x\"}\n}"
	for _, printed := range []string{
		outputs, "Warning: {braces}\r\n" + outputs + "\r\nbye", `{"level": "info"}` + "\n" + outputs, "\x1b[0m" + outputs,
	} {
		state, err := ParseOutputs([]byte(printed))
		require.NoError(t, err, printed)
		assert.Equal(t, map[string]cty.Value{"id": cty.StringVal("x")}, state.Values())
	}
	for _, printed := range []string{"", "no outputs", outputs[:len(outputs)-1]} {
		_, err := ParseOutputs([]byte(printed))
		assert.Error(t, err, printed)
	}
}
