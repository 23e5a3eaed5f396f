package tfplan

import (
	"path"
	"regexp"
	"strings"
)

var googleLink = regexp.MustCompile(`^(?:https://[^/]+/compute/[^/]+/)?(projects/[^/]+/.+)$`)

// Short is String, with a Google resource's link cut down to its name.
func (v Value) Short() string { return ShortName(v.String()) }

// ShortName cuts a link down to its name, unless it is an image family's.
func ShortName(link string) string {
	if googleLink.MatchString(link) && !strings.Contains(link, "/images/family/") {
		return path.Base(link)
	}
	return link
}

// Relative returns a Google resource's link from "projects/" on, and any other text as it is.
func Relative(link string) string {
	if match := googleLink.FindStringSubmatch(link); match != nil {
		return match[1]
	}
	return link
}

// SameLink reports whether two links, of which either may be cut short, name one resource.
func SameLink(a, b string) bool {
	a, b = Relative(a), Relative(b)
	return a == b || strings.HasSuffix(a, "/"+b) || strings.HasSuffix(b, "/"+a)
}
