// Package node guards calls into CDKTF, which jsii runs in a Node.js process and whose every
// error is a Go panic.
package node

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
)

var version = regexp.MustCompile(`(?m)^v\d+\.`)

// find tries Node before jsii does, which would only say that no response came.
var find = sync.OnceValue(func() error {
	if os.Getenv("JSII_RUNTIME") != "" {
		return nil
	}
	const remedy = "install Node.js 20 or later"
	program, err := exec.LookPath(cmp.Or(os.Getenv("JSII_NODE"), "node"))
	if err != nil {
		return errors.New("synthesizing needs Node.js, and there is no node on PATH; " + remedy)
	}
	out, err := exec.Command(program, "--version").CombinedOutput()
	if err == nil && version.Match(out) {
		return nil
	}
	said, _, _ := bytes.Cut(bytes.TrimSpace(out), []byte("\n"))
	if len(said) == 0 && err != nil {
		said = []byte(err.Error())
	}
	return fmt.Errorf("synthesizing needs Node.js, and %s --version gives %q; mend that, or %s", program, said, remedy)
})

// Node starts the message of a failed system call with its code, such as EACCES.
var fileError = regexp.MustCompile(`^E[A-Z]+: `)

// Call runs f, and returns a missing or broken Node, or a panic, as an error without a stack trace.
func Call(f func() error) (err error) {
	if err := find(); err != nil {
		return err
	}
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		message, _, _ := strings.Cut(fmt.Sprint(cause), "\n    at ")
		message = strings.TrimPrefix(strings.TrimSpace(message), "Error: ")
		if code := fileError.FindString(message); code != "" {
			err = fmt.Errorf("CDKTF cannot write its files: %s; make that place writable, or use another folder", message[len(code):])
		} else {
			err = fmt.Errorf("CDKTF failed: %s", message)
		}
	}()
	return f()
}
