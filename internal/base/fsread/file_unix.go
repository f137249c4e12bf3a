//go:build unix

package fsread

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"
	"syscall"
)

const bufferSize = 64 << 10

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// File is os.ReadFile with half the system calls. A named pipe that nobody writes to reads as empty.
func File(path string) ([]byte, error) {
	fd, err := retried(func() (int, error) {
		return syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	})
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	content, buffer := []byte{}, buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	for {
		n, err := retried(func() (int, error) { return syscall.Read(fd, buffer[:]) })
		if errors.Is(err, syscall.EAGAIN) {
			// A pipe has a writer, and the runtime knows how to wait for that.
			pipe := os.NewFile(uintptr(fd), path)
			defer pipe.Close()
			rest, err := io.ReadAll(pipe)
			return append(content, rest...), err
		}
		if err != nil || n == 0 {
			_ = syscall.Close(fd) // Nothing was written.
		}
		if err != nil {
			return nil, &fs.PathError{Op: "read", Path: path, Err: err}
		} else if n == 0 {
			return content, nil
		}
		content = append(content, buffer[:n]...)
	}
}

func retried(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, syscall.EINTR) {
			return n, err
		}
	}
}
