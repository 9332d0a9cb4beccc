-- What the sidecar last told us. Screens read it, and redraw on `User StetUpdate`.
local M = {
  proposals = {}, ---@type stet.Proposal[] Oldest first.
  jobs = {}, ---@type stet.Job[] Oldest first, with the last few that ended.
  auto_approve = nil, ---@type string?
  indexing = nil, ---@type { message?: string }?
}

---@param id string
---@return stet.Proposal?
---@return integer? position
function M.proposal(id)
  for position, proposal in ipairs(M.proposals) do
    if proposal.id == id then
      return proposal, position
    end
  end
end

---@return stet.Job[]
function M.running_jobs()
  return vim.tbl_filter(function(job)
    return job.running
  end, M.jobs)
end

function M.announce()
  vim.api.nvim_exec_autocmds('User', { pattern = 'StetUpdate', modeline = false })
  vim.cmd.redrawstatus({ bang = true })
end

return M
