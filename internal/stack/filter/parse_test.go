package filter_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terragrunt/terragrunt/internal/stack/filter"
	"github.com/terragrunt/terragrunt/util"
)

func TestParseErrorsPointAtTheMistake(t *testing.T) {
	for _, c := range []struct {
		query, message string
		column         int
	}{
		{"", "expected a name", 0},
		{"app |", "expected a name", 5},
		{"| app", "expected a name", 0},
		{"!", "expected a name", 1},
		{"...", "expected a name", 0},
		{"größe | {./app", `no closing "}"`, 8},
		{"[main", `no closing "]"`, 0},
		{"[]", "expected [REF]", 1},
		{"[a...]", "expected [REF]", 1},
		{"{}", "empty", 1},
		{"{./[a}", `after "["`, 1},
		{"name=", "expected a value", 5},
		{"title=app", `unknown key "title"`, 0},
		{"type=module", `not "module"`, 5},
		{"external=yes", `not "yes"`, 9},
		{"source=x?ref=v1", `expected "|"`, 12},
		{"app...db", `expected "|"`, 6},
		{strings.Repeat("!", 5000) + "a", "100 deep", 100},
	} {
		_, err := filter.Parse(c.query, "")
		require.ErrorContains(t, err, c.message, c.query)
		assert.Equal(t, []string{"  " + c.query, "  " + strings.Repeat(" ", c.column) + "^"},
			strings.Split(err.Error(), "\n")[1:])
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"app", "./dev/** | !type=stack", "1...^db...2", "!...{./a/[!b-c]*}...", "...[main...HEAD^] | reading=**/*.hcl",
		"source=**ref?v1", "! ! a b", `a\`, "{a{b,c}", "[", "....", "99999999999999999999...x", "\xff*", "^!a......",
	} {
		f.Add(seed)
	}
	w := newWorld(f)
	f.Fuzz(func(t *testing.T, text string) {
		query, err := filter.Parse(text, "")
		if err != nil {
			require.ErrorContains(t, err, strconv.Quote(text))
			return
		}
		require.Equal(t, text, query.String())
		w.evaluated = nil
		once, onceErr := filter.Set{query}.Select(w)
		twice, twiceErr := filter.Set{query, query}.Select(w)
		require.Equal(t, onceErr, twiceErr)
		require.Equal(t, once, twice)
	})
}

func TestRanges(t *testing.T) {
	assert.Equal(t,
		[]filter.Range{{From: "HEAD^", To: "HEAD"}, {From: "a/b", To: "v1.0"}},
		parse(t, "app; ...[HEAD^]; !...[ a/b ... v1.0 ] | [HEAD^...HEAD]").Ranges())
}

func TestForStacks(t *testing.T) {
	assert.Equal(t,
		parse(t, "dev | type=stack;!type=unit | ./a"),
		parse(t, "dev;dev | type=stack;!type=stack;type=unit;!type=unit | ./a").ForStacks())
}

func TestFiles(t *testing.T) {
	dir := t.TempDir()
	for queries, want := range map[string]string{
		"./dev/**":               "dev/a.hcl dev/db/b.hcl",
		"!./dev/db/*":            "root.hcl dev/a.hcl",
		"./dev/** | !./dev/db/*": "dev/a.hcl",
		"./root.hcl; **/b.hcl":   "root.hcl dev/db/b.hcl",
		"./dev/**; !**/a.hcl":    "dev/db/b.hcl",
	} {
		chosen, err := parse(t, queries).Files(dir)
		require.NoError(t, err)
		var got []string
		for _, file := range []string{"root.hcl", "dev/a.hcl", "dev/db/b.hcl"} {
			if chosen(util.Abs(dir, file)) {
				got = append(got, file)
			}
		}
		assert.Equal(t, want, strings.Join(got, " "), queries)
	}
	for _, query := range []string{"app", "type=unit", "!./a...", "./a | [main]"} {
		_, err := parse(t, query).Files(dir)
		assert.ErrorContains(t, err, query)
	}
}

func TestReadFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "filters")
	_, err := filter.ReadFile(path)
	require.ErrorIs(t, err, fs.ErrNotExist)
	require.ErrorContains(t, err, path)

	for _, content := range []string{
		"# note\na b\n\n  !c",
		"\ufeff# note\r\na b\r\n\r\n\t!c \r\n",
		"\xff\xfea\x00 \x00b\x00\r\x00\n\x00!\x00c\x00",
	} {
		require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
		lines, err := filter.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, []string{"a b", "!c"}, lines)
	}
}
