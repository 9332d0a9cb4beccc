package index

import "stet/handlers/search/grams"

// catalogue is a table of signatures, and the node that each belongs to.
type catalogue struct {
	table  grams.Table
	owners []nodeID
}

// add stores all of a node's signatures or, if there is no room, none.
func (c *catalogue) add(owner nodeID, signatures []grams.Signature) (columns []grams.Column, ok bool) {
	for _, signature := range signatures {
		column, ok := c.table.Add(signature)
		if !ok {
			c.remove(columns...)
			return nil, false
		}
		c.owners = append(c.owners, make([]nodeID, c.table.Columns()-len(c.owners))...)
		c.owners[column], columns = owner, append(columns, column)
	}
	return columns, true
}

func (c *catalogue) remove(columns ...grams.Column) {
	for _, column := range columns {
		c.table.Remove(column)
	}
}

func (c *catalogue) close() {
	c.table.Close()
	c.owners = nil
}

// markOwners marks the nodes that own the selected columns, and the directories that could not be listed.
func (ix *Index) markOwners(c *catalogue, selected grams.Set) marks {
	marked := ix.lineage.noMarks()
	for column := range selected.All() {
		ix.lineage.mark(marked, c.owners[column])
	}
	for d := range ix.unlistable {
		ix.lineage.mark(marked, d.id)
	}
	return marked
}
