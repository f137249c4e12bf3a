//go:build !linux

package cmd

func useHugePages() {}
