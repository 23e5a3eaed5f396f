// Package node guards calls into CDKTF, which jsii runs in a Node.js process and whose every
// error is a Go panic.
package node

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
)

var find = sync.OnceValue(func() error {
	if os.Getenv("JSII_RUNTIME") != "" {
		return nil
	}
	if _, err := exec.LookPath(cmp.Or(os.Getenv("JSII_NODE"), "node")); err != nil {
		return errors.New("synthesizing needs Node.js, and there is no node on PATH; install Node.js 20 or later")
	}
	return nil
})

// Call runs f, and returns a missing Node or a panic as an error without a stack trace.
func Call(f func() error) (err error) {
	if err := find(); err != nil {
		return err
	}
	defer func() {
		if cause := recover(); cause != nil {
			message, _, _ := strings.Cut(fmt.Sprint(cause), "\n    at ")
			err = fmt.Errorf("CDKTF failed: %s", strings.TrimPrefix(strings.TrimSpace(message), "Error: "))
		}
	}()
	return f()
}
