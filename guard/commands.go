package guard

// OwnerDirs lists the owner's workspace folders and allow_paths, which may be more than this caller's. Do not modify it.
func (s *Scope) OwnerDirs() []string { return s.ownerDirs }
