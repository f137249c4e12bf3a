// Package watchdog lets the programs that we started end in order if this process is killed or loses its terminal.
//
// Linux's parent-death signal will not do: it comes again for each of our threads that ends, and a second SIGTERM
// makes Terraform abort without saving its state. So one small shell holds a pipe from us and is told which programs
// are running. When the pipe ends, it signals them. Its state is global, as it stands for the whole process.
package watchdog

import (
	"io"
	"os/exec"
	"strconv"
	"sync"
)

// script keeps a list between spaces, of process ids and of pipes' inodes, which stand between colons. Each line that
// it reads adds an entry, or removes one that is there. It finds the pipes before any signal ends their holders.
const script = terminateFunction + `
list=' '
while read -r change entry; do
  case $change in
    +) list="$list$entry " ;;
    -) list="${list%% $entry *} ${list#* $entry }" ;;
  esac
done
case $list in *:*)
  ls -lnd /proc/[0-9]*/fd/[34] | while read -r line; do
    inode=${line##*" -> pipe:["} file=/proc/${line#* /proc/}
    case $list in *:"${inode%]}":*) (cat <&3 &) 3<"${file%% *}" ;; esac
  done
esac
for entry in $list; do
  case $entry in [0-9]*) terminate "$entry" ;; esac
done`

var running struct {
	sync.Mutex
	shell *exec.Cmd
	input io.WriteCloser
	// unsent has the lines that can wait for the next write, since each write wakes the shell.
	unsent []byte
}

func shellCommand(script string) *exec.Cmd {
	return &exec.Cmd{
		Path: "/bin/sh", Args: []string{"sh", "-c", script, "watchdog"}, Dir: "/", Env: []string{},
		SysProcAttr: ownSession(),
	}
}

// Start starts the watchdog unless it is running. Where there is no /bin/sh, as on Windows, it fails.
func Start() error {
	running.Lock()
	defer running.Unlock()
	if running.shell != nil {
		return nil
	}
	shell := shellCommand(script)
	input, err := shell.StdinPipe()
	if err == nil {
		err = shell.Start()
	}
	if err == nil {
		running.shell, running.input = shell, input
	}
	return err
}

// Watch puts a process in the care of the watchdog, if that is running. Call release when the process has ended or has
// been told to stop; calling it again does nothing.
//
// Until drained is called, its pipes are emptied if this process is killed, so that no program blocks on them. They are
// named by their inodes, and found in /proc as descriptor 3 or 4 of any process.
func Watch(pid int, pipes ...uint64) (release, drained func()) {
	running.Lock()
	input := running.input
	running.Unlock()
	process, inodes := strconv.Itoa(pid), ":"
	for _, inode := range pipes {
		inodes += strconv.FormatUint(inode, 10) + ":"
	}
	drained = func() {}
	if len(pipes) > 0 {
		tell(input, "+ "+inodes, false)
		drained = func() { tell(input, "- "+inodes, false) }
	}
	tell(input, "+ "+process, true)
	return sync.OnceFunc(func() { tell(input, "- "+process, true) }), drained
}

// tell gives a line to the watchdog with this input, unless that has stopped.
func tell(input io.Writer, line string, isUrgent bool) {
	running.Lock()
	defer running.Unlock()
	if running.input == nil || running.input != input {
		return
	}
	running.unsent = append(append(running.unsent, line...), '\n')
	if isUrgent {
		send()
	}
}

// send writes the unsent lines. That fails only if the watchdog is gone, and the programs can do without.
func send() {
	_, _ = running.input.Write(running.unsent)
	running.unsent = running.unsent[:0]
}

// Stop ends the watchdog and waits for it, so that no zombie stays where nothing reaps orphans. Processes that are
// still watched get their signal.
func Stop() {
	running.Lock()
	defer running.Unlock()
	if running.shell != nil {
		send()
		_, _ = running.input.Close(), running.shell.Wait()
		running.shell, running.input = nil, nil
	}
}
