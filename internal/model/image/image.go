// Package image reads the many spellings of a Compute Engine boot image.
package image

import (
	"crypto/sha256"
	"fmt"
	"regexp"
)

// VendorProject publishes the official VM-Series images.
const VendorProject = "paloaltonetworksgcp-public"

// A Ref names one image, or the newest of a family.
type Ref struct {
	Project string
	Name    string
	Family  bool // Name is a family's
}

// The spellings that the Google provider takes. Each has a project, a family marker and a name.
var spellings = []*regexp.Regexp{
	regexp.MustCompile(`^(?:(?:https://[^/]+/compute/\w+/)?projects/([^/\s]+)/)?global/images/(family/)?` + name),
	regexp.MustCompile(`^()(family/)?` + name),
	regexp.MustCompile(`^([^/\s]+)/()` + name),
}

const name = `([a-z](?:[-a-z0-9]{0,61}[a-z0-9])?)$`

// Parse reads an image's URL, path or name. One that names no project lies in project.
func Parse(text, project string) (Ref, bool) {
	for _, spelling := range spellings {
		if match := spelling.FindStringSubmatch(text); match != nil {
			if match[1] != "" {
				project = match[1]
			}
			return Ref{Project: project, Family: match[2] != "", Name: match[3]}, true
		}
	}
	return Ref{}, false
}

// URL returns the self link, which is how the API and Terraform's state spell an image.
func (r Ref) URL() string {
	images := "https://www.googleapis.com/compute/v1/projects/" + r.Project + "/global/images/"
	if r.Family {
		return images + "family/" + r.Name
	}
	return images + r.Name
}

// CheckName returns the name of the check block that fails if the image at url does not exist.
func CheckName(url string) string {
	sum := sha256.Sum256([]byte(url))
	return fmt.Sprintf("standpat_image_%x", sum[:6])
}
