package session

// PrepareStore returns the folder of the repository's store, which it makes if there is none. It does not switch recording on.
func (w *Workspace) PrepareStore() (string, error) {
	err := w.prepare()
	return w.Store(), err
}
