package glob_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terragrunt/terragrunt/internal/base/glob"
	"github.com/terragrunt/terragrunt/util"
)

func TestGlobsOfBothGenerations(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd [name]{a,b}")
	paths := strings.Fields(". net p p/net p/.x p/a/net größe")
	matching := func(matches func(string) bool) string {
		var matched []string
		for _, path := range paths {
			if matches(path) {
				matched = append(matched, path)
			}
		}
		return strings.Join(matched, " ")
	}
	for _, c := range []struct{ pattern, current, legacy string }{
		{"./p/", "p", "p"},
		{"*", ". net p größe", "net p größe"},
		{"p/*", "p/net p/.x", "p/net p/.x"},
		{"{net,p/{net,.x}}", "net p/net p/.x", "net p/net p/.x"},
		{"p/**/net", "p/net p/a/net", "p/net p/a/net"},
		{"**/net", "p/net p/a/net", "net p/net p/a/net"},
		{"p/**", "p/net p/.x p/a/net", "p/net p/.x"},
		{"p/**/*", "p/a/net", "p/net p/.x p/a/net"},
		{"*/**/net", "p/a/net", "p/net p/a/net"},
		{"gr?ße", "größe", ""},
		{"p?net", "", ""},
		{"[m-o]et", "net", ""},
		{"[!n]", ". p", ""},
		{`\net`, "net", ""},
		{"NET", "", ""},
	} {
		current, err := glob.CompilePath(c.pattern)
		require.NoError(t, err)
		assert.Equal(t, c.current, matching(current.Matches), c.pattern)
		legacy := glob.Legacy(c.pattern, dir)
		assert.Equal(t, c.legacy, matching(func(path string) bool { return legacy(util.Abs(dir, path)) }), c.pattern)
	}
}

func TestLegacyGlobLeavesTheWorkingFolder(t *testing.T) {
	root := t.TempDir()
	for _, pattern := range []string{"../shared/*", filepath.Join(root, "shared", "*")} {
		assert.True(t, glob.Legacy(pattern, filepath.Join(root, "live"))(filepath.Join(root, "shared", "dns")), pattern)
	}
}

func TestMalformedGlobs(t *testing.T) {
	for _, pattern := range []string{"", "a[", "[]", "[!]", "[z-a]", "{a,b"} {
		_, err := glob.CompilePath(pattern)
		assert.Error(t, err, pattern)
	}
}

func TestManyStarsComeToAnEnd(t *testing.T) {
	pattern, err := glob.Compile(strings.Repeat("*a", 25) + "*b*c")
	require.NoError(t, err)
	assert.False(t, pattern.Matches(strings.Repeat("a", 60)+"c"))
}

func TestGlobThatLeavesItsBaseMatchesNothingInIt(t *testing.T) {
	pattern, err := glob.CompilePath("../**")
	require.NoError(t, err)
	assert.True(t, pattern.MatchesFrom("/live/dev", "/live/prod/db"))
	assert.False(t, pattern.MatchesFrom("/live/dev", "/live/dev/db"))
}
