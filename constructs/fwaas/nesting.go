package fwaas

import "strings"

// A nesting is the networks or rule sets that are being read, each named in the one before.
// The zero value is empty.
type nesting struct {
	names    []string
	position map[string]int // in names
}

func (n *nesting) enter(name string) {
	if n.position == nil {
		n.position = map[string]int{}
	}
	n.position[name] = len(n.names)
	n.names = append(n.names, name)
}

func (n *nesting) leave(name string) {
	n.names = n.names[:n.position[name]]
	delete(n.position, name)
}

// circle returns the circle that entering name would close, such as "a, b, a", or "" for none.
func (n *nesting) circle(name string) string {
	start, entered := n.position[name]
	if !entered {
		return ""
	}
	return strings.Join(n.names[start:], ", ") + ", " + name
}
