package shell

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"reflect"
	"sync"
	"time"
)

const (
	// orphanPoll is how often we look whether the processes that outlive a terminated wrapper script have ended.
	orphanPoll = 25 * time.Millisecond

	relayBufferSize = 16 << 10
)

// relays copies a program's output to the writers that are not files.
//
// os/exec can do that too, but it either waits for every grandchild to close the
// pipe or, with WaitDelay, cuts off output that a slow reader has yet to take.
type relays []*relay

// connect gives cmd the streams of c. It returns the pipe to feed, if the input needs one. A program that the
// watchdog looks after also gets the spare read ends.
func (rs *relays) connect(cmd *exec.Cmd, c Command, watched bool) (input io.WriteCloser, err error) {
	if cmd.Stdout, err = rs.open(c.Stdout, c.WholeStdout); err != nil {
		return nil, err
	}
	if reflect.ValueOf(c.Stderr).Comparable() && c.Stderr == c.Stdout {
		cmd.Stderr = cmd.Stdout
	} else if cmd.Stderr, err = rs.open(c.Stderr, false); err != nil {
		return nil, err
	}
	if watched {
		for _, r := range *rs {
			if r.spare, err = duplicate(r.readEnd); err != nil {
				return nil, err
			}
			cmd.ExtraFiles = append(cmd.ExtraFiles, r.spare)
		}
	}
	if _, isFile := c.Stdin.(*os.File); isFile || c.Stdin == nil {
		cmd.Stdin = c.Stdin
		return nil, nil
	}
	return cmd.StdinPipe()
}

// feed copies a program's input. Nothing waits for it, since a reader may block long after the program has ended.
func feed(pipe io.WriteCloser, stdin io.Reader) {
	// A program need not read its input, so a failed copy is no error.
	_, _ = io.Copy(pipe, stdin)
	_ = pipe.Close()
}

// open returns the file that a program must write to in order to reach dst.
func (rs *relays) open(dst io.Writer, whole bool) (io.Writer, error) {
	if _, isFile := dst.(*os.File); isFile || dst == nil {
		return dst, nil
	}
	readEnd, writeEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	r := &relay{dst: dst, whole: whole, readEnd: readEnd, writeEnd: writeEnd, done: make(chan struct{})}
	*rs = append(*rs, r)
	go r.copy()
	return writeEnd, nil
}

func (rs *relays) closeChildEnds() {
	for _, r := range *rs {
		_, _ = r.writeEnd.Close(), r.spare.Close()
	}
}

// wait returns once the output of a program that has ended is passed on. For as long as hasOrphans reports true it
// waits for other holders of the pipes as well.
func (rs *relays) wait(ctx context.Context, hasOrphans func() bool) error {
	var errs []error
	for _, r := range *rs {
		errs = append(errs, r.wait(ctx, hasOrphans))
	}
	return errors.Join(errs...)
}

// relay copies one pipe.
type relay struct {
	dst io.Writer
	// whole asks for the pipe to be read to its end, whoever holds it.
	whole             bool
	readEnd, writeEnd *os.File
	// spare, if not nil, is a read end for the program to hold. If we are killed, it then does not die of SIGPIPE, and
	// the watchdog finds the pipe there to empty it.
	spare *os.File
	// done is closed once nothing more will be written to dst. err is then the first write that failed.
	done chan struct{}
	err  error
}

var relayBuffers = sync.Pool{New: func() any { return new([relayBufferSize]byte) }}

// copy passes output on until the pipe ends, or until the read is interrupted and the pipe is empty. It then reads
// on and drops what comes, so that a daemon that the program started neither blocks nor dies of SIGPIPE.
func (r *relay) copy() {
	pooled := relayBuffers.Get().(*[relayBufferSize]byte)
	defer relayBuffers.Put(pooled)
	buffer := pooled[:]
	n, err := r.readEnd.Read(buffer)
	for ; err == nil; n, err = r.readEnd.Read(buffer) {
		r.write(buffer[:n])
	}
	if errors.Is(err, io.EOF) || readLeftOver(r.readEnd, buffer, r.write) {
		_ = r.readEnd.Close()
		close(r.done)
		return
	}
	close(r.done)
	_, _ = io.Copy(io.Discard, r.readEnd)
	_ = r.readEnd.Close()
}

func (r *relay) write(p []byte) {
	if r.err == nil {
		_, r.err = r.dst.Write(p)
	}
}

func (r *relay) wait(ctx context.Context, hasOrphans func() bool) error {
	for hasOrphans() {
		select {
		case <-r.done:
			return r.err
		case <-time.After(orphanPoll):
		}
	}
	var cutShort error
	if r.whole {
		select {
		case <-r.done:
			return r.err
		case <-ctx.Done():
			cutShort = context.Cause(ctx)
		}
	}
	interruptRead(r.readEnd, r.done)
	<-r.done
	return errors.Join(r.err, cutShort)
}
