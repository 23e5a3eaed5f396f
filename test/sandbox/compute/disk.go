package compute

import (
	"cmp"
	"net/http"
	"strings"
)

type attachedDisk struct {
	Boot             bool   `json:"boot"`
	AutoDelete       bool   `json:"autoDelete"`
	DeviceName       string `json:"deviceName"`
	Mode             string `json:"mode"`
	Type             string `json:"type"`
	Source           string `json:"source"`
	InitializeParams *struct {
		labelSet
		SourceImage, DiskType, DiskSizeGb string
	} `json:"initializeParams,omitempty"`
}

type disk struct {
	identity
	labelSet
	Zone        string `json:"zone"`
	Type        string `json:"type"`
	SizeGB      string `json:"sizeGb"`
	SourceImage string `json:"sourceImage"`
}

func (s *Sim) createBootDisk(vm *instance) error {
	attached := &vm.Disks[0]
	params := attached.InitializeParams
	if params == nil {
		return invalid("The simulator can only boot an instance from an image")
	}
	image, err := s.image(selfLink(params.SourceImage))
	if err != nil {
		return err
	}
	if state := image.at("deprecated.state"); state == "OBSOLETE" || state == "DELETED" {
		return invalid("The resource '%s' is %s. New uses are not allowed.", relative(image.text("selfLink")), strings.ToLower(state))
	}
	d := &disk{
		identity:    identity{ID: s.nextID(), Name: vm.Name, SelfLink: vm.Zone + "/disks/" + vm.Name, Created: vm.Created},
		labelSet:    labelSet{params.Labels, s.nextID()},
		Zone:        vm.Zone,
		Type:        cmp.Or(selfLink(params.DiskType), vm.Zone+"/diskTypes/pd-standard"),
		SizeGB:      cmp.Or(params.DiskSizeGb, "60"),
		SourceImage: image.text("selfLink"),
	}
	if err := checkHardware(vm, d.Type); err != nil {
		return err
	}
	s.disks[d.SelfLink] = d
	attached.Source, attached.Type, attached.InitializeParams = d.SelfLink, "PERSISTENT", nil
	attached.Mode, attached.DeviceName = cmp.Or(attached.Mode, "READ_WRITE"), cmp.Or(attached.DeviceName, "persistent-disk-0")
	return nil
}

func (s *Sim) serveDisk(r *request) (any, error) {
	d := s.disks[r.link()]
	switch {
	case d == nil:
		return nil, notFound(r.link())
	case r.action() == http.MethodGet:
		return d, nil
	case r.action() == "setLabels":
		return nil, s.setLabels(r, &d.labelSet)
	}
	return nil, unsupported(r)
}
