package adopt

func (a *Adoption) RemovedFrom() []string { return a.removedFrom() }
func (a *Adoption) RemovedBlocks() []byte { return a.removedBlocks() }
func (a *Adoption) LeftAlone() []string   { return a.leftAlone() }
