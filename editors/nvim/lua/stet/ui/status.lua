-- The status line's text.
local sidecar = require('stet.sidecar')
local state = require('stet.state')

local M = {}

---@return string
function M.text()
  local parts, running = {}, #state.running_jobs()
  if #state.proposals > 0 then
    table.insert(parts, #state.proposals .. ' pending')
  end
  if running > 0 then
    table.insert(parts, running .. ' running')
  end
  if state.auto_approve then
    table.insert(parts, 'auto-approving ' .. state.auto_approve)
  end
  if state.indexing then
    table.insert(parts, vim.trim('indexing ' .. (state.indexing.message or '')))
  end
  if sidecar.problem then
    table.insert(parts, 'off')
  end
  return #parts > 0 and 'stet: ' .. table.concat(parts, ', ') or ''
end

return M
