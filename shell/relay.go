package shell

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"reflect"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// A pipe that outlives its program is given up after idlePolls polls have
	// found it empty, or once more has come than the program can have left in it.
	pollInterval = 25 * time.Millisecond
	idlePolls    = 20
	pipeCapacity = 2 << 20

	relayBufferSize = 16 << 10
)

// relays copies a program's output to the writers that are not files.
//
// os/exec can do that too, but it either waits for every grandchild to close the
// pipe or, with WaitDelay, cuts off output that a slow reader has yet to take.
type relays []*relay

// connect gives cmd the streams of c.
func (rs *relays) connect(cmd *exec.Cmd, c Command) (err error) {
	if cmd.Stdout, err = rs.open(c.Stdout); err != nil {
		return err
	}
	if reflect.ValueOf(c.Stderr).Comparable() && c.Stderr == c.Stdout {
		cmd.Stderr = cmd.Stdout
	} else if cmd.Stderr, err = rs.open(c.Stderr); err != nil {
		return err
	}
	for _, r := range *rs {
		if r.spare != nil {
			cmd.ExtraFiles = append(cmd.ExtraFiles, r.spare)
		}
	}
	return feed(cmd, c.Stdin)
}

// feed gives cmd its input. Nothing waits for the copy, since a reader may block
// long after the program has ended.
func feed(cmd *exec.Cmd, stdin io.Reader) error {
	if _, isFile := stdin.(*os.File); isFile || stdin == nil {
		cmd.Stdin = stdin
		return nil
	}
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	go func() {
		// A program need not read its input, so a failed copy is no error.
		_, _ = io.Copy(pipe, stdin)
		_ = pipe.Close()
	}()
	return nil
}

// open returns the file that a program must write to in order to reach dst.
func (rs *relays) open(dst io.Writer) (io.Writer, error) {
	if _, isFile := dst.(*os.File); isFile || dst == nil {
		return dst, nil
	}
	readEnd, writeEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	r := &relay{dst: dst, writeEnd: writeEnd, spare: spareReader(readEnd), done: make(chan struct{})}
	*rs = append(*rs, r)
	go r.copyFrom(readEnd)
	return writeEnd, nil
}

func (rs *relays) closeWriteEnds() {
	for _, r := range *rs {
		_, _ = r.writeEnd.Close(), r.spare.Close()
	}
}

// wait returns once the output of a program that has ended is passed on. For as
// long as keep reports true it waits for other holders of the pipes as well.
func (rs *relays) wait(keep func() bool) error {
	var errs []error
	for _, r := range *rs {
		r.drain(keep)
		errs = append(errs, r.detach())
	}
	return errors.Join(errs...)
}

// relay copies one pipe.
type relay struct {
	writeEnd *os.File
	// spare, if not nil, is a read end for the program to hold.
	spare   *os.File
	done    chan struct{}
	copied  atomic.Int64
	writing atomic.Bool

	mu  sync.Mutex
	dst io.Writer
	err error
}

// copyFrom reads to the end even when nobody wants the output any more, so that
// neither the program nor a daemon that it started blocks or dies of SIGPIPE.
func (r *relay) copyFrom(pipe *os.File) {
	defer close(r.done)
	defer func() { _ = pipe.Close() }()
	buffer := make([]byte, relayBufferSize)
	for {
		n, err := pipe.Read(buffer)
		if err != nil {
			return
		}
		r.write(buffer[:n])
	}
}

func (r *relay) write(p []byte) {
	r.writing.Store(true)
	defer r.writing.Store(false)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err == nil {
		_, r.err = r.dst.Write(p)
	}
	r.copied.Add(int64(len(p)))
}

func (r *relay) drain(keep func() bool) {
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	limit := r.copied.Load() + pipeCapacity
	for idle := 0; idle < idlePolls && r.copied.Load() < limit; {
		select {
		case <-r.done:
			return
		case <-poll.C:
		}
		if keep() {
			limit = r.copied.Load() + pipeCapacity
		} else if !r.writing.Load() {
			idle++
		}
	}
}

// detach ends the writes to dst and returns the first that failed.
func (r *relay) detach() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.dst = io.Discard
	return r.err
}
