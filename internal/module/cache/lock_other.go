//go:build !linux

package cache

import "errors"

func lockRange(string, bool) (unlock func(), err error) { return nil, errors.ErrUnsupported }
