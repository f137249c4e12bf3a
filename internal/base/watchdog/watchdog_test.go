//go:build unix

package watchdog_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terragrunt/terragrunt/internal/base/watchdog"
)

func TestOnlyWhatIsStillWatchedIsSignalled(t *testing.T) {
	require.NoError(t, watchdog.Start())
	var programs []*exec.Cmd
	var releases []func()
	for range 5 {
		program := exec.CommandContext(t.Context(), "sleep", "1000")
		require.NoError(t, program.Start())
		release, _ := watchdog.Watch(program.Process.Pid)
		programs, releases = append(programs, program), append(releases, release)
	}
	for _, i := range []int{2, 0, 4, 2} {
		releases[i]()
	}
	watchdog.Stop()
	for i, program := range programs {
		want := "signal: terminated"
		if i%2 == 0 {
			want = "signal: killed"
			require.NoError(t, program.Process.Kill())
		}
		assert.EqualError(t, program.Wait(), want)
	}
}
