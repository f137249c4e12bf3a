package util

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEnvironment(t *testing.T) {
	assert.Equal(t, map[string]string{"A": "last", "B": "x=y", "EMPTY": ""}, Environment([]string{"A=first", "B=x=y", "EMPTY=", `=C:=C:\`, "A=last"}))
}
